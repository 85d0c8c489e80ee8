"""Multiplies an encoder's evidence into a grid. `alignment/evidence.py` has the equations.

A pair's levels are a byte for each of its forward cells, without padding, and then likewise for its
reverse cells. In the place of the null word's cell, a row has the level of its word's best cosine.
"""

from libc.math cimport expf, logf, powf
from libc.stdint cimport int64_t, uint8_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair

import numpy as np

cdef enum:
    LEVELS = 256

cdef float LEAST_CELL = 1e-30


cdef int64_t[::1] starts_in(Grid grid, const uint8_t[::1] levels, bint is_reverse):
    """For each pair, where the levels of this direction's cells start."""
    sources, targets = np.diff(grid.source_offsets), np.diff(grid.target_offsets)
    own, other = targets * (sources + 1), sources * (targets + 1)
    ends = np.cumsum(own + other)
    require(levels.shape[0] == ends[grid.pairs - 1])
    return ends - own if is_reverse else ends - own - other


def weigh(
    Grid grid,
    const uint8_t[::1] levels,
    bint is_reverse,
    const float[::1] trusts,
    const float[::1] log_factors,
    float log_null_factor,
    const float[::1] source_powers,
    const float[::1] target_powers,
):
    """Move each cell towards `cell ^ power * factor`, in logs, by its row's trust.

    `trusts` and `log_factors` are by level. A cell's power is the lesser of its two words'.
    """
    require(trusts.shape[0] == log_factors.shape[0] == LEVELS)
    require(source_powers.shape[0] == grid.source_types)
    require(target_powers.shape[0] == grid.target_types)
    cdef int64_t[::1] starts = starts_in(grid, levels, is_reverse)
    cdef Py_ssize_t index, row, column
    cdef const uint8_t *found
    cdef float *cells
    cdef float trust, power, old, new
    cdef Pair pair
    with nogil:
        for index in range(grid.pairs):
            find_pair(grid, index, &pair)
            for row in range(pair.target_length):
                found = &levels[starts[index] + row * (pair.source_length + 1)]
                cells, trust = pair.cells + row * pair.width, trusts[found[0]]
                if trust == 0:
                    continue
                cells[0] *= expf(trust * log_null_factor)
                for column in range(1, pair.source_length + 1):
                    power = min(
                        source_powers[pair.source_words[column - 1]],
                        target_powers[pair.target_words[row]],
                    )
                    old = logf(max(cells[column], LEAST_CELL))
                    new = power * old + log_factors[found[column]]
                    cells[column] = expf(old + trust * (new - old))


def soften(Grid grid, const uint8_t[::1] levels, bint is_reverse, const float[::1] powers):
    """Raise each row of posteriors to the power of its level, and make it sum to one again."""
    require(powers.shape[0] == LEVELS)
    cdef int64_t[::1] starts = starts_in(grid, levels, is_reverse)
    cdef Py_ssize_t index, row, column
    cdef float *cells
    cdef float power, total
    cdef Pair pair
    with nogil:
        for index in range(grid.pairs):
            find_pair(grid, index, &pair)
            for row in range(pair.target_length):
                power = powers[levels[starts[index] + row * (pair.source_length + 1)]]
                if power == 1:
                    continue
                cells, total = pair.cells + row * pair.width, 0
                for column in range(pair.source_length + 1):
                    cells[column] = powf(max(cells[column], 0), power)
                    total += cells[column]
                for column in range(pair.source_length + 1):
                    cells[column] /= max(total, LEAST_CELL)
