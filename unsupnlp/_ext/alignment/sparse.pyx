"""Sparse tables of counts by target word and source word, as (offsets, columns, values) by row.

A row is summed in a dense array that stays in the cache (Gustavson 1978), so nothing is hashed
and a table need not be laid out before it is counted. As a row is written, an entry is dropped if
it is below both `least_count` and `least_share` of the row's total.
"""

cimport cython
from cython cimport view
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc, realloc

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid
from unsupnlp._ext.shared.simd cimport prefetch_row

import numpy as np


cdef struct Rows:
    const int64_t *offsets
    const int32_t *columns
    const float *values


@cython.final
cdef class Builder:
    """Builds one table of so many rows and columns."""

    cdef double[::1] sums, column_totals
    cdef int32_t[::1] touched
    cdef Py_ssize_t touched_count, size, capacity
    cdef double least_count, least_share
    cdef int64_t[::1] offsets
    cdef int32_t *columns
    cdef float *values

    def __init__(self, Py_ssize_t rows, Py_ssize_t columns, double least_count, double least_share):
        self.sums, self.column_totals = np.zeros(columns), np.zeros(columns)
        self.touched = np.empty(columns + 1, np.int32)
        self.offsets = np.zeros(rows + 1, np.int64)
        self.least_count, self.least_share = least_count, least_share

    def __dealloc__(self):
        free(self.columns)
        free(self.values)

    @property
    def totals(self):
        """The sum of each column of the table that was built."""
        return np.asarray(self.column_totals)

    def from_grid(
        self, Grid grid, const int32_t[::1] rows, const int32_t[::1] columns, float least
    ):
        """Sum the cells above `least`. The grid's target words are these `rows`, which must rise,
        and its source words these `columns`. Return the table, and the rows' null counts."""
        require(rows.shape[0] == grid.target_types and columns.shape[0] == grid.source_types)
        nulls = np.zeros(grid.target_types)
        cdef double[::1] null_view = nulls
        cdef int32_t[::1] large = np.empty(grid.longest_source + 1, np.int32)
        with nogil:
            sum_cells(self, grid, rows, columns, least, null_view, large)
        return self.table(), nulls

    def from_sum(self, list tables):
        cdef const int64_t[::1] offsets
        cdef const int32_t[::1] columns
        cdef const float[::1] values
        cdef Py_ssize_t row, entry, part, parts = 0
        cdef Rows *rows = <Rows *> malloc((len(tables) + 1) * sizeof(Rows))
        if not rows:
            raise MemoryError()
        try:
            for offsets, columns, values in tables:
                require(offsets.shape[0] == self.offsets.shape[0])
                if columns.shape[0]:
                    rows[parts] = Rows(&offsets[0], &columns[0], &values[0])
                    parts += 1
            with nogil:
                for row in range(self.offsets.shape[0] - 1):
                    for part in range(parts):
                        for entry in range(rows[part].offsets[row], rows[part].offsets[row + 1]):
                            self.add(rows[part].columns[entry], rows[part].values[entry])
                    self.end_row(row)
        finally:
            free(rows)
        return self.table()

    def from_groups(self, table, const int32_t[::1] row_groups, const int32_t[::1] column_groups):
        """The table with its rows and columns summed by group. `row_groups` must not fall."""
        cdef const int64_t[::1] offsets = table[0]
        cdef const int32_t[::1] columns = table[1]
        cdef const float[::1] values = table[2]
        cdef Py_ssize_t row, entry, rows = row_groups.shape[0]
        require(offsets.shape[0] == rows + 1)
        with nogil:
            for row in range(rows):
                for entry in range(offsets[row], offsets[row + 1]):
                    self.add(column_groups[columns[entry]], values[entry])
                if row + 1 == rows or row_groups[row + 1] != row_groups[row]:
                    self.end_row(row_groups[row])
        return self.table()

    cdef inline int add(self, int column, double value) except -1 nogil:
        self.touched[self.touched_count] = column
        cdef double before = self.sums[column]
        self.sums[column] = before + value
        self.touched_count += (before == 0) & (value > 0)
        return 0

    cdef inline int end_row(self, Py_ssize_t row) except -1 nogil:
        cdef Py_ssize_t index, size = self.size
        cdef double least, total = 0
        cdef int column, kept
        if size + self.touched_count > self.capacity:
            self.grow(2 * (size + self.touched_count))
        for index in range(self.touched_count):
            total += self.sums[self.touched[index]]
        least = max(1e-30, min(self.least_count, self.least_share * total))
        for index in range(self.touched_count):
            column = self.touched[index]
            self.columns[size], self.values[size] = column, self.sums[column]
            kept = self.sums[column] >= least
            self.column_totals[column] += kept * self.sums[column]
            self.sums[column] = 0
            size += kept
        self.offsets[row + 1] = size - self.size
        self.size, self.touched_count = size, 0
        return 0

    cdef int grow(self, Py_ssize_t capacity) except -1 nogil:
        cdef void *columns = realloc(self.columns, capacity * sizeof(int32_t))
        if columns:
            self.columns = <int32_t *> columns
        cdef void *values = realloc(self.values, capacity * sizeof(float))
        if values:
            self.values = <float *> values
        if not (columns and values):
            raise MemoryError()
        self.capacity = capacity
        return 0

    cdef table(self):
        if not self.size:
            return np.asarray(self.offsets), np.empty(0, np.int32), np.empty(0, np.float32)
        self.grow(self.size)
        cdef view.array columns = <int32_t[:self.size]> self.columns
        cdef view.array values = <float[:self.size]> self.values
        columns.callback_free_data = values.callback_free_data = free
        self.columns, self.values, self.size, self.capacity = NULL, NULL, 0, 0
        return np.cumsum(self.offsets), np.asarray(columns), np.asarray(values)


cdef int __fastcall sum_cells(
    Builder self,
    Grid grid,
    const int32_t[::1] rows,
    const int32_t[::1] columns,
    float least,
    double[::1] nulls,
    int32_t[::1] large,
) except -1 nogil:
    cdef Py_ssize_t word, place, first, column, found, last = grid.row_starts.shape[0] - 1
    cdef const float *cells
    for word in range(grid.target_types):
        for place in range(grid.word_offsets[word], grid.word_offsets[word + 1]):
            prefetch_row(&grid.cells[grid.row_starts[min(place + 8, last)]], 32)
            cells = &grid.cells[grid.row_starts[place]]
            first = grid.source_offsets[grid.row_pairs[place]]
            nulls[word] += cells[0]
            found = 0
            # Found first and added after, since no branch could predict which cells are large.
            for column in range(grid.source_offsets[grid.row_pairs[place] + 1] - first):
                large[found] = column
                found += cells[1 + column] > least
            for column in range(found):
                self.add(
                    columns[grid.source_tokens[first + large[column]]], cells[1 + large[column]]
                )
        self.end_row(rows[word])
    return 0
