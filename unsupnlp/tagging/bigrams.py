"""Each word's neighbours with their counts: all that a model of word classes needs of a corpus."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, Part
from unsupnlp.corpus.histogram import Histogram

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_DAMPED_RESOLUTION = 8


@dataclass(frozen=True)
class Bigrams:
    """Laid out as `_ext/tagging/classes.pyx` describes. The boundary is numbered as a last word."""

    offsets: NDArray[np.int64]
    neighbours: NDArray[np.int32]
    counts: NDArray[np.int32]
    repeats: NDArray[np.int64]
    frequencies: NDArray[np.int64]
    resolution: int = 1
    """What one token counts as in `counts` and `repeats`."""

    @classmethod
    def count(cls, corpus: Corpus) -> "Bigrams":
        boundary = len(corpus.words)
        keys, counts = Histogram(_pairs(part, boundary) for part in corpus.parts()).counted()
        first, second = np.divmod(keys, boundary + 1)
        repeated = first == second
        repeats = np.zeros(boundary, np.int64)
        repeats[first[repeated]] = counts[repeated]
        first, second, counts = first[~repeated], second[~repeated], counts[~repeated]
        lists = np.concatenate([2 * second, 2 * first + 1])
        offsets = np.concatenate([[0], np.bincount(lists, minlength=2 * boundary).cumsum()])
        offsets = offsets[: 2 * boundary + 1]
        order = np.argsort(lists, kind="stable")[: offsets[-1]]
        return cls(
            offsets,
            np.concatenate([first, second], dtype=np.int32)[order],
            np.concatenate([counts, counts], dtype=np.int32)[order],
            repeats,
            corpus.frequencies,
        )

    def damped(self, power: float) -> "Bigrams":
        """With each pair's count raised to a power below one."""

        def damp(counts: NDArray[Any]) -> NDArray[Any]:
            return np.asarray(np.rint(_DAMPED_RESOLUTION * counts**power), counts.dtype)

        counts, repeats = damp(self.counts), damp(self.repeats)
        return replace(self, counts=counts, repeats=repeats, resolution=_DAMPED_RESOLUTION)

    @cached_property
    def totals(self) -> NDArray[np.int64]:
        """By word: the sum of the counts of what comes before it, and of what comes after."""
        sums = np.hstack([0, self.counts.cumsum(dtype=np.int64)])
        return np.asarray(np.diff(sums[self.offsets]).reshape(-1, 2) + self.repeats[:, None])

    def by_class(self, classes: NDArray[Any], count: int) -> "csr_array":
        """By word: the counts of each class and the boundary before it, and then those after it."""
        from scipy.sparse import csr_array  # slow to import, and a saved tagger has no need

        words, states = len(classes), count + 1
        sides = np.tile(np.array([0, states], np.int32), words).repeat(np.diff(self.offsets))
        columns = sides + np.hstack([classes, count]).astype(np.int32)[self.neighbours]
        counts = self.counts / np.float32(self.resolution)
        table = csr_array((counts, columns, self.offsets[::2].copy()), (words, 2 * states))
        table.sum_duplicates()
        return table

    def measures(
        self, pairs: NDArray[Any], old: NDArray[np.uint16], new: NDArray[np.uint16]
    ) -> dict[str, float]:
        """What the trace says of a move from `old` classes to `new`, whose `pairs` are counted.

        The likelihood is that of the counts, under the class bigram model that fits them best.
        """
        emitted = self.totals[:, 0] / self.resolution
        likelihood = _sum_of_x_log_x(pairs) - _sum_of_x_log_x(pairs.sum(axis=1))
        likelihood += _sum_of_x_log_x(emitted) - _sum_of_x_log_x(pairs.sum(axis=0)[:-1])
        changed = self.frequencies[old != new].sum() / self.frequencies.sum()
        return {"log_likelihood": likelihood, "changed": float(changed)}


def _sum_of_x_log_x(counts: NDArray[Any]) -> float:
    positive = counts[counts > 0].astype(np.float64)
    return float((positive * np.log(positive)).sum())


def _pairs(part: Part, boundary: int) -> NDArray[np.int64]:
    """Each pair of neighbours as one number."""
    tokens = np.insert(part.tokens.astype(np.int64), part.offsets, boundary)
    return tokens[:-1] * (boundary + 1) + tokens[1:]
