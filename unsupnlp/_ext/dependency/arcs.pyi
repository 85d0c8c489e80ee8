from typing import Any

import numpy as np
from numpy.typing import NDArray

_Table = NDArray[np.float32]

SLOTS: int
TAGS: int
UNKNOWN: int
NOT_ROOT: int

def product_weights(dimensions: int) -> int: ...

class Arcs:
    def __init__(
        self, weights: _Table, siblings: _Table, examples: Any, least_arc: float = 0
    ) -> None: ...
    def best_heads(self) -> tuple[NDArray[np.int32], _Table]: ...
    def learn(
        self,
        order: NDArray[np.int64],
        squares: tuple[_Table, _Table],
        rate: float,
        dropout: float,
        seed: int,
    ) -> float: ...
