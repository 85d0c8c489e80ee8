import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.partition import Partition

class Merger:
    def __init__(
        self,
        partition: Partition,
        shared: NDArray[np.float64],
        table: NDArray[np.int64],
        number: int,
    ) -> None: ...
    def give_up(self) -> None: ...
    def add_terms(self, other: int) -> None: ...
    def bring_in(self, start: int, stop: int) -> None: ...
    def merge(self) -> tuple[int, int]: ...
