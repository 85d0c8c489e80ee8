"""The likely part of a chart, as a forest for finer grammars to weigh."""

cimport cython
from libc.stdint cimport int32_t

from unsupnlp._ext.grammar.chart cimport BOTTOM, TOP, Chart, PlainGrammar, span_of
from unsupnlp._ext.grammar.forest cimport NOTHING, ROOT, SAME, Forest, power_of_two

import numpy as np


def likely_forest(Chart chart, float threshold, Py_ssize_t most_edges):
    """The edges whose posterior passes `threshold`, or None if they make no parse or too many."""
    cdef ForestBuilder self = ForestBuilder(chart, threshold)
    cdef Py_ssize_t capacity = min(most_edges, 64 * chart.length**2 + 4096)
    while chart.total and not self.gather(capacity):
        if capacity == most_edges:
            return None
        capacity = min(most_edges, 4 * capacity)
    if not chart.total:
        return None
    # Each item's edges are brought together. An item that has lost them all is then pruned away.
    edges = np.asarray(self.edges)[:self.edge_count]
    order = np.argsort(edges[:, 3], kind="stable")
    offsets = np.searchsorted(edges[order, 3], np.arange(self.symbols.shape[0] + 1))
    forest = Forest(self.symbols, self.words, offsets.astype(np.int32), edges[order, :3].copy())
    return forest.pruned(np.ones(len(edges), np.float32), 0)


@cython.final
cdef class ForestBuilder:
    """Lists the items and edges of a chart whose posteriors pass a threshold."""

    cdef Chart chart
    cdef PlainGrammar grammar
    cdef float threshold
    # The items of a span's layer run from `firsts[2 * order of the span + layer]`.
    cdef int32_t[::1] firsts, symbols, words, item_of
    cdef int32_t[:, ::1] edges  # with the parent as a fourth column
    cdef Py_ssize_t edge_count

    def __init__(self, Chart chart, float threshold):
        self.chart, self.grammar, self.threshold = chart, chart.grammar, threshold
        self.firsts = np.zeros(2 * span_of(0, chart.length + 1) + 1, np.int32)
        self.item_of = np.full(self.grammar.symbols, NOTHING, np.int32)
        if chart.total:
            with nogil:
                list_items(self, False)
            self.symbols = np.full(self.firsts[self.firsts.shape[0] - 1] + 1, ROOT, np.int32)
            self.words = np.full(self.symbols.shape[0], NOTHING, np.int32)
            with nogil:
                list_items(self, True)

    cdef bint gather(self, Py_ssize_t capacity) except -1:
        self.edges, self.edge_count = np.empty((capacity, 4), np.int32), 0
        with nogil:
            list_edges(self)
        return self.edge_count <= capacity

    cdef inline int add(self, int rule, int left, int right, int parent) except -1 nogil:
        if self.edge_count < self.edges.shape[0]:
            self.edges[self.edge_count, 0], self.edges[self.edge_count, 1] = rule, left
            self.edges[self.edge_count, 2], self.edges[self.edge_count, 3] = right, parent
        self.edge_count += 1
        return 0

    cdef inline int note_items(self, Py_ssize_t layer, bint present) except -1 nogil:
        cdef Py_ssize_t item
        for item in range(self.firsts[layer], self.firsts[layer + 1]):
            self.item_of[self.symbols[item]] = item if present else NOTHING
        return 0


cdef inline Py_ssize_t layer_of(Py_ssize_t start, Py_ssize_t end, int layer) noexcept nogil:
    """Spans are in order of their end, and then from the shortest: each after all inside it."""
    return 2 * span_of(end - 1 - start, end) + layer


cdef int list_items(ForestBuilder self, bint write) except -1 nogil:
    cdef Py_ssize_t start, end, span, symbol, count = 0
    cdef int layer
    for end in range(1, self.chart.length + 1):
        for start in range(end - 1, -1, -1):
            span = span_of(start, end)
            for layer in range(2):
                for symbol in range(self.grammar.symbols):
                    if self.threshold < (
                        self.chart.inside[span, layer, symbol]
                        * self.chart.outside[span, layer, symbol]
                    ):
                        if write:
                            self.symbols[count] = symbol
                        if write and layer == BOTTOM and end - start == 1:
                            self.words[count] = start
                        count += 1
                self.firsts[layer_of(start, end, layer) + 1] = count
    return 0


cdef int list_edges(ForestBuilder self) except -1 nogil:
    cdef Py_ssize_t start, end, middle, layer, rule
    cdef int child
    for end in range(1, self.chart.length + 1):
        for start in range(end - 1, -1, -1):
            layer = layer_of(start, end, BOTTOM)
            if self.firsts[layer] == self.firsts[layer + 1]:
                continue
            self.note_items(layer, True)
            for middle in range(start + 1, end):
                list_binary_edges(self, start, middle, end)
            list_unary_edges(self, start, end)
            self.note_items(layer, False)
    layer = layer_of(0, self.chart.length, TOP)
    self.note_items(layer, True)
    for rule in range(self.grammar.first_root, self.grammar.rules):
        child = self.item_of[self.grammar.rights[rule]]
        if child != NOTHING:
            self.add(rule, NOTHING, child, self.symbols.shape[0] - 1)
    return self.note_items(layer, False)


cdef inline int list_binary_edges(
    ForestBuilder self, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t end
) except -1 nogil:
    cdef Py_ssize_t left, right, rule, key, span = span_of(start, end)
    cdef Py_ssize_t left_span = span_of(start, middle), right_span = span_of(middle, end)
    cdef Py_ssize_t lefts = layer_of(start, middle, TOP), rights = layer_of(middle, end, TOP)
    cdef const float *outside = &self.chart.outside[span, BOTTOM, 0]
    cdef int parent
    cdef float children, by_left, scale = power_of_two(
        self.chart.exponents[left_span] + self.chart.exponents[right_span]
        - self.chart.exponents[span]
    )
    for left in range(self.firsts[lefts], self.firsts[lefts + 1]):
        by_left = scale * self.chart.inside[left_span, TOP, self.symbols[left]]
        for right in range(self.firsts[rights], self.firsts[rights + 1]):
            children = by_left * self.chart.inside[right_span, TOP, self.symbols[right]]
            key = self.symbols[left] * self.grammar.symbols + self.symbols[right]
            for rule in range(self.grammar.by_children[key], self.grammar.by_children[key + 1]):
                parent = self.grammar.parents[rule]
                if children * self.grammar.weights[rule] * outside[parent] > self.threshold:
                    if self.item_of[parent] != NOTHING:
                        self.add(rule, left, right, self.item_of[parent])
    return 0


cdef inline int list_unary_edges(
    ForestBuilder self, Py_ssize_t start, Py_ssize_t end
) except -1 nogil:
    cdef Py_ssize_t top, rule, span = span_of(start, end), layer = layer_of(start, end, TOP)
    cdef const float *inside = &self.chart.inside[span, BOTTOM, 0]
    cdef float outside
    cdef int symbol, child
    rule = self.grammar.first_unary  # these are sorted by parent, as the items are
    for top in range(self.firsts[layer], self.firsts[layer + 1]):
        symbol = self.symbols[top]
        outside = self.chart.outside[span, TOP, symbol]
        if self.item_of[symbol] != NOTHING and outside * inside[symbol] > self.threshold:
            self.add(SAME, NOTHING, self.item_of[symbol], top)
        while rule < self.grammar.first_root and self.grammar.parents[rule] <= symbol:
            child = self.grammar.rights[rule]
            if self.grammar.parents[rule] == symbol and self.item_of[child] != NOTHING:
                if outside * self.grammar.weights[rule] * inside[child] > self.threshold:
                    self.add(rule, NOTHING, self.item_of[child], top)
            rule += 1
    return 0
