"""The cells of a shard of sentence pairs in one direction, and what joins the two directions.

In each direction, the words of one sentence are *made* from those of the other, the *given* one.
A pair has a row for each made word. Column 0 is the null word, columns 1 to I are the given words,
and zeros follow, at least one, up to a multiple of eight. `translation.pyx` fills the cells with
translation weights, and a model's kernel turns those into posteriors where they stand.
"""

from unsupnlp._ext.shared.common cimport aligned_table, require

import numpy as np


cdef class Grid:
    """Each side is (words, tokens, offsets), with tokens that index its words and none empty."""

    def __init__(self, given, made):
        self.given_tokens, self.given_offsets = given.tokens, given.offsets
        self.made_tokens, self.made_offsets = made.tokens, made.offsets
        self.given_types, self.made_types = len(given.words), len(made.words)
        self.pairs = self.given_offsets.shape[0] - 1
        require(0 < self.pairs == self.made_offsets.shape[0] - 1)
        require(self.given_offsets[self.pairs] == self.given_tokens.shape[0])
        require(self.made_offsets[self.pairs] == self.made_tokens.shape[0])
        self.starts = np.zeros(self.pairs + 1, np.int64)
        self.word_offsets = np.zeros(self.made_types + 2, np.int64)
        self.row_starts = np.empty(self.made_tokens.shape[0], np.int64)
        self.row_pairs = np.empty(self.made_tokens.shape[0], np.int32)
        with nogil:
            lay_out(self)
        self.cells = aligned_table(1, self.starts[self.pairs])[0]

    def matrix(self, Py_ssize_t index):
        """One pair's cells, by made word and by null or given word."""
        cdef Pair pair
        require(0 <= index < self.pairs)
        find_pair(self, index, &pair)
        cells = np.asarray(self.cells)[self.starts[index]:self.starts[index + 1]]
        return cells.reshape(pair.made, pair.width)[:, :pair.given + 1]

    def best_columns(self):
        """For each made token, the column of its largest cell."""
        result = np.empty(self.made_tokens.shape[0], np.int32)
        cdef int32_t[::1] best = result
        cdef Py_ssize_t index, row
        cdef Pair pair
        with nogil:
            for index in range(self.pairs):
                find_pair(self, index, &pair)
                for row in range(pair.made):
                    best[self.made_offsets[index] + row] = best_column(&pair, row)
        return result

    def mark_first_meetings(self):
        """Put 1 where two words first meet in a pair, null too, and 0 in every other cell."""
        cdef int32_t[::1] given_seen = np.full(self.given_types, -1, np.int32)
        cdef int32_t[::1] made_seen = np.full(self.made_types, -1, np.int32)
        cdef Py_ssize_t index, row, column
        cdef Pair pair
        with nogil:
            self.cells[:] = 0
            for index in range(self.pairs):
                find_pair(self, index, &pair)
                pair.cells[0] = 1
                for column in range(pair.given):
                    pair.cells[1 + column] = given_seen[pair.given_words[column]] != index
                    given_seen[pair.given_words[column]] = index
                for row in range(pair.made):
                    if made_seen[pair.made_words[row]] != index:
                        for column in range(pair.given + 1):
                            pair.cells[row * pair.width + column] = pair.cells[column]
                    made_seen[pair.made_words[row]] = index


cdef int lay_out(Grid grid) except -1 nogil:
    cdef Py_ssize_t index, token, given, made, place
    for token in range(grid.made_tokens.shape[0]):
        grid.word_offsets[grid.made_tokens[token] + 2] += 1
    for index in range(grid.made_types):
        grid.word_offsets[index + 2] += grid.word_offsets[index + 1]
    for index in range(grid.pairs):
        given = grid.given_offsets[index + 1] - grid.given_offsets[index]
        made = grid.made_offsets[index + 1] - grid.made_offsets[index]
        grid.longest_given = max(grid.longest_given, given)
        grid.longest_made = max(grid.longest_made, made)
        grid.starts[index + 1] = grid.starts[index]
        for token in range(grid.made_offsets[index], grid.made_offsets[index + 1]):
            place = grid.word_offsets[grid.made_tokens[token] + 1]
            grid.word_offsets[grid.made_tokens[token] + 1] += 1
            grid.row_starts[place], grid.row_pairs[place] = grid.starts[index + 1], index
            grid.starts[index + 1] += row_width(given)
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
            for target in range(one.made):
                here, there = one.cells + target * one.width + 1, other.cells + target + 1
                for source in range(one.given):
                    here[source] = there[source * other.width] = (
                        here[source] * there[source * other.width]
                    )
