from typing import Any

import numpy as np
from numpy.typing import NDArray

class Mixtures:
    def __init__(
        self,
        table: NDArray[np.float32],
        alpha: NDArray[np.float64],
        background: NDArray[np.float32] | None = None,
    ) -> None: ...
    def sweep(
        self,
        tokens: NDArray[np.int32],
        offsets: NDArray[np.int64],
        labels: NDArray[np.uint16],
        generator: np.random.Generator,
    ) -> None: ...
    def posterior_mean(
        self, tokens: NDArray[np.int32], sweeps: int, generator: np.random.Generator
    ) -> NDArray[np.float64]: ...
    def proportions(self, bags: Any, rounds: int, tolerance: float) -> NDArray[np.float64]: ...
    def expect(
        self, bags: Any, weights: NDArray[np.float32], by_word: NDArray[np.float32] | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float64]]: ...
