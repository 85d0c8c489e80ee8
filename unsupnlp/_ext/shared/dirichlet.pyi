import numpy as np
from numpy.typing import NDArray

class Block:
    def __init__(
        self,
        counts: NDArray[np.int32] | NDArray[np.float32],
        base: NDArray[np.float32],
        strength: NDArray[np.float64],
    ) -> None: ...
    def evidence(self, strengths: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def smooth(
        self, out: NDArray[np.float32], factors: NDArray[np.float32] | None
    ) -> NDArray[np.float64]: ...
    def expect_logs(self, out: NDArray[np.float32]) -> NDArray[np.float64]: ...
    def draw(
        self, out: NDArray[np.float32], generator: np.random.Generator
    ) -> NDArray[np.float64]: ...

def add_rows(
    table: NDArray[np.float32], rows: NDArray[np.int32], values: NDArray[np.float32]
) -> None: ...
def update_mean(
    mean: NDArray[np.float32], sample: NDArray[np.int32], samples: int, out: NDArray[np.float32]
) -> None: ...
