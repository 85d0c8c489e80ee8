import numpy as np
from numpy.typing import NDArray

def adagrad_epoch(
    weights: NDArray[np.float32],
    squares: NDArray[np.float32],
    features: NDArray[np.int32],
    targets: NDArray[np.float32],
    order: NDArray[np.int64],
    rate: float,
) -> None: ...
