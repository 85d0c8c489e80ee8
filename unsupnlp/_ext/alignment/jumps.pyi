import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

JUMPS: int

class JumpChart:
    def __init__(
        self, grid: Grid, weights: NDArray[np.float32], null_share: float, ends: bool
    ) -> None: ...
    def posteriors(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
