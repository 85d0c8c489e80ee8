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
from unsupnlp.training import Measures, State

Vector = NDArray[np.float64]

# Counts under this go into a histogram. The few that are larger are listed one by one.
_SMALL_COUNTS = 1024
_TOPIC_BITS = 16


@dataclass(frozen=True, eq=False)
class Priors(State):
    """The pseudo-counts of LDA's two Dirichlet priors."""

    alpha: Vector
    """For each topic, its pseudo-count in a document."""
    beta: float
    """The pseudo-count of any word in a topic."""

    def measures(self) -> Measures:
        """What the trace says of them."""
        return {"alpha": float(self.alpha.sum()), "beta": self.beta}


@dataclass(frozen=True)
class Multinomials:
    """The counts of several multinomials that share a Dirichlet prior, as two histograms.

    A *cell* is one outcome of one multinomial. Cells whose count is zero may be left out.
    """

    counts: NDArray[Any]
    count_weights: NDArray[Any]
    """How many cells have each of `counts`."""
    prior_indices: NDArray[Any]
    """For each of `counts`, which of the prior's pseudo-counts those cells have."""
    totals: NDArray[Any]
    total_weights: NDArray[Any]
    """How many multinomials have each of `totals`."""
    tied_outcomes: int = 1
    """How many outcomes share each pseudo-count."""

    @classmethod
    def of_documents(cls, cells: Iterable[NDArray[np.int32]]) -> "Multinomials":
        """Each document's counts of topics, from what `cells_of` yields."""
        by_count_and_topic, by_length = Histogram(), Histogram()
        for documents, topics, counts in cells:
            by_count_and_topic.add(counts.astype(np.int64) << _TOPIC_BITS | topics)
            by_length.add(np.bincount(documents, counts).astype(np.int64))
        keys, weights = by_count_and_topic.counted()
        lengths, length_weights = by_length.counted()
        return cls(
            counts=keys >> _TOPIC_BITS,
            count_weights=weights,
            prior_indices=keys & ((1 << _TOPIC_BITS) - 1),
            totals=lengths,
            total_weights=length_weights,
        )

    @classmethod
    def symmetric(
        cls, counts: Iterable[NDArray[Any]], totals: NDArray[Any], outcomes: int
    ) -> "Multinomials":
        """Whole counts, in arrays of any shape, under a prior that is one pseudo-count."""
        small = np.zeros(_SMALL_COUNTS, np.int64)
        large = np.concatenate([count_values(part.ravel(), small) for part in counts])
        seen = np.flatnonzero(small)
        values = np.hstack([seen, large])
        weights = np.hstack([small[seen], np.ones(len(large))])
        return cls(values, weights, np.zeros_like(values), totals, np.ones(len(totals)), outcomes)

    @classmethod
    def symmetric_expected(cls, counts: Vector, totals: Vector, outcomes: int) -> "Multinomials":
        """As `symmetric`, for counts that are expectations, and so fill no histogram."""
        cells = len(counts)
        return cls(
            counts=counts,
            count_weights=np.ones(cells, int),
            prior_indices=np.zeros(cells, int),
            totals=totals,
            total_weights=np.ones(len(totals)),
            tied_outcomes=outcomes,
        )

    def log_evidence(self, prior: Vector | float) -> float:
        """The log probability of the observations, with the multinomials integrated out."""
        by_cell, by_total = self._terms(gammaln, np.atleast_1d(prior))
        return float(by_cell.sum() - by_total.sum())

    def gradient_terms(self, prior: Vector) -> tuple[Vector, float]:
        """The gradient of the log evidence is the first of these less the second."""
        by_cell, by_total = self._terms(digamma, prior)
        positive = np.bincount(self.prior_indices, by_cell, len(prior)).astype(float)
        return positive, self.tied_outcomes * float(by_total.sum())

    def fitted(self, prior: Vector, steps: int) -> Vector:
        """The prior after so many steps of the fixed-point iteration."""
        for _ in range(steps):
            prior = fixed_point_step(prior, *self.gradient_terms(prior))
        return prior

    def fitted_symmetric(self, prior: float, steps: int) -> float:
        """As `fitted`, for a prior that is one pseudo-count."""
        return float(self.fitted(np.array([prior]), steps)[0])

    def _terms(self, function: np.ufunc, prior: Vector) -> tuple[Vector, Vector]:
        """`function(count + pseudo-count) - function(pseudo-count)`, for cells and for totals."""
        indices = self.prior_indices
        prior_sum = self.tied_outcomes * prior.sum()
        by_cell = function(self.counts + prior[indices]) - function(prior)[indices]
        by_total = function(self.totals + prior_sum) - function(prior_sum)
        return self.count_weights * by_cell, self.total_weights * by_total


def fixed_point_step(prior: Vector, positive: Vector, negative: float) -> Vector:
    """Minka's update, from the two terms of the gradient. With no data, the prior stays."""
    if not negative:
        return prior
    return np.clip(prior * positive / negative, *PRIOR_RANGE)


def cells_of(corpus: Corpus, labels: Flat, topics: int) -> Iterator[NDArray[np.int32]]:
    """For each part of the corpus, three rows: documents, topics, and that topic's count there."""
    for documents in even_ranges(corpus.offsets, PART_TOKENS):
        offsets = corpus.offsets[documents.start : documents.stop + 1]
        yield document_cells(labels[offsets[0] : offsets[-1]], offsets - offsets[0], topics)
