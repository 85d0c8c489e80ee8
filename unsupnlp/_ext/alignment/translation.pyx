"""Fills a grid with t(target | source) / p(target): how much likelier the source makes it.

Dividing by the target word's own probability changes no posterior. The ratio is a sum over levels
(words, then ever shorter prefixes) and one term for what is left over:

    sum of  source.weights[level] * target.weights[level] * counts[level][target's id, source's id]
          + source.weights[LEVELS] * target.weights[LEVELS]

Words that are spelled alike get pseudo-counts at the first level. The target words are taken one at
a time, so that their rows of counts can be spread into dense arrays and read with no search.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, row_width
from unsupnlp._ext.shared.simd cimport prefetch_row, splat, store

import numpy as np


cdef extern from *:
    int __builtin_popcountll(uint64_t bits) nogil

cdef enum:
    LEVELS = 3

cdef struct Word:
    uint64_t key, shift  # for `terms.pyx`
    uint64_t letters[2]
    int32_t ids[LEVELS]
    float letter_count
    float weights[LEVELS + 1]

cdef struct Level:
    const int64_t *offsets
    const int32_t *columns
    const float *values
    float *dense
    Py_ssize_t rows, row

WORD = np.dtype([
    ("key", "u8"),
    ("shift", "u8"),
    ("letters", "u8", 2),
    ("ids", "i4", LEVELS),
    ("letter_count", "f4"),
    ("weights", "f4", LEVELS + 1),
])

# The Dice coefficient of two words' pairs of letters, below which they are not alike at all.
cdef float LEAST_OVERLAP = 0.45


def letter_pairs(list spellings):
    """For each spelling, a set of 128 bits: its pairs of neighbouring letters and ends, hashed."""
    result = np.zeros((len(spellings), 2), np.uint64)
    cdef uint64_t[:, ::1] bits = result
    cdef uint64_t previous, bit
    cdef Py_ssize_t index
    cdef Py_UCS4 letter
    cdef str spelling
    for index, spelling in enumerate(spellings):
        previous = 32
        for letter in spelling + " ":
            bit = (previous * 0x110000 + <uint64_t> letter) * 0x9E3779B97F4A7C15ULL
            bit = (bit ^ bit >> 29) * 0xBF58476D1CE4E5B9ULL >> 57
            bits[index, bit >> 6] |= 1ULL << (bit & 63)
            previous = <uint64_t> letter
    return result


@cython.final
cdef class Filler:
    cdef Grid grid
    cdef const Word *source
    cdef const Word *target
    cdef const float[::1] nulls
    cdef float[::1] by_source
    cdef Level levels[LEVELS]
    cdef float likeness


def fill(Grid grid, tables, widths, source, target, const float[::1] nulls, float likeness):
    """`source` and `target` are the grid's words, as arrays of WORD. At each level, a table has
    `widths[level]` columns, and an id one past its last row or column is of an unseen word."""
    require(source.dtype == target.dtype == WORD and WORD.itemsize == sizeof(Word))
    require(len(source) == grid.source_types and len(target) == nulls.shape[0] == grid.target_types)
    require(len(tables) == len(widths) == LEVELS)
    cdef const unsigned char[::1] source_bytes = source.view(np.uint8)
    cdef const unsigned char[::1] target_bytes = target.view(np.uint8)
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] columns
    cdef const float[::1] values
    cdef float[::1] dense = np.zeros(sum(widths) + LEVELS, np.float32)
    cdef Py_ssize_t level, used = 0
    cdef Filler self = Filler()
    self.grid, self.nulls, self.likeness = grid, nulls, likeness
    self.source, self.target = <const Word *> &source_bytes[0], <const Word *> &target_bytes[0]
    self.by_source = np.empty(grid.source_types, np.float32)
    for level in range(LEVELS):
        offsets, columns, values = tables[level]
        require(offsets[offsets.shape[0] - 1] == columns.shape[0] == values.shape[0])
        self.levels[level] = Level(&offsets[0], NULL, NULL, &dense[used], offsets.shape[0] - 1, -1)
        if columns.shape[0]:
            self.levels[level].columns, self.levels[level].values = &columns[0], &values[0]
        used += widths[level] + 1
    with nogil:
        fill_by_word(self)


cdef inline void spread(Level *level, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t entry
    if row == level.row:
        return
    if 0 <= level.row < level.rows:
        for entry in range(level.offsets[level.row], level.offsets[level.row + 1]):
            level.dense[level.columns[entry]] = 0
    level.row = row
    if row < level.rows:
        for entry in range(level.offsets[row], level.offsets[row + 1]):
            level.dense[level.columns[entry]] = level.values[entry]


cdef inline float ratio(
    const Word *source, const Word *target, const Level *levels, float likeness
) noexcept nogil:
    cdef float total = source.weights[LEVELS] * target.weights[LEVELS], count = 0, overlap
    cdef int level
    cdef float shared = 2 * (
        __builtin_popcountll(source.letters[0] & target.letters[0])
        + __builtin_popcountll(source.letters[1] & target.letters[1])
    )
    if shared > LEAST_OVERLAP * (source.letter_count + target.letter_count):
        overlap = shared / (source.letter_count + target.letter_count)
        overlap = (overlap - LEAST_OVERLAP) / ((<float> 1) - LEAST_OVERLAP)
        count = likeness * overlap * overlap
    for level in range(LEVELS):
        count += levels[level].dense[source.ids[level]]
        total += source.weights[level] * target.weights[level] * count
        count = 0
    return total


cdef int __fastcall fill_by_word(Filler self) except -1 nogil:
    cdef Py_ssize_t word, place, first, stop, length, column, ahead
    cdef Py_ssize_t last = self.grid.row_starts.shape[0] - 1
    cdef const int32_t *tokens
    cdef float *cells
    cdef Word target
    cdef Level levels[LEVELS]
    cdef float likeness = self.likeness
    cdef bint common
    levels = self.levels
    for word in range(self.grid.target_types):
        target = self.target[word]
        for column in range(LEVELS):
            spread(&levels[column], target.ids[column])
        first, stop = self.grid.word_offsets[word], self.grid.word_offsets[word + 1]
        # A word with more cells than there are source words is weighed against each just once.
        common = (stop - first) * self.grid.source_tokens.shape[0] > (
            self.grid.source_types * self.grid.pairs
        )
        if common:
            for column in range(self.grid.source_types):
                self.by_source[column] = ratio(&self.source[column], &target, levels, likeness)
        for place in range(first, stop):
            ahead = min(place + 6, last)
            prefetch_row(&self.grid.cells[self.grid.row_starts[ahead]], 32)
            prefetch_row(
                <const float *> &self.grid.source_tokens[
                    self.grid.source_offsets[self.grid.row_pairs[ahead]]
                ],
                24,
            )
            cells = &self.grid.cells[self.grid.row_starts[place]]
            column = self.grid.source_offsets[self.grid.row_pairs[place]]
            length = self.grid.source_offsets[self.grid.row_pairs[place] + 1] - column
            tokens = &self.grid.source_tokens[column]
            store(cells + row_width(length) - 8, splat(0))
            cells[0] = self.nulls[word]
            if common:
                for column in range(length):
                    cells[1 + column] = self.by_source[tokens[column]]
            else:
                for column in range(length):
                    cells[1 + column] = ratio(
                        &self.source[tokens[column]], &target, levels, likeness
                    )
    return 0
