"""What is known of one variable after sampling, from the ends of the chains."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.inputs.arrays import Shape

Words = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Estimate:
    mean: NDArray[np.float64]
    """Flat, in the order of its indices."""
    shape: Shape
    lowers: list[int]
    sizes: list[str]
    """For each axis, its first index, and the size that it runs to, such as "V"."""
    is_distribution: bool
    """Whether the last axis sums to 1."""
    deviation: NDArray[np.float64] | None
    draws: NDArray[Any] | None
    """By chain, sweep and index. A ragged variable's indices are one axis."""
    r_hat: float | None
    """The largest of any element."""

    def label(self, axis: int, offset: int, words: Words) -> str:
        """An index as the user knows it: a word, or its number."""
        index, own = self.lowers[axis] + offset, words.get(self.sizes[axis])
        if own is None:
            return str(index)
        return own[index - 1] if 1 <= index <= len(own) else f"<no word {index}>"

    def labels(self, position: int, words: Words, rank: int | None = None) -> list[str]:
        """Those of an element, or of a row that has `rank` indices."""
        shape = self.shape if rank is None else self.shape.leading(rank)
        offsets = shape.offsets(np.array([position]))
        return [self.label(axis, int(own[0]), words) for axis, own in enumerate(offsets)]

    def as_arrays(self) -> Any:
        """A number, an array, or if it is ragged, nested lists of arrays."""
        if (dimensions := self.shape.dimensions) is not None:
            return self.mean.reshape(dimensions) if dimensions else float(self.mean[0])
        items: Any = self.mean
        for starts in reversed(self.shape.starts):
            items = [items[first:end] for first, end in itertools.pairwise(starts.tolist())]
        return items[0]

    def as_json(self, words: Words) -> Any:
        """Nested lists, except that an axis of words is a dict."""
        items: list[Any] = self.mean.tolist()
        for axis in reversed(range(self.shape.rank)):
            bounds = itertools.pairwise(self.shape.starts[axis].tolist())
            items = [items[first:end] for first, end in bounds]
            if self.sizes[axis] in words:
                keys = [self.label(axis, n, words) for n in range(max(map(len, items), default=0))]
                items = [dict(zip(keys, row, strict=False)) for row in items]
        return items[0]
