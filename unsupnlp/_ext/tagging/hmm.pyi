import numpy as np
from numpy.typing import NDArray

class Trellis:
    def __init__(
        self,
        tags: int,
        transitions: NDArray[np.float32],
        emissions: NDArray[np.float32],
        scale: NDArray[np.float32],
        words: NDArray[np.int32],
        tokens: NDArray[np.int32],
        offsets: NDArray[np.int64],
        longest_first: NDArray[np.int64],
    ) -> None: ...
    def expected_counts(self) -> tuple[float, NDArray[np.float32], NDArray[np.float32]]: ...
    def log_likelihood(self) -> float: ...
    def best_tags(self) -> tuple[NDArray[np.uint16], NDArray[np.float32]]: ...
    def sample_tags(self, generator: np.random.Generator) -> NDArray[np.uint16]: ...
