import numpy as np
from numpy.typing import NDArray

class Franchise:
    def __init__(
        self,
        restaurants: NDArray[np.integer],
        levels: NDArray[np.integer],
        parents: NDArray[np.integer],
        settings: NDArray[np.float64],
        histogram: NDArray[np.int32],
    ) -> None: ...
    def histogram(self) -> NDArray[np.int32]: ...
    def tallies(self) -> list[NDArray[np.float64]]: ...
    def probabilities(self, dishes: NDArray[np.int32], base: float) -> NDArray[np.float64]: ...
    def seat(
        self,
        dishes: NDArray[np.int32],
        counts: NDArray[np.int64],
        bases: NDArray[np.float64],
        generator: np.random.Generator,
    ) -> None: ...
    def reseat(
        self, dishes: NDArray[np.int32], base: float, generator: np.random.Generator
    ) -> None: ...
