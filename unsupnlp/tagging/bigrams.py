"""Each word's neighbours with their counts: all that a model of word classes needs of a corpus."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, Part
from unsupnlp.corpus.histogram import Histogram


@dataclass(frozen=True)
class Bigrams:
    """Laid out as `_ext/tagging/classes.pyx` describes. The boundary is numbered as a last word."""

    offsets: NDArray[np.int64]
    neighbours: NDArray[np.int32]
    counts: NDArray[np.int32]
    repeats: NDArray[np.int64]
    frequencies: NDArray[np.int64]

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

    def measures(
        self, pairs: NDArray[Any], old: NDArray[np.uint16], new: NDArray[np.uint16]
    ) -> dict[str, float]:
        """What the trace says of a move from `old` classes to `new`, whose `pairs` are counted.

        The likelihood is the text's under the class bigram model that fits it best.
        """
        sizes = pairs.sum(axis=1)
        likelihood = _sum_of_x_log_x(pairs) - _sum_of_x_log_x(sizes)
        likelihood += _sum_of_x_log_x(self.frequencies) - _sum_of_x_log_x(sizes[:-1])
        changed = self.frequencies[old != new].sum() / self.frequencies.sum()
        return {"log_likelihood": likelihood, "changed": float(changed)}


def _sum_of_x_log_x(counts: NDArray[Any]) -> float:
    positive = counts[counts > 0].astype(np.float64)
    return float((positive * np.log(positive)).sum())


def _pairs(part: Part, boundary: int) -> NDArray[np.int64]:
    """Each pair of neighbours as one number."""
    tokens = np.insert(part.tokens.astype(np.int64), part.offsets, boundary)
    return tokens[:-1] * (boundary + 1) + tokens[1:]
