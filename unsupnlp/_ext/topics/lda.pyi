from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDEST_WITHOUT_LISTS: int
LIST_STEP: int
ENTRY_TOPIC_BITS: int

def aligned_copy(counts: NDArray[np.int32]) -> NDArray[np.int32]: ...

class TopicSampler:
    def __init__(
        self, counts: Any, alpha: NDArray[np.float64], beta: float, generator: np.random.Generator
    ) -> None: ...
    def count(self, tokens: NDArray[np.int32], labels: NDArray[np.uint16]) -> None: ...
    def sweep(
        self, tokens: NDArray[np.int32], offsets: NDArray[np.int64], labels: NDArray[np.uint16]
    ) -> None: ...
