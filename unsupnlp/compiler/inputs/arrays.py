"""Arrays whose rows may differ in length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SITES_AT_A_TIME = 1 << 16


@dataclass(frozen=True, eq=False)
class Shape:
    """For each axis, where each row starts among that axis's items, and where the last ends."""

    starts: tuple[NDArray[np.int64], ...] = ()

    def with_axis(self, lengths: Any) -> "Shape":
        """With a row of these lengths in place of each item."""
        ends = np.broadcast_to(lengths, self.size).cumsum(dtype=np.int64)
        return Shape((*self.starts, np.concatenate([np.zeros(1, np.int64), ends])))

    @classmethod
    def of(cls, *lengths: Any) -> "Shape":
        return cls.of(*lengths[:-1]).with_axis(lengths[-1]) if lengths else cls()

    @property
    def size(self) -> int:
        return int(self.starts[-1][-1]) if self.starts else 1

    @property
    def rank(self) -> int:
        return len(self.starts)

    def lengths(self, axis: int) -> NDArray[np.int64]:
        return np.diff(self.starts[axis])

    def leading(self, rank: int) -> "Shape":
        return Shape(self.starts[:rank])

    @property
    def dimensions(self) -> tuple[int, ...] | None:
        """As numpy has them, or None if it is ragged."""
        lengths = [self.lengths(axis) for axis in range(self.rank)]
        if any((own != own[:1]).any() for own in lengths):
            return None
        return tuple(int(own.max(initial=0)) for own in lengths)

    def offsets(self, positions: NDArray[np.int64]) -> list[NDArray[np.int64]]:
        """For each axis, how far along it the items at these flat positions are."""
        offsets: list[NDArray[np.int64]] = []
        for starts in reversed(self.starts):
            rows = starts.searchsorted(positions, "right") - 1
            offsets.insert(0, positions - starts[rows])
            positions = rows
        return offsets

    def blocks(self) -> Iterator[NDArray[np.int64]]:
        """All the flat positions, some at a time. There is a block even if there are none."""
        for first in range(0, max(1, self.size), _SITES_AT_A_TIME):
            yield np.arange(first, min(first + _SITES_AT_A_TIME, self.size), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Array:
    """Values in the order of their indices. NaN is a missing one."""

    values: NDArray[Any]
    shape: Shape
    source: str
    """For a message: the file or the option that it came from."""
    words: Sequence[str] | None = None
    """Of a text: the value 1 is the first of these."""

    def where(self, position: int) -> str:
        """For a message: which item this is."""
        numbers = [int(each[0]) + 1 for each in self.shape.offsets(np.array([position]))]
        places = [f"row {number}" for number in numbers[:-1]] + [f"item {n}" for n in numbers[-1:]]
        return ", ".join([self.source, *places])
