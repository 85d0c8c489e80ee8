import numpy as np
from numpy.typing import NDArray

CHAINS: int

class Chains:
    def __init__(
        self,
        table: NDArray[np.float32],
        alpha: NDArray[np.float64],
        background: NDArray[np.float32] | None = None,
    ) -> None: ...
    def left_to_right(
        self, tokens: NDArray[np.int32], samples: int, redrawn: int, generator: np.random.Generator
    ) -> NDArray[np.float64]: ...
