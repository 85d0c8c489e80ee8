import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

FERTILITY_COUNT: int
DISPLACEMENTS: int

class Climber:
    def __init__(
        self,
        grid: Grid,
        links: NDArray[np.int32],
        fertilities: NDArray[np.float32],
        spurious: float,
    ) -> None: ...
    def use_model4(
        self,
        heads: NDArray[np.float32],
        tails: NDArray[np.float32],
        source_classes: NDArray[np.int32],
        target_classes: NDArray[np.int32],
    ) -> None: ...
    def posteriors(
        self, climb: bool, least_gain: float
    ) -> tuple[NDArray[np.float64], tuple[NDArray[np.float64], ...]]: ...
    def last_neighbours(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
