import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

def weigh(
    grid: Grid,
    levels: NDArray[np.uint8],
    is_reverse: bool,
    trusts: NDArray[np.float32],
    log_factors: NDArray[np.float32],
    log_null_factor: float,
    source_powers: NDArray[np.float32],
    target_powers: NDArray[np.float32],
) -> None: ...
def soften(
    grid: Grid, levels: NDArray[np.uint8], is_reverse: bool, powers: NDArray[np.float32]
) -> None: ...
