from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

def word_keys(words: Sequence[str]) -> NDArray[np.uint64]: ...
def prefix_keys(words: Sequence[str]) -> NDArray[np.uint64]: ...
def run_keys(
    keys: NDArray[np.uint64], starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.uint64]: ...
def favour(
    grid: Grid,
    blocks: NDArray[np.int32],
    masses: NDArray[np.float64],
    background: NDArray[np.float64],
    diagonal: float,
) -> None: ...
