"""The textbook's tables by position: J rows of I + 1 columns for each pair of lengths."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.options import MAX_LENGTH
from unsupnlp.alignment.sides import Side
from unsupnlp.corpus.histogram import places_in
from unsupnlp.errors import InputError

MAX_POSITIONS = 100_000_000


@dataclass(frozen=True)
class PositionTable:
    shapes: NDArray[np.int64]
    """Sorted rows of (I, J). Their matrices lie end to end in one flat array."""

    @classmethod
    def of(cls, shapes: Collection[tuple[int, int]]) -> "PositionTable":
        table = cls(np.array(sorted(shapes), np.int64))
        if table.size > MAX_POSITIONS:
            raise InputError(
                f"--textbook needs a table of {table.size:,} positions for these sentence lengths, "
                f"and the limit is {MAX_POSITIONS:,}; lower --max-length"
            )
        return table

    @cached_property
    def _offsets(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum((self.shapes[:, 0] + 1) * self.shapes[:, 1]))

    @property
    def size(self) -> int:
        return int(self._offsets[-1])

    def starts(self, given: Side, made: Side) -> NDArray[np.int64]:
        """Where each pair's matrix starts, or -1 if training had no pair of its lengths."""
        keys = self.shapes[:, 0] * (MAX_LENGTH + 1) + self.shapes[:, 1]
        wanted = np.diff(given.offsets) * (MAX_LENGTH + 1) + np.diff(made.offsets)
        places = places_in(keys, wanted)
        return np.where(places < 0, -1, self._offsets[places])

    def normalized(self, counts: NDArray[np.float64], axis: int) -> NDArray[np.float32]:
        """Each matrix, made to sum to one along `axis`, with no zero in it."""
        result = np.empty(self.size, np.float32)
        for (given, made), start in zip(self.shapes.tolist(), self._offsets.tolist(), strict=False):
            span = slice(start, start + (given + 1) * made)
            matrix = counts[span].reshape(made, given + 1).clip(0) + 1e-9
            result[span] = (matrix / matrix.sum(axis=axis, keepdims=True)).ravel()
        return result
