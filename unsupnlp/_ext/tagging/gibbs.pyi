import numpy as np
from numpy.typing import NDArray

class CollapsedSampler:
    def __init__(
        self,
        tags: int,
        transition_counts: NDArray[np.int32],
        emission_counts: NDArray[np.int32],
        base: NDArray[np.float32],
        alpha: float,
        beta: NDArray[np.float64],
        sharpness: float,
        generator: np.random.Generator,
    ) -> None: ...
    def move_tokens(
        self, tokens: NDArray[np.int32], offsets: NDArray[np.int64], labels: NDArray[np.uint16]
    ) -> None: ...
    def move_sentences(
        self, tokens: NDArray[np.int32], offsets: NDArray[np.int64], labels: NDArray[np.uint16]
    ) -> int: ...
