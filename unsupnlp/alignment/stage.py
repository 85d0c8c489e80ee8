"""A stage of the aligner's ladder: EM for one model, in both directions at once."""

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment import direction
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import ShardCounter, Total, add_up
from unsupnlp.alignment.fertility import WORD_CLASSES, FertilityModel
from unsupnlp.alignment.models import Model, Setting
from unsupnlp.alignment.options import STARTS
from unsupnlp.alignment.starts import MOORE_SMOOTHING, first_states
from unsupnlp.alignment.translation import LEAST_SMOOTHING
from unsupnlp.corpus import Classify, Corpus
from unsupnlp.spool import Spool
from unsupnlp.training import Measures, Stage, State, Step

_TOKENS_FOR_CLASSES = 2_000_000


class AlignmentStage(Stage):
    travels = False

    def __init__(
        self,
        name: str,
        bitext: Bitext,
        counter: ShardCounter,
        classify: Classify | None,
        is_last: bool,
    ) -> None:
        self.name, options = name, bitext.options
        self._bitext, self._options, self._classify = bitext, options, classify
        self._is_last = is_last
        self._model = direction.model_named(name, options.textbook)
        self._counter, self._translations = counter, counter.translations

    def start(self, below: State | None, step: Step) -> State:
        if below is None:
            start = self._options.init if self._options.init in STARTS else "uniform"
            states = first_states(start, self._bitext, self._translations, step)
        else:
            states = direction.split(below)
        fresh = False
        for given, state in enumerate(states):
            shapes = {(shape[given], shape[1 - given]) for shape in self._bitext.shapes}
            setting = Setting(len(self._bitext.vocabularies[given].words), shapes, self._is_last)
            for name, array in self._model.start(state, setting).items():
                fresh = fresh or name not in state
                state.setdefault(name, array)
        if self.name == "model4" and fresh:
            classes = list(step.map(self._word_classes, (0, 1)))
            for given, state in enumerate(states):
                state |= {"given classes": classes[given], "made classes": classes[1 - given]}
        if isinstance(self._model, FertilityModel) and fresh and below is not None:
            model = type(self._model)(self._options.textbook, climbs=False)
            for state, total in zip(states, self._count(model, states, step), strict=True):
                state |= model.maximize(state, total.others)
        return direction.joined(states)

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        states = direction.split(state)
        totals = self._count(self._model, states, step)
        moore = self._options.init == "moore" and self.name == "model1"

        def maximize(given: int) -> State:
            total, smoothing = totals[given], MOORE_SMOOTHING if moore else LEAST_SMOOTHING
            tables = total.translation.parameters(*total.merge(), total.others["nulls"], smoothing)
            return states[given] | tables | self._model.maximize(states[given], total.others)

        likelihood = sum(float(total.others["likelihood"][0]) for total in totals)
        for side in self._bitext.vocabularies:
            likelihood += float((side.frequencies * np.log(side.background[0][:-1])).sum())
        return direction.joined(step.map(maximize, (0, 1))), {"log_likelihood": likelihood}

    def _count(self, model: Model, states: list[State], step: Step) -> list[Total]:
        totals = [
            Total(translation, model.zeros(state))
            for translation, state in zip(self._translations, states, strict=True)
        ]
        add_up(totals, step.spread(self._counter, self._bitext, model, states), step)
        return totals

    def _word_classes(self, side: int) -> NDArray[np.int32]:
        """Learned from shards spread over the text. A word that is in none of them has class 0."""
        assert self._classify is not None
        bitext, vocabulary = self._bitext, self._bitext.vocabularies[side]
        stride = 1 + int(vocabulary.frequencies.sum()) // _TOKENS_FOR_CLASSES
        parts = [bitext[shard][side] for shard in range(0, len(bitext), stride)]
        tokens = np.concatenate([part.numbers[part.tokens] for part in parts])
        offsets = np.append(0, np.concatenate([np.diff(part.offsets) for part in parts]).cumsum())
        frequencies = np.bincount(tokens, minlength=len(vocabulary.words))
        order = np.argsort(-frequencies, kind="stable")
        ranks, seen = np.argsort(order).astype(np.int32), order[: np.count_nonzero(frequencies)]
        words = [vocabulary.words[word] for word in seen.tolist()]
        classes = np.zeros(len(vocabulary.words) + 1, np.int32)
        corpus = Corpus(words, Spool(np.int32, [ranks[tokens]]), offsets, frequencies[seen])
        classes[seen] = 1 + self._classify(corpus, WORD_CLASSES)
        return classes
