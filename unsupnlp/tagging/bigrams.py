"""Each word's neighbours with their counts: all that a model of word classes needs of a corpus."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, even_ranges

_TOKENS_AT_A_TIME = 1 << 20


@dataclass(frozen=True)
class Bigrams:
    """Laid out as `_ext/classes.pyx` describes. The sentence boundary follows the last word."""

    offsets: NDArray[np.int64]
    neighbours: NDArray[np.int32]
    counts: NDArray[np.int32]
    repeats: NDArray[np.int64]
    frequencies: NDArray[np.int64]

    @classmethod
    def count(cls, corpus: Corpus) -> "Bigrams":
        boundary = len(corpus.words)
        keys, counts = _distinct_pairs(corpus)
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
        """For the trace of a move from `old` classes to `new`, whose `pairs` are counted.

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


def _distinct_pairs(corpus: Corpus) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each pair of neighbours as one number, and its count."""
    boundary = len(corpus.words)
    found = []
    for part in even_ranges(corpus.offsets, _TOKENS_AT_A_TIME):
        offsets = corpus.offsets[part.start : part.stop + 1]
        tokens = corpus.tokens[offsets[0] : offsets[-1]].astype(np.int64)
        tokens = np.insert(tokens, offsets - offsets[0], boundary)
        found.append(np.unique(tokens[:-1] * (boundary + 1) + tokens[1:], return_counts=True))
        # Merging lists of like size keeps both time and memory near those of the result.
        while len(found) > 1 and 2 * len(found[-1][0]) > len(found[-2][0]):
            found.append(_merged(found.pop(), found.pop()))
    return _merged(*found)


def _merged(
    *lists: tuple[NDArray[np.int64], NDArray[np.int64]],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    keys, counts = (np.concatenate(column) for column in zip(*lists, strict=True))
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(counts[order], starts)
