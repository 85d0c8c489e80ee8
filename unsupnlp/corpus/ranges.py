"""Cuts work into pieces that do not depend on the number of threads."""

import itertools

import numpy as np
from numpy.typing import NDArray

_BLOCK_CELLS = 1 << 17


def even_ranges(offsets: NDArray[np.int64], size: int) -> list[slice]:
    """Cut items into runs of about equal weight, `size` or less where single items allow it.

    Item i weighs `offsets[i + 1] - offsets[i]`. The cuts depend on nothing else, so shards made
    from them are the same at any number of threads.
    """
    count = max(1, -(-int(offsets[-1]) // size))
    inner = np.searchsorted(offsets, np.arange(1, count) * int(offsets[-1]) // count)
    cuts = sorted({0, *inner.tolist(), len(offsets) - 1})
    return [slice(start, stop) for start, stop in itertools.pairwise(cuts)]


def row_blocks(rows: int, width: int) -> list[slice]:
    """A table's rows in pieces, for threads to share the work on it."""
    count = min(rows, 2 * (1 + rows * width // (2 * _BLOCK_CELLS)))
    return [slice(i * rows // count, (i + 1) * rows // count) for i in range(count)]
