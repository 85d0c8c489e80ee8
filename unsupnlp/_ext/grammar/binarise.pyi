import numpy as np
from numpy.typing import NDArray

TAG: int
PHRASE: int
INTERMEDIATE: int
KINDS: int
ROOT_SYMBOL: int

def binarised(
    offsets: NDArray[np.int64],
    words: NDArray[np.int32],
    tags: NDArray[np.int32],
    bracket_offsets: NDArray[np.int64],
    labels: NDArray[np.int32],
    spans: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]: ...
