from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.pitman_yor.restaurant import Franchise

class TypeSampler:
    def __init__(
        self,
        tags: int,
        classes: NDArray[np.uint16],
        text: object,
        franchises: Sequence[Franchise],
        generator: np.random.Generator,
    ) -> None: ...
    def seat(self, start: int, stop: int) -> None: ...
    def sweep(self, start: int, stop: int, sharpness: float) -> None: ...
    def conditional(self, word: int) -> NDArray[np.float64]: ...
