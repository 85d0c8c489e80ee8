"""The parses that a classifier of spans finds likely and the rules allow, as a weighted forest.

To the classifier, a span's bottom symbol, the symbol of any unary rule above that, and the place
where its children meet are independent. So an edge's posterior is a product.
"""

cimport cython
from libc.math cimport expf, logf
from libc.stdint cimport int32_t

from unsupnlp._ext.grammar.chart cimport PlainGrammar, span_of
from unsupnlp._ext.grammar.forest cimport NOTHING, ROOT, SAME, Forest
from unsupnlp._ext.grammar.spans cimport SpanChart, log_split
from unsupnlp._ext.shared.common cimport require

import numpy as np


cdef struct Exponents:
    float split, label, tag


def candidate_forest(
    PlainGrammar grammar,
    SpanChart chart,
    const int32_t[:, ::1] spans,
    const float[:, ::1] bottoms,
    const float[:, ::1] tops,
    float threshold,
    exponents,
    Py_ssize_t most_edges,
):
    """The edges whose posteriors reach `threshold`, or None if they make no parse or too many.

    `spans` are the chart's likely ones. By span and symbol, `bottoms` has the probability of a tag
    or of a binary rule's parent, and `tops` that of a unary rule's parent, with none as symbol 0.
    An edge weighs its own split, label and tag, each to the power of one of the `exponents`.
    """
    require(spans.shape[0] == bottoms.shape[0] == tops.shape[0])
    require(bottoms.shape[1] == grammar.symbols and tops.shape[1] == grammar.first_intermediate)
    cdef Builder self = Builder()
    self.grammar, self.chart, self.threshold = grammar, chart, threshold
    self.spans, self.bottoms, self.tops = spans, bottoms, tops
    self.exponents.split, self.exponents.label, self.exponents.tag = exponents
    cdef Py_ssize_t capacity = min(most_edges, 1024 * chart.length)
    while not self.gather(capacity):
        if capacity == most_edges:
            return None
        capacity = min(most_edges, 4 * capacity)
    return self.forest()


@cython.final
cdef class Builder:
    """Lists items from the bottom up, each with its edges, and only those that have an edge."""

    cdef PlainGrammar grammar
    cdef SpanChart chart
    cdef const int32_t[:, ::1] spans
    cdef const float[:, ::1] bottoms, tops
    cdef float threshold
    cdef Exponents exponents

    cdef Py_ssize_t capacity, item_count, edge_count
    cdef int32_t[::1] symbols, words, edge_offsets, bottom_items
    cdef float[::1] shares  # by item, its probability if its span is in the tree
    cdef int32_t[:, ::1] top_items  # by span of the chart, the first and the stop
    cdef int32_t[:, ::1] edges
    cdef float[::1] weights
    # A span's binary edges wait here, in a linked list for each parent.
    cdef int32_t[:, ::1] waiting
    cdef int32_t[::1] heads
    cdef float[::1] waiting_splits

    cdef bint gather(self, Py_ssize_t capacity) except -1:
        """List all, and say whether there was room."""
        self.capacity, self.item_count, self.edge_count = capacity, 0, 0
        self.symbols, self.words, self.edge_offsets = np.empty((3, capacity + 2), np.int32)
        self.shares, self.weights, self.waiting_splits = np.empty((3, capacity + 1), np.float32)
        self.edges = np.empty((capacity + 1, 3), np.int32)
        self.waiting = np.empty((capacity + 1, 4), np.int32)
        self.top_items = np.zeros((span_of(0, self.chart.length + 1), 2), np.int32)
        self.bottom_items, self.heads = np.empty((2, self.grammar.symbols), np.int32)
        self.edge_offsets[0] = 0
        with nogil:
            list_all(self)
        return not self.is_full()

    cdef forest(self):
        cdef Py_ssize_t items = self.item_count, edges = self.edge_count
        if not items or self.symbols[items - 1] != ROOT:
            return None
        parts = self.symbols[:items], self.words[:items], self.edge_offsets[:items + 1]
        forest = Forest(*parts, np.asarray(self.edges)[:edges], self.weights[:edges])
        return forest.pruned(np.ones(edges, np.float32), 0)

    cdef inline bint is_full(self) noexcept nogil:
        return self.item_count == self.capacity or self.edge_count == self.capacity

    cdef inline int add_edge(self, int rule, int left, int right, float log_weight) except -1 nogil:
        cdef Py_ssize_t edge = self.edge_count
        self.edges[edge, 0], self.edges[edge, 1], self.edges[edge, 2] = rule, left, right
        self.weights[edge] = expf(log_weight)
        self.edge_count += edge < self.capacity
        return 0

    cdef inline int add_item(self, int symbol, int word, float share) except -2 nogil:
        """Make an item of a word or of the edges since the last item, if there are any."""
        cdef Py_ssize_t item = self.item_count
        if word == NOTHING and self.edge_count == self.edge_offsets[item]:
            return NOTHING
        self.symbols[item], self.words[item], self.shares[item] = symbol, word, share
        self.edge_offsets[item + 1] = self.edge_count
        self.item_count += item < self.capacity
        return item


cdef int list_all(Builder self) except -1 nogil:
    cdef Py_ssize_t index, span, item, rule
    for index in range(self.spans.shape[0]):
        span = span_of(self.spans[index, 0], self.spans[index, 1])
        self.bottom_items[:] = NOTHING
        if self.spans[index, 1] - self.spans[index, 0] == 1:
            list_tags(self, index)
        else:
            list_phrases(self, index)
        self.top_items[span, 0] = self.item_count
        list_tops(self, index)
        self.top_items[span, 1] = self.item_count
        if self.is_full():
            return 0
    span = span_of(0, self.chart.length)
    for rule in range(self.grammar.first_root, self.grammar.rules):
        for item in range(self.top_items[span, 0], self.top_items[span, 1]):
            if self.symbols[item] == self.grammar.rights[rule]:
                self.add_edge(rule, NOTHING, item, 0)
    self.add_item(ROOT, NOTHING, 1)
    return 0


cdef inline int list_tags(Builder self, Py_ssize_t index) except -1 nogil:
    cdef int tag, word = self.spans[index, 0]
    for tag in range(ROOT + 1, self.grammar.first_phrase):
        if self.bottoms[index, tag] >= self.threshold:
            self.bottom_items[tag] = self.add_item(tag, word, self.bottoms[index, tag])
    return 0


cdef inline int list_phrases(Builder self, Py_ssize_t index) except -1 nogil:
    cdef Py_ssize_t start = self.spans[index, 0], end = self.spans[index, 1]
    cdef Py_ssize_t middle, left, right, lefts, rights, key, rule, parent, edge, count = 0
    cdef float split, by_split, by_children
    self.heads[:] = NOTHING
    for middle in range(start + 1, end):
        lefts, rights = span_of(start, middle), span_of(middle, end)
        if not (self.top_items[lefts, 1] and self.top_items[rights, 1]):
            continue
        split = log_split(self.chart, start, middle, end)
        by_split = self.chart.posteriors[start, end] * expf(split)
        for left in range(self.top_items[lefts, 0], self.top_items[lefts, 1]):
            for right in range(self.top_items[rights, 0], self.top_items[rights, 1]):
                by_children = by_split * self.shares[left] * self.shares[right]
                if by_children < self.threshold:
                    continue
                key = self.symbols[left] * self.grammar.symbols + self.symbols[right]
                for rule in range(self.grammar.by_children[key], self.grammar.by_children[key + 1]):
                    parent = self.grammar.parents[rule]
                    if by_children * self.bottoms[index, parent] < self.threshold:
                        continue
                    if count == self.capacity:
                        self.edge_count = self.capacity
                        return 0
                    self.waiting[count, 0], self.waiting[count, 3] = rule, self.heads[parent]
                    self.waiting[count, 1], self.waiting[count, 2] = left, right
                    self.waiting_splits[count], self.heads[parent] = split, count
                    count += 1
    cdef float label
    for parent in range(self.grammar.first_phrase, self.grammar.symbols):
        edge = self.heads[parent]
        if edge == NOTHING:
            continue
        label = self.exponents.label * logf(self.bottoms[index, parent])
        while edge != NOTHING:
            self.add_edge(
                self.waiting[edge, 0], self.waiting[edge, 1], self.waiting[edge, 2],
                label + self.exponents.split * self.waiting_splits[edge],
            )
            edge = self.waiting[edge, 3]
        self.bottom_items[parent] = self.add_item(parent, NOTHING, self.bottoms[index, parent])
    return 0


cdef inline int list_tops(Builder self, Py_ssize_t index) except -1 nogil:
    cdef Py_ssize_t symbol, rule = self.grammar.first_unary  # these are sorted by parent
    cdef float share
    for symbol in range(ROOT + 1, self.grammar.symbols):
        share = add_unary(self, index, SAME, symbol, self.tops[index, 0])
        while rule < self.grammar.first_root and self.grammar.parents[rule] == symbol:
            share += add_unary(self, index, rule, self.grammar.rights[rule], self.tops[index, symbol])
            rule += 1
        self.add_item(symbol, NOTHING, min(share, <float> 1))
    return 0


cdef inline float add_unary(
    Builder self, Py_ssize_t index, int rule, Py_ssize_t child, float probability
) except -1 nogil:
    """Add the edge if it is likely enough, and return its probability given its span."""
    cdef int item = self.bottom_items[child]
    if item == NOTHING:
        return 0
    cdef float share = probability * self.shares[item]
    if share * self.chart.posteriors[self.spans[index, 0], self.spans[index, 1]] < self.threshold:
        return 0
    cdef float log_weight = self.exponents.label * logf(probability)
    if self.words[item] != NOTHING:
        log_weight += self.exponents.tag * logf(self.shares[item])
    self.add_edge(rule, NOTHING, item, log_weight)
    return share
