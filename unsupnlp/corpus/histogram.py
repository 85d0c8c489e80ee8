"""Counts whole numbers that come a part at a time, in memory that follows the distinct ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Sorted keys, and their counts.
Counted = tuple[NDArray[np.int64], NDArray[np.int64]]


class Histogram:
    def __init__(self, parts: Iterable[NDArray[Any]] = ()) -> None:
        self._found: list[Counted] = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
        for part in parts:
            self.add(part)

    def add(self, keys: NDArray[Any]) -> None:
        found = self._found
        found.append(np.unique(keys, return_counts=True))
        # Merging lists of like size keeps both time and memory near those of the result.
        while len(found) > 1 and 2 * len(found[-1][0]) > len(found[-2][0]):
            found.append(_merged(found.pop(), found.pop()))

    def counted(self) -> Counted:
        return _merged(*self._found)


def _merged(*lists: Counted) -> Counted:
    """Keys must not be negative."""
    keys, counts = (np.concatenate(column, dtype=np.int64) for column in zip(*lists, strict=True))
    if any(len(own) == len(keys) for own, _ in lists):  # the others are empty
        return keys, counts
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(counts[order], starts)


def places_in(keys: NDArray[np.integer], wanted: NDArray[Any]) -> NDArray[np.intp]:
    """Where each of `wanted` is among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
