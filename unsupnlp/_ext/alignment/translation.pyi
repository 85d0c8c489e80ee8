from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

WORD: np.dtype[np.void]

def letter_pairs(spellings: list[str]) -> NDArray[np.uint64]: ...
def fill(
    grid: Grid,
    tables: Sequence[Sequence[NDArray[Any]]],
    widths: Sequence[int],
    source: NDArray[np.void],
    target: NDArray[np.void],
    nulls: NDArray[np.float32],
    likeness: float,
) -> None: ...
