"""HMM-LDA, started from word classes. `_ext/topics/syntax.pyx` has the model.

The *common* words are those that make up half the text, but for any that come in bursts. A class is
*closed* if most of its tokens are of common words. Words that are neither start among the topics.
Marks, and words that are both, never go there: in "of it", nothing else tells "it" from a noun.

The state adds `steps` from state to state, `emissions` by word and class, and the `topical` words.
"""

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.shared.labels import recount
from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp._ext.topics.syntax import SyntaxSampler
from unsupnlp.corpus import Classify, Corpus
from unsupnlp.spool import Spool, chunks
from unsupnlp.topics.options import DEFAULT_CLASSES, Options
from unsupnlp.topics.priors import Draws
from unsupnlp.topics.stage import TopicStage
from unsupnlp.topics.tables import Tables
from unsupnlp.topics.vocabulary import SHARD_TOKENS, Bags, has_letters
from unsupnlp.training import Measures, State, Step

STEP_PRIOR = 0.1
WORD_PRIOR = 0.001
_BURSTY = 0.5


def _spread(corpus: Corpus) -> NDArray[np.float64]:
    """By word, the documents that have it, over those that would if its tokens fell at random."""
    sample, words = corpus.sample(), len(corpus.words)
    bags = Bags.of(sample.part(slice(0, len(sample))))
    expected = -len(sample) * np.expm1(-np.bincount(bags.words, bags.counts, words) / len(sample))
    return np.asarray((np.bincount(bags.words, minlength=words) + 1) / (expected + 1))


class SyntaxStage(TopicStage):
    name = "syntax"

    def __init__(self, corpus: Corpus, options: Options, topics: int, classify: Classify) -> None:
        super().__init__(corpus, options, topics)
        self._classify, self.classes = classify, options.classes or DEFAULT_CLASSES

    def start(self, below: State | None, step: Step) -> State:
        corpus, classes = self.corpus, self._classify(self.corpus, self.classes)
        is_common = corpus.frequencies.cumsum() - corpus.frequencies < corpus.size / 2
        is_common &= _spread(corpus) > _BURSTY
        commons, sizes = (np.bincount(classes, corpus.frequencies * own) for own in (is_common, 1))
        is_closed = (2 * commons > sizes)[classes]
        topical = ~(is_closed & is_common) & np.array(list(map(has_letters, corpus.words)))
        starts_topical = topical & ~is_closed & ~is_common
        pairs = zip(chunks(corpus.spool), chunks(self._labels(below, step)), strict=True)
        parts = (np.where(starts_topical[w], own, self._topics + classes[w]) for w, own in pairs)
        return self._priors(below) | self.counted(Spool(np.uint16, parts)) | {"topical": topical}

    def counted(self, labels: Spool) -> State:
        width = padded_width(self.classes + 2)
        steps, emissions = (
            np.zeros((rows, width), np.int32) for rows in (width, len(self.corpus.words))
        )
        for span, tokens, offsets in self.corpus.parts():
            own = labels[span]
            states = np.where(own < self._topics, self.classes, own - self._topics).astype(
                np.uint16
            )
            recount(self.classes + 1, tokens, offsets, None, states, steps, emissions)
        emissions[:, self.classes] = 0
        own_state = {"steps": steps, "emissions": emissions, "labels": labels}
        return Tables.counted(self.corpus, labels, self._topics).as_state() | own_state

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        tables, labels = Tables.from_state(state).copied(), Spool(np.uint16)
        steps, emissions = state["steps"].copy(), state["emissions"].copy()
        step_prior, word_prior = np.array([[STEP_PRIOR], [WORD_PRIOR]])
        topics = TopicSampler(tables, state["alpha"], state["beta"][0], step.random(0))
        priors = step_prior[0], word_prior[0], state["alpha"].sum()
        sampler = SyntaxSampler(topics, self.classes, steps, emissions, state["topical"], priors)
        for span, tokens, offsets in self.corpus.parts(4 * SHARD_TOKENS):
            own = state["labels"][span].copy()
            sampler.sweep(tokens, offsets, own)
            labels.append(own)
        state, measures = self._finished(state, labels, tables, step)
        sizes = steps.sum(axis=1)
        by_step = Draws.symmetric([steps], sizes, self.classes + 2)
        by_word = Draws.symmetric([emissions], sizes[: self.classes], len(emissions))
        measures["log_likelihood"] += by_step.log_evidence(step_prior) + by_word.log_evidence(
            word_prior
        )
        measures["topical"] = float(tables.totals.sum() / self.corpus.size)
        return state | {"steps": steps, "emissions": emissions}, measures
