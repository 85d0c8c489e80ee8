"""A stage of the aligner's ladder: EM for one model, in both directions at once."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment import direction
from unsupnlp.alignment.counting import BitextCounter, Total, log_likelihood
from unsupnlp.alignment.fertility import WORD_CLASSES, FertilityModel, Model4
from unsupnlp.alignment.models import Setting
from unsupnlp.alignment.options import STARTS
from unsupnlp.alignment.parameters import AlignmentState, Parameters
from unsupnlp.alignment.starts import MOORE_SMOOTHING, first_parameters
from unsupnlp.alignment.translation import LEAST_SMOOTHING
from unsupnlp.corpus import Corpus
from unsupnlp.spool import Spool
from unsupnlp.training import Measures, Stage, Step

_TOKENS_FOR_CLASSES = 2_000_000


class AlignmentStage(Stage[AlignmentState, AlignmentState]):
    travels = False

    def __init__(self, name: str, counter: BitextCounter, is_last: bool) -> None:
        self.name = name
        self._bitext = bitext = counter.bitext
        self._options = bitext.options
        self._counter = counter
        self._is_last = is_last
        self._model = direction.model_named(name, bitext.options.textbook)

    def start(self, below: AlignmentState | None, step: Step) -> AlignmentState:
        if below is None:
            start = self._options.init if self._options.init in STARTS else "uniform"
            directions = first_parameters(start, self._bitext, self._counter.translations, step)
        else:
            directions = below.directions
        if self._model.has_started(directions[0]):
            return AlignmentState(directions)
        directions = tuple(map(self._model.start, directions, self._settings(step)))
        if isinstance(self._model, FertilityModel) and below is not None:
            model = type(self._model)(self._options.textbook, climbs=False)
            totals = self._counter.totals(model, directions, step)
            counts = map(Total.model_counts, totals, map(model.zeros, directions))
            directions = tuple(map(model.maximize, directions, counts))
        return AlignmentState(directions)

    def iterate(self, state: AlignmentState, step: Step) -> tuple[AlignmentState, Measures]:
        totals = self._counter.totals(self._model, state.directions, step)
        is_moores = self._options.init == "moore" and self.name == "model1"
        smoothing = MOORE_SMOOTHING if is_moores else LEAST_SMOOTHING

        def maximize(d: int) -> Parameters:
            old, total = state.directions[d], totals[d]
            parameters = self._model.maximize(old, total.model_counts(self._model.zeros(old)))
            return replace(parameters, translation=total.by_level(smoothing))

        likelihood = log_likelihood(totals, self._bitext)
        return AlignmentState(tuple(step.map(maximize, (0, 1)))), {"log_likelihood": likelihood}

    def _settings(self, step: Step) -> list[Setting]:
        """What the model starts from, in each direction."""
        classes = []
        if isinstance(self._model, Model4):
            classes = list(step.map(self._word_classes, (0, 1)))
        return [
            Setting(
                source_words=len(self._bitext.vocabularies[d].words),
                shapes={(shape[d], shape[1 - d]) for shape in self._bitext.shapes},
                is_last=self._is_last,
                classes=(classes[d], classes[1 - d]) if classes else None,
            )
            for d in (0, 1)
        ]

    def _word_classes(self, side: int) -> NDArray[np.int32]:
        """Each word's class, from 1, as learned from shards spread over the text.

        A word that is in none of those shards has class 0.
        """
        # Only Model 4 needs the tagger, so the other models do not wait for its import.
        from unsupnlp.tagging.word_stages import word_classes

        bitext, vocabulary = self._bitext, self._bitext.vocabularies[side]
        stride = 1 + int(vocabulary.frequencies.sum()) // _TOKENS_FOR_CLASSES
        parts = [bitext[shard][side] for shard in range(0, len(bitext), stride)]
        tokens = np.concatenate([part.numbers[part.tokens] for part in parts])
        lengths = np.concatenate([np.diff(part.offsets) for part in parts])
        offsets = np.hstack([0, lengths.cumsum()])

        # A corpus numbers its words from the commonest down.
        frequencies = np.bincount(tokens, minlength=len(vocabulary.words))
        order = np.argsort(-frequencies, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        seen = order[: np.count_nonzero(frequencies)]
        words = [vocabulary.words[word] for word in seen.tolist()]
        corpus = Corpus(words, Spool(np.int32, [ranks[tokens]]), offsets, frequencies[seen])

        classes = np.zeros(len(vocabulary.words) + 1, np.int32)
        classes[seen] = 1 + word_classes(corpus, WORD_CLASSES)
        return classes
