"""Finds the sentences, rows and fields of CoNLL text. `formats/conll.py` words the errors."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.formats.scan cimport (
    NEWLINE, SPACE, TAB, Text, after_blanks, count_of, has_at, is_blank, line_end, require_lines,
    split_at_blanks, split_at_tabs,
)
from unsupnlp._ext.shared.checks cimport require

import numpy as np


cpdef enum Outcome:
    READ  # all that is whole
    NEW_LAYOUT  # a line declares the columns, or is the first row of a file that declares none
    BAD_ROW
    BAD_ID
    TOO_LONG


cdef inline Py_ssize_t after_digits(Text text, Py_ssize_t place) noexcept nogil:
    while c"0" <= text[place] <= c"9":
        place += 1
    return place


cdef inline bint is_number(
    Text text, Py_ssize_t start, Py_ssize_t end, Py_ssize_t number
) noexcept nogil:
    while number and end > start and text[end - 1] == c"0" + number % 10:
        number //= 10
        end -= 1
    return not number and end == start


cdef inline bint is_range_or_empty_node(Text text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t middle = after_digits(text, start)
    if not start < middle < end - 1 or (text[middle] != c"-" and text[middle] != c"."):
        return False
    return after_digits(text, middle + 1) == end


cdef inline bint may_declare_columns(Text text, Py_ssize_t place) noexcept nogil:
    place += 1
    while text[place] <= SPACE and text[place] != NEWLINE:
        place += 1
    return has_at(text, place, "global.columns")


@cython.final
cdef class Rows:
    """The whole sentences of `text` from `start` on, up to the first line that needs Python.

    `layout` has the `width` of a row, its `id_column` or -1, its `separator`, whether the format
    `is_numbered`, and whether it `is_ragged`, so that the last column takes the rest of a row.
    Lines before `known_until` have been seen to declare no other layout.
    """

    cdef readonly Outcome outcome
    cdef readonly Py_ssize_t stop, stop_line  # where the first sentence that was not read starts
    cdef readonly Py_ssize_t start, end, line  # of the line at which the outcome was met
    cdef readonly Py_ssize_t expected_id

    cdef Text text
    cdef Py_ssize_t width, id_column, known_until
    cdef bint is_numbered, has_tabs, is_ragged
    cdef Py_ssize_t sentences, rows, others
    cdef int32_t[::1] bounds
    cdef int32_t[:, ::1] cells, other_lines
    cdef int64_t[:, ::1] records

    def __init__(self, Text text, layout, Py_ssize_t known_until):
        require_lines(text)
        self.text, self.known_until = text, known_until
        self.width, self.id_column = layout.width, layout.id_column
        self.is_numbered, self.has_tabs = layout.is_numbered, layout.separator == "\t"
        self.is_ragged = layout.is_ragged
        require(-1 <= self.id_column < self.width)
        cdef Py_ssize_t lines = count_of(text, NEWLINE) + 1, gaps = count_of(text, TAB)
        if not self.has_tabs:
            gaps += count_of(text, SPACE)
        cdef Py_ssize_t rows = min(lines, (lines + gaps) // max(1, self.width) + 1)
        self.bounds = np.empty(2 * gaps + 4, np.int32)
        self.cells = np.empty((rows, 2 * self.width), np.int32)
        self.other_lines = np.empty((lines, 3), np.int32)
        self.records = np.empty((lines, 3), np.int64)
        self.records[0, :] = 0

    def read(self, Py_ssize_t start, Py_ssize_t line, Py_ssize_t most_lines, bint is_last):
        """`line` is the number of the line at `start`. A sentence may have `most_lines` lines."""
        require(start >= 0)
        with nogil:
            self.outcome = self.read_lines(start, line, most_lines, is_last)

    def results(self):
        """Four arrays, of what has been read.

        By word and column, a start and an end. For each other line, its start, its end, and the
        words of its sentence before it. Where each sentence's words and other lines start among
        those, with one more row for the end. And each sentence's first line.
        """
        records = np.asarray(self.records)[:self.sentences + 1]
        rows, others = records[self.sentences, :2]
        cells = np.asarray(self.cells)[:rows].reshape(rows, self.width, 2)
        other_lines = np.array(self.other_lines[:others])
        return cells, other_lines, records[:, :2].T.copy(), records[:self.sentences, 2].copy()

    cdef Outcome read_lines(
        self, Py_ssize_t start, Py_ssize_t line, Py_ssize_t most_lines, bint is_last
    ) noexcept nogil:
        cdef Py_ssize_t newline
        cdef Outcome outcome
        self.stop, self.stop_line, self.line = start, line, line
        while start < self.text.shape[0]:
            self.start = after_blanks(self.text, start)
            self.end = newline = line_end(self.text, self.start)
            while self.end > self.start and is_blank(self.text[self.end - 1]):
                self.end -= 1
            start = newline + 1
            if self.start == self.end:
                self.end_sentence(start, self.line + 1)
            elif self.line - self.stop_line >= most_lines:
                return TOO_LONG
            else:
                outcome = self.read_line()
                if outcome != READ:
                    return outcome
            self.line += 1
        if is_last:
            self.end_sentence(start, self.line)
        return READ

    cdef inline void end_sentence(self, Py_ssize_t next_start, Py_ssize_t next_line) noexcept nogil:
        if self.line > self.stop_line:
            self.records[self.sentences, 2] = self.stop_line
            self.sentences += 1
            self.records[self.sentences, 0] = self.rows
            self.records[self.sentences, 1] = self.others
        self.stop, self.stop_line = next_start, next_line

    cdef inline Outcome read_line(self) noexcept nogil:
        cdef Py_ssize_t index, first, last, count
        cdef Py_ssize_t words = self.rows - self.records[self.sentences, 0]
        cdef bint has_empty_field = False
        if self.is_comment():
            if self.is_numbered and not words and self.start >= self.known_until:
                if may_declare_columns(self.text, self.start):
                    return NEW_LAYOUT
            return self.add_other_line(words)
        if not self.width:
            return NEW_LAYOUT
        count = self.split()
        if self.is_ragged and count > 2 * self.width:
            count = 2 * self.width
            self.bounds[count - 1] = self.end
        if count != 2 * self.width:
            return BAD_ROW
        for index in range(0, count, 2):
            has_empty_field |= self.bounds[index] == self.bounds[index + 1]
            self.cells[self.rows, index] = self.bounds[index]
            self.cells[self.rows, index + 1] = self.bounds[index + 1]
        if has_empty_field:
            return BAD_ROW
        if self.id_column >= 0:
            first, last = self.bounds[2 * self.id_column], self.bounds[2 * self.id_column + 1]
            if not is_number(self.text, first, last, words + 1):
                if is_range_or_empty_node(self.text, first, last):
                    return self.add_other_line(words)
                self.expected_id = words + 1
                return BAD_ID
        self.rows += 1
        return READ

    cdef inline Py_ssize_t split(self) noexcept nogil:
        if self.has_tabs:
            return split_at_tabs(self.text, self.start, self.end, self.bounds)
        return split_at_blanks(self.text, self.start, self.end, self.bounds, 0)

    cdef inline bint is_comment(self) noexcept nogil:
        if not self.is_numbered:
            return has_at(self.text, self.start, "-DOCSTART-")
        if self.text[self.start] != c"#":
            return False
        if self.id_column == 0:
            return True
        if self.end > self.start + 1 and self.text[self.start + 1] == SPACE:
            return True
        return self.split() != 2 * self.width  # where FORM comes first, "#" may be a word

    cdef inline Outcome add_other_line(self, Py_ssize_t words) noexcept nogil:
        self.other_lines[self.others, 0] = self.start
        self.other_lines[self.others, 1] = self.end
        self.other_lines[self.others, 2] = words
        self.others += 1
        return READ
