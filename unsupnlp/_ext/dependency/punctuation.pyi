import numpy as np
from numpy.typing import NDArray

def attach_punctuation(
    offsets: NDArray[np.int64], positions: NDArray[np.int64], heads: NDArray[np.int64]
) -> NDArray[np.int64]: ...
