from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

_Table: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]

class Builder:
    def __init__(self, rows: int, columns: int, least_count: float, least_share: float) -> None: ...
    @property
    def totals(self) -> NDArray[np.float64]: ...
    def from_grid(
        self, grid: Grid, rows: NDArray[np.int32], columns: NDArray[np.int32], least: float
    ) -> tuple[_Table, NDArray[np.float64]]: ...
    def from_sum(self, tables: list[_Table]) -> _Table: ...
    def from_groups(
        self, table: _Table, row_groups: NDArray[np.int32], column_groups: NDArray[np.int32]
    ) -> _Table: ...
