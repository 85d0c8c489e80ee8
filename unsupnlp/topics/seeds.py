"""The stage `documents`: each topic starts as a document and those that are most like it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import Corpus
from unsupnlp.topics.counts import Table, normalized
from unsupnlp.topics.stage import GibbsStage
from unsupnlp.topics.state import GibbsState, TopicState
from unsupnlp.topics.vocabulary import Bags
from unsupnlp.training import Measures, Step

_K_MEANS_ROUNDS = 5
# This much of a seeded topic is the whole corpus's distribution, so that it rules out no word.
_BACKGROUND_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class SeededState(GibbsState):
    seeds: Table
    """P(word | topic) of the seeded topics."""


class DocumentsStage(GibbsStage[SeededState]):
    """Draws labels under the seeded topics. Those and the priors stay as they are."""

    name = "documents"

    def start(self, below: TopicState | None, step: Step) -> SeededState:
        labels = self._first_labels(None, step)
        counts = self._counted(labels)
        seeds = seeded_topics(self.corpus, self._topics, step.random(0))
        return SeededState(self._first_priors(None), labels, counts, seeds)

    def iterate(self, state: SeededState, step: Step) -> tuple[SeededState, Measures]:
        labels = self._drawn_under(state.seeds, state.priors.alpha, state.labels, step)
        return self._after_sweep(replace(state, labels=labels, counts=self._counted(labels)), step)

    def _is_past_burn_in(self, step: Step) -> bool:
        return False


def seeded_topics(corpus: Corpus, topics: int, random: np.random.Generator) -> Table:
    """P(word | topic), from spherical k-means on the tf-idf vectors of a sample of documents."""
    sample = corpus.sample()
    bags = Bags.of(sample.part(slice(0, len(sample))))
    shape = len(sample), len(corpus.words)
    counts = sparse.csr_array((bags.counts, bags.words, bags.offsets), shape)
    vectors = sparse.csr_array((_unit_tf_idf(bags), bags.words, bags.offsets), shape)

    clusters = _first_clusters(vectors, topics, random)
    one_hot = sparse.eye_array(padded_width(topics), format="csr")
    for _ in range(_K_MEANS_ROUNDS):
        centres = _unit_rows(one_hot[clusters].T @ vectors)
        clusters = np.asarray((vectors @ centres.T).argmax(axis=1))

    table = normalized((counts.T @ one_hot[clusters]).toarray(), topics)
    background = (corpus.frequencies / corpus.size).astype(np.float32)[:, None]
    return normalized((1 - _BACKGROUND_SHARE) * table + _BACKGROUND_SHARE * background, topics)


def _unit_tf_idf(bags: Bags) -> NDArray[np.float64]:
    """A weight for each of `bags.words`, such that each document's vector has length one."""
    documents = len(bags.offsets) - 1
    document_frequencies = np.bincount(bags.words)
    weights = np.log1p(bags.counts) * np.log((documents + 1) / document_frequencies[bags.words])
    lengths = np.sqrt(np.add.reduceat(weights**2, bags.offsets[:-1]))
    weights /= lengths.repeat(np.diff(bags.offsets))
    return np.asarray(weights)


def _first_clusters(
    vectors: sparse.csr_array, topics: int, random: np.random.Generator
) -> NDArray[np.int64]:
    """Pick seed documents that are far apart, as k-means++ does. Give each document its nearest."""
    documents: int = vectors.shape[0]
    by_word = vectors.T.tocsr()
    best_cosines = np.zeros(documents)
    clusters = random.integers(topics, size=documents)
    for topic in range(min(topics, documents)):
        weights = (1 - best_cosines).clip(1e-9) ** 2
        seed = random.choice(documents, p=weights / weights.sum())
        cosines = (vectors[[seed]] @ by_word).toarray()[0]
        clusters[cosines > best_cosines] = topic
        best_cosines = np.maximum(best_cosines, cosines)
    return clusters


def _unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt((rows**2).sum(axis=1))
    return sparse.diags_array(1 / lengths.clip(1e-30)) @ rows
