import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

def by_offset(grid: Grid, table: NDArray[np.float64], count: bool) -> None: ...
def by_table(
    grid: Grid,
    table: NDArray[np.float32],
    starts: NDArray[np.int64],
    counts: NDArray[np.float64] | None,
) -> None: ...
