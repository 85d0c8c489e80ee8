from typing import Any

import numpy as np
from numpy.typing import NDArray

_Table = NDArray[np.float32]

class Chain:
    def __init__(self, weights: _Table, transitions: _Table, examples: Any) -> None: ...
    def posteriors(self) -> _Table: ...
    def learn(
        self,
        order: NDArray[np.int64],
        squares: tuple[_Table, _Table],
        rate: float,
        dropout: float,
        seed: int,
    ) -> float: ...
