from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Outcome(IntEnum):
    READ = 0
    NEW_LAYOUT = 1
    BAD_ROW = 2
    BAD_ID = 3
    TOO_LONG = 4

class Rows:
    outcome: Outcome
    stop: int
    stop_line: int
    start: int
    end: int
    line: int
    expected_id: int
    def __init__(self, text: bytes, layout: Any, known_until: int) -> None: ...
    def read(self, start: int, line: int, most_lines: int, is_last: bool) -> None: ...
    def results(
        self,
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int64], NDArray[np.int64]]: ...
