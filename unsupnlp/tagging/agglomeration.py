"""Greedy agglomerative clustering, under any symmetric cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def join_cheapest(
    rows: int,
    count: int,
    costs_of: Callable[[int], NDArray[Any]],
    join: Callable[[int, int], None],
) -> NDArray[np.intp]:
    """Join the cheapest two groups until `count` are left. Return each row's group's first row.

    `costs_of(row)` is the cost of joining that row with each, and `join(kept, gone)` adds the
    second row to the first.
    """
    numbers, groups = np.arange(rows), np.arange(rows)

    def costs_with_others(row: int) -> NDArray[np.float64]:
        return np.where((groups == numbers) & (numbers != row), costs_of(row), np.inf)

    costs = np.array(list(map(costs_with_others, range(rows))))
    for _ in range(rows - count):
        kept, gone = sorted(divmod(int(costs.argmin()), rows))
        join(kept, gone)
        groups[groups == gone] = kept
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_with_others(kept)
    return groups
