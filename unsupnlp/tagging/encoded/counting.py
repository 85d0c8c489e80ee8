"""Sums over the tokens of each word, state or tag."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.formats.columns import Offsets


def one_hot(numbers: NDArray[Any], count: int | None = None) -> sparse.csr_array:
    """A row for each of the numbers, which are below `count`."""
    count = int(numbers.max(initial=0)) + 1 if count is None else count
    return sparse.eye_array(count, dtype=np.float32, format="csr")[numbers]


def sums_by(groups: NDArray[Any], rows: Any, count: int | None = None) -> NDArray[np.float32]:
    """For each group, the sum of its rows, which may be sparse."""
    sums = one_hot(groups, count).T @ rows
    return np.asarray(sums.toarray() if sparse.issparse(sums) else sums, np.float32)


def neighbours(classes: NDArray[Any], offsets: Offsets) -> sparse.csr_array:
    """By token, the class before it and the class after it. A sentence's edge is one more class."""
    edge = int(classes.max()) + 1
    before, after = np.roll(classes, 1), np.roll(classes, -1)
    before[offsets[:-1]] = after[offsets[1:] - 1] = edge
    return sparse.hstack([one_hot(before, edge + 1), one_hot(after, edge + 1)], format="csr")
