"""`--init documents`: each topic starts as a document and those that are most like it."""

import numpy as np
from scipy import sparse

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import Corpus
from unsupnlp.topics.stage import Table, TopicStage, normalized
from unsupnlp.topics.tables import Tables
from unsupnlp.topics.vocabulary import Bags
from unsupnlp.training import Measures, State, Step

_ROUNDS = 5
_BACKGROUND_SHARE = 0.5


class DocumentsStage(TopicStage):
    """Its iterations draw labels under the seeded topics, which stay as they are."""

    name = "documents"

    def start(self, below: State | None, step: Step) -> State:
        labels = self._labels(None, step)
        tables = Tables.counted(self.corpus, labels, self._topics)
        seeds = seeded_topics(self.corpus, self._topics, step.random(0))
        return self._priors(None) | tables.as_state() | {"labels": labels, "seeds": seeds}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        labels = self._drawn_given(state["seeds"], state["alpha"], state["labels"], step)
        return self._finished(
            state, labels, Tables.counted(self.corpus, labels, self._topics), step
        )

    def _is_settled(self, step: Step) -> bool:
        return False


def seeded_topics(corpus: Corpus, topics: int, random: np.random.Generator) -> Table:
    """Seeds are spread out as in k-means++, by the cosine of tf-idf, and gather neighbours."""
    sample = corpus.sample()
    bags, shape = Bags.of(sample.part(slice(0, len(sample)))), (len(sample), len(corpus.words))
    counts = sparse.csr_array((bags.counts, bags.words, bags.offsets), shape)
    spread = np.bincount(bags.words, minlength=shape[1])
    weights = np.log1p(bags.counts) * np.log((len(sample) + 1) / spread[bags.words])
    weights /= np.sqrt(np.add.reduceat(weights**2, bags.offsets[:-1])).repeat(np.diff(bags.offsets))
    vectors = sparse.csr_array((weights, bags.words, bags.offsets), shape)
    by_word, nearness = vectors.T.tocsr(), np.zeros(len(sample))
    groups = random.integers(topics, size=len(sample))
    for topic in range(min(topics, len(sample))):
        odds = (1 - nearness).clip(1e-9) ** 2
        cosines = (vectors[[random.choice(len(sample), p=odds / odds.sum())]] @ by_word).toarray()[
            0
        ]
        groups[cosines > nearness], nearness = topic, np.maximum(nearness, cosines)
    identity = sparse.eye_array(padded_width(topics), format="csr")
    for _ in range(_ROUNDS):
        centres = _unit_rows(identity[groups].T @ vectors)
        groups = np.asarray((vectors @ centres.T).argmax(axis=1))
    table = normalized((counts.T @ identity[groups]).toarray(), topics)
    background = (corpus.frequencies / corpus.size).astype(np.float32)[:, None]
    return normalized((1 - _BACKGROUND_SHARE) * table + _BACKGROUND_SHARE * background, topics)


def _unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.sqrt((rows**2).sum(axis=1)).clip(1e-30)) @ rows
