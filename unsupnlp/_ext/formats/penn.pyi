from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

class Outcome(IntEnum):
    READ = 0
    TOO_LARGE = 1
    MISPLACED = 2
    NO_WORD = 3

class Trees:
    outcome: Outcome
    stop: int
    stop_line: int
    start: int
    end: int
    line: int
    depth: int
    def __init__(self, text: bytes, line: int, most_levels: int, most_nodes: int) -> None: ...
    def results(
        self,
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]: ...
