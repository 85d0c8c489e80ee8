import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

def uniform_posteriors(grid: Grid, nulls: float, null_share: float) -> NDArray[np.float64]: ...
def diagonal_posteriors(
    grid: Grid, tension: float, null_share: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def table_posteriors(
    grid: Grid, table: NDArray[np.float32], starts: NDArray[np.int64], counts: NDArray[np.float64]
) -> NDArray[np.float64]: ...
