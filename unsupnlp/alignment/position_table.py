"""The textbook's tables by position: J rows of I + 1 columns for each pair of lengths."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.options import MAX_LENGTH
from unsupnlp.alignment.parameters import ByPosition
from unsupnlp.alignment.sides import Side
from unsupnlp.corpus.histogram import places_in
from unsupnlp.errors import InputError, option

MAX_POSITIONS = 100_000_000
_PSEUDO_COUNT = 1e-9


@dataclass(frozen=True)
class PositionTable:
    shapes: NDArray[np.int64]
    """Sorted rows of (I, J). Their matrices lie end to end in one flat array."""

    @classmethod
    def of(cls, shapes: Collection[tuple[int, int]]) -> "PositionTable":
        table = cls(np.array(sorted(shapes), np.int64))
        if table.size > MAX_POSITIONS:
            raise InputError(
                f"{option('textbook', True)} needs a table of {table.size:,} positions for these "
                f"sentence lengths, and the limit is {MAX_POSITIONS:,}; "
                f"lower {option('max_length')}"
            )
        return table

    @cached_property
    def _offsets(self) -> NDArray[np.int64]:
        return np.hstack([0, np.cumsum((self.shapes[:, 0] + 1) * self.shapes[:, 1])])

    @property
    def size(self) -> int:
        return int(self._offsets[-1])

    def starts(self, source: Side, target: Side) -> NDArray[np.int64]:
        """Where each pair's matrix starts, or -1 if training had no pair of its lengths."""
        keys = self.shapes[:, 0] * (MAX_LENGTH + 1) + self.shapes[:, 1]
        wanted = np.diff(source.offsets) * (MAX_LENGTH + 1) + np.diff(target.offsets)
        places = places_in(keys, wanted)
        return np.where(places < 0, -1, self._offsets[places])

    def normalized(self, counts: NDArray[np.float64], axis: int) -> ByPosition:
        """Each matrix, made to sum to one along `axis`, with no zero in it."""
        result = np.empty(self.size, np.float32)
        for (sources, targets), start in zip(
            self.shapes.tolist(), self._offsets.tolist(), strict=False
        ):
            span = slice(start, start + (sources + 1) * targets)
            matrix = counts[span].reshape(targets, sources + 1).clip(0) + _PSEUDO_COUNT
            result[span] = (matrix / matrix.sum(axis=axis, keepdims=True)).ravel()
        return ByPosition(self.shapes, result)
