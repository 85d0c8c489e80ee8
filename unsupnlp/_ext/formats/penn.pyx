"""Finds the trees, leaves and brackets of Penn text, with no recursion.

`formats/penn.py` passes over a header, cleans the trees, and words the errors.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from unsupnlp._ext.formats.scan cimport (
    NEWLINE, RETURN, Text, after_blanks, count_of, has_at, is_blank, line_end, require_lines,
)

import numpy as np


cpdef enum Outcome:
    READ  # all that is whole
    TOO_LARGE
    MISPLACED
    NO_WORD  # a label alone in its brackets, inside a tree


cdef inline Py_ssize_t after_atom(Text text, Py_ssize_t place) noexcept nogil:
    """An atom is a label, a tag or a word."""
    cdef uint8_t byte = text[place]
    while byte > c")" or not (is_blank(byte) or byte in (NEWLINE, RETURN, c"(", c")")):
        place += 1
        byte = text[place]
    return place


cdef inline bint is_remark(Text text, Py_ssize_t place) noexcept nogil:
    return (
        has_at(text, place, "#")
        or has_at(text, place, "*x*")
        or has_at(text, place, ";;")
        or has_at(text, place, "%%")
    )


cdef inline Py_ssize_t after_markup(Text text, Py_ssize_t place) noexcept nogil:
    """SGML runs to the end of its line, or to a tree that directly follows one of its tags."""
    cdef Py_ssize_t start = place
    cdef bint has_tag = False
    while text[place] != NEWLINE:
        if text[place] == c">":
            has_tag = True
            if text[after_blanks(text, place + 1)] == c"(":
                return place + 1
        place += 1
    return place if has_tag else start


@cython.final
cdef class Trees:
    """The whole trees of `text`, whose first line has the number `line`."""

    cdef readonly Outcome outcome
    cdef readonly Py_ssize_t stop, stop_line  # where the first tree that was not read starts
    cdef readonly Py_ssize_t start, end, line  # of the token at which the outcome was met
    cdef readonly Py_ssize_t depth

    cdef Text text
    cdef Py_ssize_t most_nodes, trees, leaf_count, bracket_count
    cdef bint is_in_leaf  # whose word stood on a line after its tag, so that only `)` can follow
    cdef int32_t[:, ::1] leaves, brackets, open_nodes
    cdef int64_t[:, ::1] records

    def __init__(self, Text text, Py_ssize_t line, Py_ssize_t most_levels, Py_ssize_t most_nodes):
        require_lines(text)
        self.text, self.line, self.most_nodes = text, line, most_nodes
        cdef Py_ssize_t most = count_of(text, c"(") + 1
        self.leaves = np.empty((most, 4), np.int32)
        self.brackets = np.empty((most, 4), np.int32)
        self.records = np.empty((most, 3), np.int64)
        self.records[0, :] = 0
        self.open_nodes = np.empty((most_levels, 3), np.int32)
        with nogil:
            self.outcome = self.read_lines()

    def results(self):
        """Four arrays, of what has been read.

        For each leaf, the start and end of its tag, and those of its word. For each bracket, after
        those inside it, the start and end of its label, and its first and past its last leaf among
        all. Where each tree's leaves and brackets start, with one more column for the end. And each
        tree's first line.
        """
        records = np.asarray(self.records)[:self.trees + 1]
        leaves, brackets = records[self.trees, :2]
        return (
            np.asarray(self.leaves)[:leaves],
            np.asarray(self.brackets)[:brackets],
            records[:, :2].T.copy(),
            records[:self.trees, 2].copy(),
        )

    cdef Outcome read_lines(self) noexcept nogil:
        cdef Py_ssize_t place = 0
        cdef Outcome outcome
        while place < self.text.shape[0]:
            place = after_blanks(self.text, place)
            if not self.depth and is_remark(self.text, place):
                place = line_end(self.text, place)
            while self.text[place] != NEWLINE:
                if is_blank(self.text[place]) or self.text[place] == RETURN:
                    place += 1
                    continue
                if not self.depth and self.text[place] == c"<":
                    self.end = after_markup(self.text, place)
                    if self.end > place:
                        place = self.end
                        continue
                outcome = self.read_token(place)
                if outcome != READ:
                    return outcome
                place = self.end
            place += 1
            self.line += 1
        if not self.depth:
            self.stop, self.stop_line = place, self.line
        return READ

    cdef inline Outcome read_token(self, Py_ssize_t place) noexcept nogil:
        cdef Outcome outcome
        cdef Py_ssize_t earlier = self.records[self.trees, 0] + self.records[self.trees, 1]
        if not self.depth:
            self.stop, self.stop_line = place, self.line
        self.start, self.end = place, place + 1
        if self.text[place] == c"(":
            outcome = self.read_opening()
        elif self.text[place] == c")":
            outcome = self.read_closing()
        else:
            outcome = self.read_atom()
        if outcome != READ:
            return outcome
        if self.leaf_count + self.bracket_count - earlier > self.most_nodes:
            return TOO_LARGE
        if not self.depth:
            self.records[self.trees, 2] = self.stop_line
            self.trees += 1
            self.records[self.trees, 0] = self.leaf_count
            self.records[self.trees, 1] = self.bracket_count
        return READ

    cdef inline Outcome read_opening(self) noexcept nogil:
        """A whole `(TAG word)` leaf, or else a bracket with its label if that is on this line."""
        if self.is_in_leaf:
            self.start = self.leaves[self.leaf_count - 1, 2]
            self.end = self.leaves[self.leaf_count - 1, 3]
            return MISPLACED
        cdef Py_ssize_t label = after_blanks(self.text, self.end)
        cdef Py_ssize_t label_end = after_atom(self.text, label)
        cdef Py_ssize_t word = after_blanks(self.text, label_end)
        cdef Py_ssize_t word_end = after_atom(self.text, word)
        cdef Py_ssize_t closing = after_blanks(self.text, word_end)
        if word < word_end and self.text[closing] == c")":
            self.add_leaf(label, label_end, word, word_end)
            self.end = closing + 1
            return READ
        if self.depth == self.open_nodes.shape[0]:
            return TOO_LARGE
        self.open_nodes[self.depth, 0] = label
        self.open_nodes[self.depth, 1] = self.end = label_end
        self.open_nodes[self.depth, 2] = self.leaf_count
        self.depth += 1
        return READ

    cdef inline Outcome read_closing(self) noexcept nogil:
        cdef Py_ssize_t column
        if not self.depth:
            return MISPLACED
        self.depth -= 1
        if not self.is_in_leaf and self.open_nodes[self.depth, 2] < self.leaf_count:
            for column in range(3):
                self.brackets[self.bracket_count, column] = self.open_nodes[self.depth, column]
            self.brackets[self.bracket_count, 3] = self.leaf_count
            self.bracket_count += 1
        elif self.depth and not self.is_in_leaf:
            if self.open_nodes[self.depth, 0] < self.open_nodes[self.depth, 1]:
                self.start = self.open_nodes[self.depth, 0]
                self.end = self.open_nodes[self.depth, 1]
                return NO_WORD
        self.is_in_leaf = False
        return READ

    cdef inline Outcome read_atom(self) noexcept nogil:
        """A label or a word that is on a line after its bracket."""
        cdef Py_ssize_t top = self.depth - 1
        self.end = after_atom(self.text, self.start)
        if not self.depth or self.open_nodes[top, 2] < self.leaf_count:
            return MISPLACED
        if self.open_nodes[top, 0] < self.open_nodes[top, 1]:
            self.add_leaf(self.open_nodes[top, 0], self.open_nodes[top, 1], self.start, self.end)
            self.is_in_leaf = True
        else:
            self.open_nodes[top, 0], self.open_nodes[top, 1] = self.start, self.end
        return READ

    cdef inline void add_leaf(
        self, Py_ssize_t tag, Py_ssize_t tag_end, Py_ssize_t word, Py_ssize_t word_end
    ) noexcept nogil:
        self.leaves[self.leaf_count, 0], self.leaves[self.leaf_count, 1] = tag, tag_end
        self.leaves[self.leaf_count, 2], self.leaves[self.leaf_count, 3] = word, word_end
        self.leaf_count += 1
