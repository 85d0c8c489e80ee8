import numpy as np
from numpy.typing import NDArray

class ClassSampler:
    def __init__(
        self, tags: int, width: int, alpha: float, classes: NDArray[np.uint16], bigrams: object
    ) -> None: ...
    def use_spelling(
        self, spelling: object, attraction: float, emphasis: NDArray[np.float32]
    ) -> None: ...
    def pair_counts(self) -> NDArray[np.float64]: ...
    def sweep(
        self,
        start: int,
        stop: int,
        temperature: float,
        beliefs: NDArray[np.float32] | None,
        generator: np.random.Generator,
    ) -> None: ...
