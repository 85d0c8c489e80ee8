"""The parses that a classifier of spans finds likely and the rules allow, as a weighted forest.

To the classifier, a span's bottom symbol, the symbol of any unary rule above that, and the place
where its children meet are independent. So an edge's posterior is a product.
"""

cimport cython
from libc.math cimport expf, logf
from libc.stdint cimport int32_t, int64_t, uint8_t

from unsupnlp._ext.grammar.chart cimport PlainGrammar, span_of
from unsupnlp._ext.grammar.forest cimport NOTHING, ROOT, SAME, Forest
from unsupnlp._ext.grammar.spans cimport CHILDREN, INSIDE, POSTERIOR
from unsupnlp._ext.shared.common cimport require

import numpy as np


cdef enum:
    USUAL_EDGES = 256  # for each word: the room that is made at first


cdef struct Exponents:
    float split, label, tag


def candidate_forest(
    PlainGrammar grammar, likely, const int64_t[::1] offsets, float threshold, exponents,
    Py_ssize_t most_edges,
):
    """The parses whose edges' posteriors reach `threshold`, and by sentence whether it has any.

    `likely` is a `classifier.LikelySpans`, of sentences whose words start at `offsets`. The forest
    is None if there is no parse, as is said of all the sentences if they have too many edges.
    An edge weighs its own split, label and tag, each to the power of one of the `exponents`.
    """
    cdef Builder self = Builder()
    self.grammar, self.offsets, self.threshold = grammar, offsets, threshold
    self.spans, self.measures = likely.fences, likely.measures
    self.bottoms, self.tops = likely.bottoms, likely.tops
    require(self.spans.shape[0] == self.measures.shape[0] == self.bottoms.shape[0])
    require(self.spans.shape[0] == self.tops.shape[0])
    require(self.bottoms.shape[1] == grammar.symbols)
    require(self.tops.shape[1] == grammar.first_intermediate)
    self.exponents.split, self.exponents.label, self.exponents.tag = exponents
    self.places = np.empty(span_of(0, np.diff(offsets).max() + 1), np.int32)
    self.top_items = np.empty((self.spans.shape[0], 2), np.int32)
    self.bottom_items, self.heads = np.empty((2, grammar.symbols), np.int32)
    is_parsed = self.is_parsed = np.zeros(offsets.shape[0] - 1, np.uint8)
    cdef Py_ssize_t capacity = min(most_edges, USUAL_EDGES * offsets[offsets.shape[0] - 1])
    while not self.gather(capacity):
        if capacity == most_edges:
            return None, np.zeros(len(is_parsed), bool)
        capacity = min(most_edges, 4 * capacity)
    return self.forest(), is_parsed.view(bool)


@cython.final
cdef class Builder:
    """Lists items from the bottom up, each with its edges, and only those that have an edge."""

    cdef PlainGrammar grammar
    cdef const int64_t[::1] offsets
    cdef const int32_t[:, ::1] spans
    cdef const float[:, ::1] measures, bottoms, tops
    cdef float threshold
    cdef Exponents exponents

    cdef Py_ssize_t sentence, first  # the one at hand, and its first fence
    cdef int32_t[::1] places  # by span of that sentence, its place in `spans` if it has items
    cdef uint8_t[::1] is_parsed

    cdef Py_ssize_t capacity, item_count, edge_count
    cdef int32_t[::1] symbols, words, edge_offsets, bottom_items
    cdef float[::1] shares  # by item, its probability if its span is in the tree
    cdef int32_t[:, ::1] top_items  # by place in `spans`, the first and the stop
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
        self.edge_offsets[0] = 0
        cdef Py_ssize_t sentence, index = 0
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                index = list_sentence(self, sentence, index)
                if self.is_full():
                    break
        return not self.is_full()

    cdef forest(self):
        cdef Py_ssize_t items = self.item_count, edges = self.edge_count
        if not items:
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


cdef Py_ssize_t list_sentence(Builder self, Py_ssize_t sentence, Py_ssize_t index) except -1 nogil:
    """List a sentence whose spans start at `index`, and return where the next one's do."""
    cdef Py_ssize_t length = self.offsets[sentence + 1] - self.offsets[sentence], start, end
    cdef Py_ssize_t items = self.item_count, edges = self.edge_count
    self.sentence, self.first = sentence, self.offsets[sentence] + sentence
    self.places[:span_of(0, length + 1)] = NOTHING
    while index < self.spans.shape[0] and self.spans[index, 1] <= self.first + length:
        start, end = self.spans[index, 0] - self.first, self.spans[index, 1] - self.first
        self.bottom_items[:] = NOTHING
        if end - start == 1:
            list_tags(self, index)
        else:
            list_phrases(self, index)
        self.top_items[index, 0] = self.item_count
        list_tops(self, index)
        self.top_items[index, 1] = self.item_count
        if self.is_full():
            return index
        if self.item_count > self.top_items[index, 0]:
            self.places[span_of(start, end)] = index
        index += 1
    self.is_parsed[sentence] = list_root(self, self.places[span_of(0, length)])
    if not self.is_parsed[sentence]:
        self.item_count, self.edge_count = items, edges
    return index


cdef inline bint list_root(Builder self, Py_ssize_t whole) except -1 nogil:
    cdef Py_ssize_t rule, item
    if whole == NOTHING:
        return False
    for rule in range(self.grammar.first_root, self.grammar.rules):
        for item in range(self.top_items[whole, 0], self.top_items[whole, 1]):
            if self.symbols[item] == self.grammar.rights[rule]:
                self.add_edge(rule, NOTHING, item, 0)
    return self.add_item(ROOT, NOTHING, 1) != NOTHING


cdef inline int list_tags(Builder self, Py_ssize_t index) except -1 nogil:
    cdef int tag, word = self.spans[index, 0] - self.sentence
    for tag in range(ROOT + 1, self.grammar.first_phrase):
        if self.bottoms[index, tag] >= self.threshold:
            self.bottom_items[tag] = self.add_item(tag, word, self.bottoms[index, tag])
    return 0


cdef inline int list_phrases(Builder self, Py_ssize_t index) except -1 nogil:
    cdef Py_ssize_t start = self.spans[index, 0] - self.first
    cdef Py_ssize_t end = self.spans[index, 1] - self.first
    cdef Py_ssize_t middle, left, right, lefts, rights, key, rule, parent, edge, count = 0
    cdef float split, by_split, by_children
    self.heads[:] = NOTHING
    for middle in range(start + 1, end):
        lefts, rights = self.places[span_of(start, middle)], self.places[span_of(middle, end)]
        if lefts == NOTHING or rights == NOTHING:
            continue
        # The log-probability that the span, if it is in the tree, has its children meet here.
        split = self.measures[lefts, INSIDE] + self.measures[rights, INSIDE]
        split = min(split - self.measures[index, CHILDREN], <float> 0)
        by_split = self.measures[index, POSTERIOR] * expf(split)
        if by_split < self.threshold:
            continue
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
    cdef Py_ssize_t symbol, child, rule = self.grammar.first_unary  # these are sorted by parent
    cdef float share
    for symbol in range(ROOT + 1, self.grammar.symbols):
        share = add_unary(self, index, SAME, symbol, self.tops[index, 0])
        while rule < self.grammar.first_root and self.grammar.parents[rule] == symbol:
            child = self.grammar.rights[rule]
            share += add_unary(self, index, rule, child, self.tops[index, symbol])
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
    if share * self.measures[index, POSTERIOR] < self.threshold:
        return 0
    cdef float log_weight = self.exponents.label * logf(probability)
    if self.words[item] != NOTHING:
        log_weight += self.exponents.tag * logf(self.shares[item])
    self.add_edge(rule, NOTHING, item, log_weight)
    return share
