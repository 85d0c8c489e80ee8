"""The stages that give each word type one class.

`classes` is the exchange algorithm (Kneser and Ney 1993) on context alone. `lexicon` adds spelling,
damps the counts of repeated pairs, and draws each word's class by Gibbs sampling while it cools.
`_ext/tagging/classes.pyx` has the scores.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.classes import ClassSampler
from unsupnlp.corpus import Corpus, even_ranges
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.plan import EXCHANGE_SWEEPS
from unsupnlp.tagging.spelling import ATTRACTION
from unsupnlp.tagging.states import (
    LexiconState,
    WordClasses,
)
from unsupnlp.tagging.text import Text, TextStage
from unsupnlp.training import Measures, Step, Workers

_PSEUDO_COUNT = 0.4
_FIRST_TEMPERATURE = 1.25
_AVERAGED_SHARE = 0.1
_CELLS_PER_CALL = 1 << 24
# In a few sentences, the full attraction draws all words of one shape into one class. So it grows
# with the text. Tuned on 5 to 300 sentences of the Parallel UD treebanks.
_ATTRACTION_TOKENS = 300, 2000
_ATTRACTIONS = 0.7, ATTRACTION


class ClassStage(TextStage[WordClasses, WordClasses]):
    name = "classes"

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        if below is not None:
            return WordClasses(below.classes)
        # The commonest words found a class each. That ends far better than a random start does.
        ranks = np.arange(len(self.text.corpus.words))
        return WordClasses(np.minimum(ranks, self.text.tags - 1).astype(np.uint16))

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        classes, sampler = self._sampler(state.classes)
        self._sweep(sampler, 0, None, step)
        return WordClasses(classes), self._measures(sampler, state.classes, classes)

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        return bool(history) and history[-1]["changed"] == 0

    @property
    def _bigrams(self) -> Bigrams:
        return self.text.bigrams

    def _sampler(self, classes: NDArray[np.uint16]) -> tuple[NDArray[np.uint16], ClassSampler]:
        """A copy of `classes`, and a sampler that moves it."""
        text = self.text
        copy = np.hstack([classes, np.uint16(text.tags)])
        return copy[:-1], ClassSampler(text.tags, text.width, _PSEUDO_COUNT, copy, self._bigrams)

    def _sweep(
        self,
        sampler: ClassSampler,
        temperature: float,
        beliefs: NDArray[np.float32] | None,
        step: Step,
    ) -> None:
        random = step.random()
        neighbours = self._bigrams.offsets[::2]
        for words in even_ranges(neighbours, _CELLS_PER_CALL // self.text.width):
            sampler.sweep(words.start, words.stop, temperature, beliefs, random)

    def _measures(
        self, sampler: ClassSampler, old: NDArray[np.uint16], new: NDArray[np.uint16]
    ) -> Measures:
        states = self.text.tags + 1
        return self._bigrams.measures(sampler.pair_counts()[:states, :states], old, new)


class LexiconStage(ClassStage):
    name = "lexicon"

    @property
    def _bigrams(self) -> Bigrams:
        return self.text.damped_bigrams

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        text = self.text
        classes, sampler = self._sampler(state.classes)
        attraction = float(np.interp(text.corpus.size, _ATTRACTION_TOKENS, _ATTRACTIONS))
        sampler.use_spelling(text.spelling, attraction, text.emphasis)
        remaining = step.iterations - step.iteration
        beliefs = None
        if remaining < _AVERAGED_SHARE * step.iterations:
            beliefs = np.zeros((len(classes), text.width), np.float32)
            if isinstance(state, LexiconState):
                beliefs += state.beliefs
        self._sweep(sampler, _FIRST_TEMPERATURE ** (remaining / step.iterations), beliefs, step)
        if beliefs is not None and not remaining:
            classes, sampler = self._sampler(beliefs.argmax(axis=1).astype(np.uint16))
        new = WordClasses(classes) if beliefs is None else LexiconState(classes, beliefs)
        return new, self._measures(sampler, state.classes, classes)

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        return False


def word_classes(corpus: Corpus, count: int) -> NDArray[np.uint16]:
    """A class for each word, by the exchange algorithm, for other models to build on."""
    stage = ClassStage(Text(corpus, count))
    step = Step(Workers(1), 0, 0, 0, 0)
    state = stage.start(None, step)
    for _ in range(EXCHANGE_SWEEPS):
        state = stage.iterate(state, step)[0]
    return state.classes
