from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Dependencies:
    def __init__(
        self,
        tables: Sequence[NDArray[np.float64]],
        lengths: NDArray[np.float64],
        crossing: float,
        barriers: tuple[NDArray[np.int32], NDArray[np.uint32], NDArray[np.float64]],
        units: NDArray[np.int32],
        segments: NDArray[np.int32],
        offsets: NDArray[np.int64],
    ) -> None: ...
    def expected_counts(self, trees: bool) -> tuple[float, list[NDArray[np.float64]]]: ...
    def best_heads(self) -> NDArray[np.int32]: ...
