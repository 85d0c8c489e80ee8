"""A multinomial on a graph. A topic draws a source word, whose mass spreads to the words near it:

    P(word | source) = damping^distance(source, word) / normaliser[source]
    P(word | topic)  = sum over sources of P(source | topic) P(word | source)

Each token's source is latent. Given those, the model is LDA over sources, so the topics' Dirichlet
prior is conjugate. `neighbourhoods.py` says which words are near each other.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.topics.counts import Table
from unsupnlp.topics.model import Spread
from unsupnlp.topics.options import MAX_STEPS
from unsupnlp.topics.priors import Vector

_DISTANCES = np.arange(MAX_STEPS + 1)
_DAMPING_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class WordGraph:
    """Word w is near `near[starts[w]:starts[w + 1]]`, which has w, and each of those is near w."""

    starts: NDArray[np.int64]
    near: NDArray[np.int32]
    distances: NDArray[np.uint8]

    @property
    def linked_words(self) -> int:
        """How many words are near any other."""
        return int(np.count_nonzero(np.diff(self.starts) > 1))

    @cached_property
    def shells(self) -> NDArray[np.float64]:
        """For each word, how many words are at each distance from it."""
        counts = [np.add.reduceat(self.distances == d, self.starts[:-1]) for d in _DISTANCES]
        return np.column_stack(counts).astype(np.float64)

    @cached_property
    def _distinct_shells(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The few different rows of `shells`, and which of them each word has."""
        rows, indices = np.unique(self.shells, axis=0, return_inverse=True)
        return rows, indices.ravel()

    def powers(self, damping: float) -> Vector:
        """The weight of a word at each distance."""
        return np.asarray(float(damping) ** _DISTANCES)

    def normalisers(self, damping: float) -> Vector:
        """For each source, the sum of the weights of the words near it."""
        return np.asarray((self.shells * self.powers(damping)).sum(axis=1))

    def log_likelihood(self, damping: float, frequencies: NDArray[np.int64], steps: int) -> float:
        """ln P(words | sources), from each source's tokens and the sum of all their distances."""
        by_steps = steps * np.log(damping) if steps else 0
        return float(by_steps - (frequencies * np.log(self.normalisers(damping))).sum())

    def fitted_damping(self, frequencies: NDArray[np.int64], steps: int) -> float:
        """The mode of the damping's posterior, given what `log_likelihood` takes.

        Its prior is Beta(2, 2). That keeps it from 0, which the sampler could never leave.
        """
        from scipy.optimize import brentq  # slow to import, and plain LDA does without it

        shells, indices = self._distinct_shells
        tokens = np.bincount(indices, frequencies)

        def slope(damping: float) -> float:
            """Of the log posterior, times damping (1 - damping)."""
            weights = shells * self.powers(damping)
            mean_distances = (weights * _DISTANCES).sum(axis=1) / weights.sum(axis=1)
            expected_steps = (tokens * mean_distances).sum()
            return float((steps + 1 - expected_steps) * (1 - damping) - damping)

        return float(brentq(slope, 0, 1, xtol=_DAMPING_TOLERANCE))

    def spread(self, counts: Table, damping: float) -> tuple[Table, Spread]:
        """The counts of words that these counts of sources would give, and what a model keeps."""
        powers, normalisers = self.powers(damping), self.normalisers(damping)
        weights = powers.astype(np.float32)[self.distances]
        weights /= normalisers.astype(np.float32)[self.near]
        chances = sparse.csr_array((weights, self.near, self.starts), (len(counts), len(counts)))
        tokens = counts.sum(axis=1, dtype=np.float64)
        by_distance = (self.shells * powers * (tokens / normalisers)[:, None]).sum(axis=0)
        spread = Spread(
            damping=damping,
            prior_weights=chances @ np.ones(len(counts), np.float32),
            linked_words=self.linked_words,
            shares=by_distance / by_distance.sum(),
        )
        return chances @ counts, spread

    def digest(self) -> str:
        """A hash, by which a checkpoint knows its graph."""
        digest = hashlib.sha256()
        for array in (self.starts, self.near, self.distances):
            digest.update(array.data)
        return digest.hexdigest()
