import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

def back_off(
    ratios: Grid,
    counts: Grid,
    links: Grid,
    copies: NDArray[np.float32],
    source_ids: NDArray[np.int32],
    target_ids: NDArray[np.int32],
    totals: NDArray[np.float32],
    background: NDArray[np.float64],
    strength: float,
) -> None: ...
