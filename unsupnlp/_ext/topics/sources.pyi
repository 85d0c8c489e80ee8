from typing import Any

import numpy as np
from numpy.typing import NDArray

class Search:
    def __init__(
        self,
        starts: NDArray[np.int64],
        adjacent: NDArray[np.int32],
        words: int,
        most_steps: int,
        most_reached: int,
    ) -> None: ...
    def around(
        self, first: int, stop: int
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8]]: ...

class SourceSampler:
    def __init__(
        self,
        counts: NDArray[np.int32],
        graph: Any,
        damping: float,
        beta: float,
        generator: np.random.Generator,
    ) -> None: ...
    def sweep(
        self, tokens: NDArray[np.int32], labels: NDArray[np.uint16], sources: NDArray[np.int32]
    ) -> int: ...
