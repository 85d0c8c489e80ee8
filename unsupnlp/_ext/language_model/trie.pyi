import numpy as np
from numpy.typing import NDArray

class GramIndex:
    def __init__(self, keys: NDArray[np.int64], symbols: int) -> None: ...
    def find(self, text: NDArray[np.int32], below: NDArray[np.int32]) -> NDArray[np.int32]: ...

class GramCounter:
    def __init__(self, symbols: int) -> None: ...
    def __len__(self) -> int: ...
    def grams(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]: ...
    def add(self, text: NDArray[np.int32], below: NDArray[np.int32]) -> NDArray[np.int32]: ...

def back_off(
    found: NDArray[np.float64],
    text: NDArray[np.int32],
    below: NDArray[np.int32],
    grams: NDArray[np.int32],
    costs: NDArray[np.float32],
    backoffs: NDArray[np.float32],
) -> None: ...
def interpolate(
    contexts: NDArray[np.int64],
    customers: NDArray[np.float64],
    kept: NDArray[np.float64],
    strength: float,
    probabilities: NDArray[np.float64],
    context_count: int,
) -> NDArray[np.float64]: ...
