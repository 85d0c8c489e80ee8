"""Trees and packed sets of parses, with no subcategories: what `inside_outside.pyx` weighs.

An item is a symbol over a span, and comes after all items below it. Its edges are the ways to make
it, each (rule, left item, right item). A tag's item has none, and has a word. Each item of the
root symbol ends one sentence, so a treebank is a forest in which no item has two edges.
Edges may have `weights`, which say what a classifier thinks of them.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from unsupnlp._ext.shared.common cimport require

import numpy as np


cdef class Forest:
    def __init__(self, symbols, words, edge_offsets, edges, weights=None):
        self.symbols, self.words = symbols, words
        self.edge_offsets, self.edges, self.weights = edge_offsets, edges, weights
        require(weights is None or len(weights) == len(edges))
        require(0 < len(symbols) == len(words) == len(edge_offsets) - 1)
        require(edges.shape == (edge_offsets[len(symbols)], 3))
        require(symbols[len(symbols) - 1] == ROOT)

    def __reduce__(self):
        parts = [self.symbols, self.words, self.edge_offsets, self.edges]
        if self.weights is not None:
            parts.append(self.weights)
        return Forest, tuple(map(np.asarray, parts))

    def unweighted(self):
        return Forest(self.symbols, self.words, self.edge_offsets, np.asarray(self.edges))

    def pruned(self, const float[::1] posteriors, float threshold):
        """The parses whose every edge passes `threshold`, or None if the last sentence has none."""
        cdef Py_ssize_t items = self.symbols.shape[0]
        require(posteriors.shape[0] == self.edges.shape[0])
        cdef uint8_t[::1] kept = np.zeros(self.edges.shape[0], np.uint8)
        cdef int32_t[::1] numbers = np.zeros(items + 1, np.int32)
        columns, edges = np.empty((3, items + 1), np.int32), np.empty((len(kept), 3), np.int32)
        cdef int32_t[:, ::1] column_view = columns, edge_view = edges
        with nogil:
            items = 0
            if mark_usable(self, posteriors, threshold, kept, numbers):
                items = copy_marked(self, kept, numbers, column_view, edge_view)
        if not items:
            return None
        offsets = columns[2, :items + 1]
        weights = None if self.weights is None else np.asarray(self.weights)[np.asarray(kept) > 0]
        return Forest(
            columns[0, :items], columns[1, :items], offsets, edges[:offsets[items]], weights
        )

    def best_edges(self, const float[::1] scores):
        """Each item's edge in its parse that has the highest sum of `scores`."""
        require(scores.shape[0] == self.edges.shape[0])
        result = np.full(self.symbols.shape[0], NOTHING, np.int32)
        cdef int32_t[::1] choices = result
        cdef double[::1] best = np.zeros(self.symbols.shape[0] + 1)  # from item -1
        cdef Py_ssize_t item, edge
        cdef double score
        with nogil:
            for item in range(self.symbols.shape[0]):
                if self.words[item] == NOTHING:
                    best[item + 1] = -INFINITY
                for edge in range(self.edge_offsets[item], self.edge_offsets[item + 1]):
                    score = best[self.edges[edge, LEFT] + 1] + best[self.edges[edge, RIGHT] + 1]
                    if score + scores[edge] > best[item + 1]:
                        best[item + 1], choices[item] = score + scores[edge], edge
        return result

    def tree_spans(self):
        """For a treebank, whose trees start with their words: each item's start and end."""
        result = np.empty((self.symbols.shape[0], 2), np.int32)
        cdef int32_t[:, ::1] spans = result
        cdef Py_ssize_t item, left, right, words = 0
        with nogil:
            for item in range(self.symbols.shape[0]):
                if self.words[item] != NOTHING:
                    spans[item, 0], spans[item, 1] = words, words + 1
                    words += 1
                    continue
                left = self.edges[self.edge_offsets[item], LEFT]
                right = self.edges[self.edge_offsets[item], RIGHT]
                spans[item, 0] = spans[right if left == NOTHING else left, 0]
                spans[item, 1] = spans[right, 1]
                if self.symbols[item] == ROOT:
                    words = 0
        return result

    def derivation(self, const int32_t[::1] choices, Py_ssize_t root=NOTHING):
        """The chosen parse, as rows of (symbol, rule or -1, start, end), children first.

        It is that of the item `root`, or by default the last.
        """
        require(choices.shape[0] == self.symbols.shape[0])
        rows = []
        list_rows(self, &choices[0], self.symbols.shape[0] - 1 if root < 0 else root, 0, rows)
        return rows


cdef int list_rows(Forest self, const int32_t *choices, int item, int start, list rows) except -1:
    """Add the rows of an item's parse, and return its end. It recurses at most twice a word."""
    cdef int edge = choices[item], end = start
    if edge == NOTHING:
        rows.append((self.symbols[item], -1, start, start + 1))
        return start + 1
    if self.edges[edge, LEFT] != NOTHING:
        end = list_rows(self, choices, self.edges[edge, LEFT], start, rows)
    end = list_rows(self, choices, self.edges[edge, RIGHT], end, rows)
    if self.edges[edge, RULE] != SAME:
        rows.append((self.symbols[item], self.edges[edge, RULE], start, end))
    return end


cdef enum:
    DERIVABLE = 1  # some kept edge builds the item from words
    USED = 2  # and it is part of a whole parse


cdef int mark_usable(
    Forest self,
    const float[::1] posteriors,
    float threshold,
    uint8_t[::1] kept,
    int32_t[::1] status,
) except -1 nogil:
    """Mark the items, from item -1, and the edges of whole parses; say whether there are any."""
    cdef Py_ssize_t item, edge, items = self.symbols.shape[0]
    status[0] = DERIVABLE
    for item in range(items):
        status[item + 1] = self.words[item] != NOTHING
        for edge in range(self.edge_offsets[item], self.edge_offsets[item + 1]):
            kept[edge] = (posteriors[edge] > threshold) & status[self.edges[edge, LEFT] + 1]
            kept[edge] &= status[self.edges[edge, RIGHT] + 1]
            status[item + 1] |= kept[edge]
    for item in range(items - 1, -1, -1):
        if self.symbols[item] == ROOT:
            status[item + 1] *= USED
        if status[item + 1] == USED:
            for edge in range(self.edge_offsets[item], self.edge_offsets[item + 1]):
                if kept[edge]:
                    status[self.edges[edge, LEFT] + 1] = status[self.edges[edge, RIGHT] + 1] = USED
        else:
            for edge in range(self.edge_offsets[item], self.edge_offsets[item + 1]):
                kept[edge] = False
    return status[items]


cdef Py_ssize_t copy_marked(
    Forest self,
    uint8_t[::1] kept,
    int32_t[::1] status,
    int32_t[:, ::1] items,
    int32_t[:, ::1] edges,
) except -1 nogil:
    """Copy the used items and kept edges. Each status becomes its item's new number."""
    cdef Py_ssize_t item, edge, count = 0, edge_count = 0
    status[0], items[2, 0] = NOTHING, 0
    for item in range(self.symbols.shape[0]):
        if status[item + 1] != USED:
            continue
        for edge in range(self.edge_offsets[item], self.edge_offsets[item + 1]):
            if kept[edge]:
                edges[edge_count, RULE] = self.edges[edge, RULE]
                edges[edge_count, LEFT] = status[self.edges[edge, LEFT] + 1]
                edges[edge_count, RIGHT] = status[self.edges[edge, RIGHT] + 1]
                edge_count += 1
        items[0, count], items[1, count] = self.symbols[item], self.words[item]
        status[item + 1], items[2, count + 1] = count, edge_count
        count += 1
    return count
