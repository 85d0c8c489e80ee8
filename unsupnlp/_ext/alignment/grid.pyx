"""The cells of a shard of sentence pairs in one direction, and what joins the two directions.

In each direction, the words of the target sentence are generated from those of the source.
A pair has a row for each target word. Column 0 is null, columns 1 to I are the source words,
and zeros follow, at least one, up to a multiple of eight. `translation.pyx` fills the cells with
translation weights, and a model's kernel turns those into posteriors where they stand.
"""

from unsupnlp._ext.shared.common cimport aligned_table, require

import numpy as np


cdef class Grid:
    """Each side is (words, tokens, offsets), with tokens that index its words and none empty."""

    def __init__(self, source, target):
        self.source_tokens, self.source_offsets = source.tokens, source.offsets
        self.target_tokens, self.target_offsets = target.tokens, target.offsets
        self.source_types, self.target_types = len(source.words), len(target.words)
        self.pairs = self.source_offsets.shape[0] - 1
        require(0 < self.pairs == self.target_offsets.shape[0] - 1)
        require(self.source_offsets[self.pairs] == self.source_tokens.shape[0])
        require(self.target_offsets[self.pairs] == self.target_tokens.shape[0])
        self.starts = np.zeros(self.pairs + 1, np.int64)
        self.word_offsets = np.zeros(self.target_types + 2, np.int64)
        self.row_starts = np.empty(self.target_tokens.shape[0], np.int64)
        self.row_pairs = np.empty(self.target_tokens.shape[0], np.int32)
        with nogil:
            lay_out(self)
        self.cells = aligned_table(1, self.starts[self.pairs])[0]

    def matrix(self, Py_ssize_t index):
        """One pair's cells, by target word and by null or source word."""
        cdef Pair pair
        require(0 <= index < self.pairs)
        find_pair(self, index, &pair)
        cells = np.asarray(self.cells)[self.starts[index]:self.starts[index + 1]]
        return cells.reshape(pair.target_length, pair.width)[:, :pair.source_length + 1]

    def best_columns(self):
        """For each target token, the column of its largest cell."""
        result = np.empty(self.target_tokens.shape[0], np.int32)
        cdef int32_t[::1] best = result
        cdef Py_ssize_t index, row
        cdef Pair pair
        with nogil:
            for index in range(self.pairs):
                find_pair(self, index, &pair)
                for row in range(pair.target_length):
                    best[self.target_offsets[index] + row] = best_column(&pair, row)
        return result

    def mark_first_meetings(self):
        """Put 1 where two words first meet in a pair, null too, and 0 in every other cell."""
        cdef int32_t[::1] source_seen = np.full(self.source_types, -1, np.int32)
        cdef int32_t[::1] target_seen = np.full(self.target_types, -1, np.int32)
        cdef Py_ssize_t index, row, column
        cdef Pair pair
        with nogil:
            self.cells[:] = 0
            for index in range(self.pairs):
                find_pair(self, index, &pair)
                pair.cells[0] = 1
                for column in range(pair.source_length):
                    pair.cells[1 + column] = source_seen[pair.source_words[column]] != index
                    source_seen[pair.source_words[column]] = index
                for row in range(pair.target_length):
                    if target_seen[pair.target_words[row]] != index:
                        for column in range(pair.source_length + 1):
                            pair.cells[row * pair.width + column] = pair.cells[column]
                    target_seen[pair.target_words[row]] = index


cdef int lay_out(Grid grid) except -1 nogil:
    cdef Py_ssize_t index, token, source, target, place
    for token in range(grid.target_tokens.shape[0]):
        grid.word_offsets[grid.target_tokens[token] + 2] += 1
    for index in range(grid.target_types):
        grid.word_offsets[index + 2] += grid.word_offsets[index + 1]
    for index in range(grid.pairs):
        source = grid.source_offsets[index + 1] - grid.source_offsets[index]
        target = grid.target_offsets[index + 1] - grid.target_offsets[index]
        grid.longest_source = max(grid.longest_source, source)
        grid.longest_target = max(grid.longest_target, target)
        grid.starts[index + 1] = grid.starts[index]
        for token in range(grid.target_offsets[index], grid.target_offsets[index + 1]):
            place = grid.word_offsets[grid.target_tokens[token] + 1]
            grid.word_offsets[grid.target_tokens[token] + 1] += 1
            grid.row_starts[place], grid.row_pairs[place] = grid.starts[index + 1], index
            grid.starts[index + 1] += row_width(source)
    return 0


def agree(Grid forward, Grid reverse):
    """Give each link the product of its two posteriors (Liang et al. 2006)."""
    require_opposite(forward, reverse)
    cdef Py_ssize_t index, target, source
    cdef Pair one, other
    cdef float *here
    cdef float *there
    with nogil:
        for index in range(forward.pairs):
            find_pair(forward, index, &one)
            find_pair(reverse, index, &other)
            for target in range(one.target_length):
                here, there = one.cells + target * one.width + 1, other.cells + target + 1
                for source in range(one.source_length):
                    here[source] = there[source * other.width] = (
                        here[source] * there[source * other.width]
                    )
