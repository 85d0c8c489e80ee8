"""A matrix product whose result for a row is the same in any batch, and with any BLAS.

Inputs and weights are multiples of 2^-14, and no input is longer than about one. So a double holds
each partial sum exactly, and the order of the additions cannot matter.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.model_file import ModelFile

Rows = NDArray[np.float32]

_STEPS = 1 << 14
_LARGEST = float(np.finfo(np.float16).max)
_TINY = np.float32(1e-12)


def unit(rows: NDArray[Any]) -> Rows:
    """Each row at length one, unless it is all zeros."""
    lengths = np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
    return np.asarray(rows / (lengths + _TINY), np.float32)


def _rounded(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray(np.rint(values.astype(np.float64) * _STEPS) / _STEPS)


@dataclass(frozen=True, eq=False)
class Affine:
    table: NDArray[np.float16]
    """The weights by input and output, and then a row of biases."""

    @classmethod
    def of(cls, weights: NDArray[Any], biases: NDArray[Any]) -> "Affine":
        table = _rounded(np.vstack([weights, biases])).clip(-_LARGEST, _LARGEST)
        return cls(table.astype(np.float16, order="C"))

    @property
    def outputs(self) -> int:
        return int(self.table.shape[1])

    def __call__(self, rows: Rows) -> Rows:
        table = self.table.astype(np.float64)
        return np.asarray(_rounded(rows) @ table[:-1] + table[-1], np.float32)

    def packed(self) -> NDArray[np.uint16]:
        """As a model file has it, which takes no negative number."""
        return self.table.view(np.uint16)

    @classmethod
    def saved_in(cls, file: ModelFile, name: str, inputs: int, outputs: int) -> "Affine":
        table = file.array(name, np.uint16, (inputs + 1, outputs)).view(np.float16)
        file.require(np.isfinite(table).all(), f"{name} is out of range")
        return cls(table)
