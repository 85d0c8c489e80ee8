"""The evidence of counts under a Dirichlet prior, and the prior that makes it highest.

That is empirical Bayes, by Minka's (2000) fixed point over histograms of counts (Wallach 2008).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, gammaln

from unsupnlp._ext.topics.tallies import count_values, document_cells
from unsupnlp.corpus import PART_TOKENS, Corpus, even_ranges
from unsupnlp.corpus.histogram import Histogram
from unsupnlp.spool import Flat
from unsupnlp.topics.options import PRIOR_RANGE

Vector = NDArray[np.float64]

_SMALL_COUNTS = 1024


@dataclass(frozen=True)
class Draws:
    """Several multinomials' counts. There are `weights` cells that have each of `counts`.

    Each cell has the pseudo-count that its `kinds` index, and each pseudo-count serves `ties`
    outcomes. There are `total_weights` multinomials that have each of `totals`.
    """

    kinds: NDArray[Any]
    counts: NDArray[Any]
    weights: NDArray[Any]
    totals: NDArray[Any]
    total_weights: NDArray[Any]
    ties: int = 1

    @classmethod
    def of_documents(cls, cells: Iterable[NDArray[np.int32]]) -> "Draws":
        found, lengths = Histogram(), Histogram()
        for documents, topics, counts in cells:
            found.add(counts.astype(np.int64) << 16 | topics)
            lengths.add(np.bincount(documents, counts).astype(np.int64))
        keys, weights = found.counted()
        return cls(keys & 0xFFFF, keys >> 16, weights, *lengths.counted())

    @classmethod
    def symmetric(cls, counts: Iterable[NDArray[Any]], totals: NDArray[Any], ties: int) -> "Draws":
        small = np.zeros(_SMALL_COUNTS, np.int64)
        large = np.concatenate(
            [count_values(part.ravel() if part.ndim > 1 else part, small) for part in counts]
        )
        seen = np.flatnonzero(small)
        values, weights = np.append(seen, large), np.append(small[seen], np.ones(len(large)))
        return cls(0 * values, values, weights, totals, np.ones(len(totals)), ties)

    def log_evidence(self, prior: Vector) -> float:
        own, whole = prior[self.kinds], self.ties * prior.sum()
        cells = self.weights * (gammaln(self.counts + own) - gammaln(own))
        rows = self.total_weights * (gammaln(self.totals + whole) - gammaln(whole))
        return float(cells.sum() - rows.sum())

    def slopes(self, prior: Vector) -> tuple[Vector, float]:
        """The evidence's gradient is the first of these less the second."""
        own, whole = prior[self.kinds], self.ties * prior.sum()
        cells = self.weights * (digamma(self.counts + own) - digamma(own))
        rows = self.total_weights * (digamma(self.totals + whole) - digamma(whole))
        return np.bincount(self.kinds, cells, len(prior)).astype(float), self.ties * float(
            rows.sum()
        )

    def fitted(self, prior: Vector, steps: int) -> Vector:
        for _ in range(steps):
            prior = improved(prior, *self.slopes(prior))
        return prior


def improved(prior: Vector, rising: Vector, falling: float) -> Vector:
    return np.clip(prior * rising / falling, *PRIOR_RANGE) if falling else prior


def cells_of(corpus: Corpus, labels: Flat, topics: int) -> Iterator[NDArray[np.int32]]:
    """By part of the corpus: rows of a document, a topic, and its count there."""
    for documents in even_ranges(corpus.offsets, PART_TOKENS):
        offsets = corpus.offsets[documents.start : documents.stop + 1]
        yield document_cells(labels[offsets[0] : offsets[-1]], offsets - offsets[0], topics)
