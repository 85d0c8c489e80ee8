"""Model 3's distortion, d(j | i, I, J): multiplied into a grid's cells, and counted from them."""

from libc.math cimport lround
from libc.stdint cimport int64_t

from unsupnlp._ext.alignment.cepts cimport REACH, displacement
from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair


def by_offset(Grid grid, double[::1] table, bint count):
    """d goes as `table[distance of j from i's place on the diagonal]`, normalised over j.

    Multiply the cells by it, or with `count`, add the cells to `table`.
    """
    require(table.shape[0] == 2 * REACH + 1)
    cdef Py_ssize_t index, row, column, place
    cdef Pair pair
    cdef double total
    cdef float *cells
    with nogil:
        for index in range(grid.pairs):
            find_pair(grid, index, &pair)
            for column in range(1, pair.source_length + 1):
                place = lround((column - 0.5) * pair.target_length / pair.source_length - 0.5)
                cells, total = pair.cells + column, 0
                for row in range(pair.target_length):
                    if count:
                        table[displacement(row - place)] += cells[row * pair.width]
                    else:
                        total += table[displacement(row - place)]
                for row in range(0 if count else pair.target_length):
                    cells[row * pair.width] *= table[displacement(row - place)] / total


def by_table(Grid grid, const float[::1] table, const int64_t[::1] starts, double[::1] counts):
    """d is in `table`, laid out as in positions.pyx, and is uniform where a pair's start is -1.

    Multiply the cells by it, or if `counts` is not None, add the cells to that.
    """
    require(starts.shape[0] == grid.pairs)
    require(counts is None or counts.shape[0] == table.shape[0])
    cdef Py_ssize_t index, row, column, start
    cdef Pair pair
    cdef float *cells
    with nogil:
        for index in range(grid.pairs):
            find_pair(grid, index, &pair)
            for row in range(pair.target_length):
                cells = pair.cells + row * pair.width
                start = starts[index] + row * (pair.source_length + 1)
                for column in range(1, pair.source_length + 1):
                    if counts is None and starts[index] < 0:
                        cells[column] /= pair.target_length
                    elif counts is None:
                        cells[column] *= table[start + column]
                    elif starts[index] >= 0:
                        counts[start + column] += cells[column]
