"""Turns bracketed trees into the nodes of binary ones, as `grammar/rules.py` describes."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.checks cimport require

import numpy as np


cpdef enum:  # the kinds of symbol, in the order in which a grammar numbers them
    TAG, PHRASE, INTERMEDIATE, KINDS

cpdef enum:
    ROOT_SYMBOL = -1

cdef enum:
    NO_LABEL = 0
    NO_CHILD = -1


cdef struct Loose:  # what is not yet in a phrase
    int32_t start, node
    Py_ssize_t first_unary, unaries  # the brackets that have nothing else in them


def binarised(
    const int64_t[::1] offsets,
    const int32_t[::1] words,
    const int32_t[::1] tags,
    const int64_t[::1] bracket_offsets,
    const int32_t[::1] labels,
    const int32_t[:, ::1] spans,
):
    """Each tree must have words, and nested brackets, with each after those inside it.

    Tags and labels are numbered together, with 0 for the empty one. Return three arrays:

    - A row for each node: `KINDS * label + kind`, its two children, and its word or else 0.
    - Where each tree's nodes end.
    - A row for each chain of unary rules that passes through other labels: its node, and the range
      of the brackets that have those.
    """
    cdef Py_ssize_t tree, trees = offsets.shape[0] - 1, word, bracket
    require(words.shape[0] == tags.shape[0] == offsets[trees])
    require(bracket_offsets.shape[0] == trees + 1 and spans.shape[1] == 2)
    require(labels.shape[0] == spans.shape[0] == bracket_offsets[trees])
    cdef Nodes nodes = Nodes(words.shape[0], labels)
    cdef int64_t[::1] ends = np.empty(trees, np.int64)
    with nogil:
        for tree in range(trees):
            nodes.begin_tree()
            for word in range(offsets[tree], offsets[tree + 1]):
                nodes.add(KINDS * tags[word] + TAG, NO_CHILD, NO_CHILD, words[word])
            for bracket in range(bracket_offsets[tree], bracket_offsets[tree + 1]):
                nodes.shift_up_to(spans[bracket, 1])
                nodes.close(bracket, spans[bracket, 0])
            nodes.shift_up_to(offsets[tree + 1] - offsets[tree])
            nodes.join(0, NO_LABEL)
            nodes.add(ROOT_SYMBOL, NO_CHILD, nodes.stack[0].node, 0)
            ends[tree] = nodes.count
    rows, chains = np.asarray(nodes.rows), np.asarray(nodes.chains)
    return rows[:nodes.count], np.asarray(ends), chains[:nodes.chain_count]


@cython.final
cdef class Nodes:
    cdef const int32_t[::1] labels
    cdef int32_t[:, ::1] rows
    cdef int64_t[:, ::1] chains
    cdef Loose[::1] stack
    cdef Py_ssize_t count, chain_count, depth, tree_start, next_word

    def __init__(self, Py_ssize_t words, const int32_t[::1] labels):
        self.labels = labels
        self.rows = np.empty((2 * words + labels.shape[0], 4), np.int32)
        self.chains = np.empty((labels.shape[0], 3), np.int64)
        self.stack = np.empty(words, np.dtype("i4, i4, n, n"))

    cdef void begin_tree(self) noexcept nogil:
        self.tree_start, self.depth, self.next_word = self.count, 0, 0

    cdef int32_t add(self, int symbol, int left, int right, int word) noexcept nogil:
        """Return the new node's place in its tree."""
        self.rows[self.count, 0], self.rows[self.count, 1] = symbol, left
        self.rows[self.count, 2], self.rows[self.count, 3] = right, word
        self.count += 1
        return self.count - 1 - self.tree_start

    cdef void shift_up_to(self, Py_ssize_t end) noexcept nogil:
        while self.next_word < end:
            self.stack[self.depth] = Loose(self.next_word, self.next_word, 0, 0)
            self.depth += 1
            self.next_word += 1

    cdef void close(self, Py_ssize_t bracket, int start) noexcept nogil:
        cdef Py_ssize_t first = self.depth - 1
        while self.stack[first].start > start:
            first -= 1
        if first < self.depth - 1 or self.labels[bracket] == NO_LABEL:
            self.join(first, self.labels[bracket])
            return
        if not self.stack[first].unaries:
            self.stack[first].first_unary = bracket
        self.stack[first].unaries += 1

    cdef void join(self, Py_ssize_t first, int label) noexcept nogil:
        """Make one node of all that is loose from `first` on, from the left."""
        cdef Py_ssize_t child
        cdef int kind, right, left = self.topped(self.stack[first])
        for child in range(first + 1, self.depth):
            right = self.topped(self.stack[child])
            kind = PHRASE if child == self.depth - 1 and label != NO_LABEL else INTERMEDIATE
            left = self.add(KINDS * label + kind, left, right, 0)
        self.stack[first] = Loose(self.stack[first].start, left, 0, 0)
        self.depth = first + 1

    cdef int32_t topped(self, Loose loose) noexcept nogil:
        """Its node, or a new one above that for its chain of unary rules."""
        if not loose.unaries:
            return loose.node
        cdef Py_ssize_t top = loose.first_unary + loose.unaries - 1
        if loose.unaries > 1:
            self.chains[self.chain_count, 0] = self.count
            self.chains[self.chain_count, 1] = loose.first_unary
            self.chains[self.chain_count, 2] = top
            self.chain_count += 1
        return self.add(KINDS * self.labels[top] + PHRASE, NO_CHILD, loose.node, 0)
