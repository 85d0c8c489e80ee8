"""The coarsest pass of parsing: inside and outside over every span, with no subcategories.

Symbols come in the order tags, phrases, intermediates. Only a single word can be a tag, and an
intermediate is never a right child. For each span, the products of left and right children are
summed over the split points first, so each rule is applied once a span. Only the left children that
have a score are visited. Each span has a power of two as its scale.
"""

from libc.math cimport frexpf
from libc.stdint cimport int16_t

from unsupnlp._ext.shared.common cimport aligned_table, answer_signals, require
from unsupnlp._ext.grammar.forest cimport ROOT, power_of_two
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_max, lane_sum, larger, load, restore_denormals, splat, store, vec,
)

import numpy as np


cdef enum:
    DEAD = -100_000_000  # the exponent of a span that nothing covers
    LONG = 100  # words, past which a chart takes long enough to keep Ctrl-C waiting

cdef float LEAST_INSIDE = 1e-25


cdef class PlainGrammar:
    def __init__(self, rules, const float[::1] weights):
        """`rules` is a `grammar.rules.Rules`."""
        self.parents, self.lefts, self.rights = rules.parents, rules.lefts, rules.rights
        self.symbols, self.rules, self.weights = len(rules.labels), len(rules.parents), weights
        self.first_phrase = rules.first_phrase
        self.first_intermediate = rules.first_intermediate
        self.width = (self.symbols + 7) // 8 * 8
        require(weights.shape[0] == self.rules)
        self.first_unary = np.count_nonzero(rules.lefts)
        self.first_root = np.count_nonzero(rules.parents != ROOT)
        keys = (rules.lefts * self.symbols + rules.rights)[:self.first_unary]
        self.by_children = np.searchsorted(keys, np.arange(self.symbols**2 + 1)).astype(np.int32)


cdef class Chart:
    def __init__(self, PlainGrammar grammar, const float[:, ::1] tags, float least_posterior):
        """`tags` weighs each word under each symbol that is before the phrases.

        A span whose posterior is below `least_posterior` passes nothing down.
        """
        require(tags.shape[0] > 0 and tags.shape[1] == grammar.first_phrase)
        self.grammar, self.length = grammar, tags.shape[0]
        cdef Py_ssize_t spans = span_of(0, self.length + 1)
        scores = aligned_table(4 * spans, grammar.width).reshape(2, spans, 2, grammar.width)
        self.inside, self.outside = scores[0], scores[1]
        self.exponents = np.empty(spans, np.int32)
        self.pairs = aligned_table(grammar.symbols, grammar.width)
        self.pairs[:, :] = 0
        self.is_left = np.zeros(grammar.symbols, np.uint8)
        self.living = np.empty((spans, grammar.symbols), np.int16)
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                fill(self, tags, least_posterior)
        finally:
            restore_denormals(mode)


cdef int __fastcall fill(Chart self, const float[:, ::1] tags, float least) except -1 nogil:
    cdef Py_ssize_t start, end, size, span, k, rule
    for end in range(1, self.length + 1):
        if self.length > LONG:
            answer_signals()
        for start in range(end - 1, -1, -1):
            span = span_of(start, end)
            for k in range(0, 2 * self.grammar.width, 8):
                store(&self.inside[span, 0, 0] + k, splat(0))
                store(&self.outside[span, 0, 0] + k, splat(0))
            self.exponents[span] = 0
            if end - start > 1:
                join_children(self, start, end)
            for k in range(tags.shape[1] if end - start == 1 else 0):
                self.inside[span, BOTTOM, k] = tags[start, k]
            close_span(self, span)
    span, self.total = span_of(0, self.length), 0
    for rule in range(self.grammar.first_root, self.grammar.rules):
        self.total += self.grammar.weights[rule] * self.inside[span, TOP, self.grammar.rights[rule]]
    if self.total < LEAST_INSIDE:
        self.total = 0
        return 0
    for rule in range(self.grammar.first_root, self.grammar.rules):
        k = self.grammar.rights[rule]
        self.outside[span, TOP, k] += self.grammar.weights[rule] / self.total
    for size in range(self.length, 0, -1):
        if self.length > LONG:
            answer_signals()
        for start in range(self.length - size + 1):
            if open_span(self, span_of(start, start + size)) > least and size > 1:
                pass_down(self, start, start + size)
    return 0


cdef inline Py_ssize_t first_symbol(Chart self, Py_ssize_t words) noexcept nogil:
    return 0 if words == 1 else self.grammar.first_phrase


cdef inline int clear_pairs(Chart self, Py_ssize_t symbol) except -1 nogil:
    cdef Py_ssize_t k
    self.is_left[symbol] = False
    for k in range(0, self.grammar.first_intermediate, 8):
        store(&self.pairs[symbol, k], splat(0))
    return 0


cdef inline int weigh_pairs(Chart self, Py_ssize_t span, Py_ssize_t symbol) except -1 nogil:
    """Give the row of a left child the outside score of each right child beside it."""
    cdef Py_ssize_t rule, symbols = self.grammar.symbols, key = symbol * symbols
    cdef const float *bottom = &self.outside[span, BOTTOM, 0]
    cdef float *pairs = &self.pairs[symbol, 0]
    self.is_left[symbol] = True
    for rule in range(self.grammar.by_children[key], self.grammar.by_children[key + symbols]):
        pairs[self.grammar.rights[rule]] += (
            self.grammar.weights[rule] * bottom[self.grammar.parents[rule]]
        )
    return 0


cdef inline int join_children(Chart self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    cdef Py_ssize_t middle, symbol, k, first, rule, symbols = self.grammar.symbols
    cdef Py_ssize_t stop = self.grammar.first_intermediate
    cdef int exponent = DEAD
    cdef const float *left
    cdef const float *right
    cdef const int16_t *living
    cdef float *pairs
    cdef float *bottom = &self.inside[span_of(start, end), BOTTOM, 0]
    cdef float scale
    cdef vec weight
    for middle in range(start + 1, end):
        exponent = max(
            exponent, self.exponents[span_of(start, middle)] + self.exponents[span_of(middle, end)]
        )
    self.exponents[span_of(start, end)] = exponent
    for middle in range(start + 1, end):
        if self.exponents[span_of(middle, end)] == DEAD:
            continue
        left = &self.inside[span_of(start, middle), TOP, 0]
        right = &self.inside[span_of(middle, end), TOP, 0]
        scale = power_of_two(
            self.exponents[span_of(start, middle)] + self.exponents[span_of(middle, end)] - exponent
        )
        first = first_symbol(self, end - middle) & ~7
        living = &self.living[span_of(start, middle), 0]
        while living[0]:
            symbol = living[0]
            living += 1
            self.is_left[symbol] = True
            weight, pairs = splat(scale * left[symbol]), &self.pairs[symbol, 0]
            for k in range(first, stop, 8):
                add_to(pairs + k, weight * load(right + k))
    for symbol in range(symbols):
        if self.is_left[symbol]:
            pairs, k = &self.pairs[symbol, 0], symbol * symbols
            for rule in range(self.grammar.by_children[k], self.grammar.by_children[k + symbols]):
                bottom[self.grammar.parents[rule]] += (
                    self.grammar.weights[rule] * pairs[self.grammar.rights[rule]]
                )
            clear_pairs(self, symbol)
    return 0


cdef inline int close_span(Chart self, Py_ssize_t span) except -1 nogil:
    """Scale the span's bottom layer, and make its top one."""
    cdef float *bottom = &self.inside[span, BOTTOM, 0]
    cdef float *top = &self.inside[span, TOP, 0]
    cdef vec largest = splat(0)
    cdef Py_ssize_t k, rule
    cdef int shift
    for k in range(0, self.grammar.width, 8):
        largest = larger(largest, load(bottom + k))
    if lane_max(largest) < LEAST_INSIDE:
        self.exponents[span], shift = DEAD, 1000
    else:
        frexpf(lane_max(largest), &shift)
        self.exponents[span] += shift
    for k in range(self.grammar.width):
        bottom[k] *= power_of_two(-shift)
        bottom[k] = top[k] = bottom[k] if bottom[k] > LEAST_INSIDE else 0
    for rule in range(self.grammar.first_unary, self.grammar.first_root):
        top[self.grammar.parents[rule]] += (
            self.grammar.weights[rule] * bottom[self.grammar.rights[rule]]
        )
    cdef int16_t *living = &self.living[span, 0]
    for k in range(ROOT + 1, self.grammar.symbols):
        living[0] = k
        living += top[k] > 0
    living[0] = 0
    return 0


cdef inline float open_span(Chart self, Py_ssize_t span) except -1 nogil:
    """Make the outside scores of the span's bottom layer, and return the span's posterior."""
    cdef float *bottom = &self.outside[span, BOTTOM, 0]
    cdef float *top = &self.outside[span, TOP, 0]
    cdef Py_ssize_t k, rule
    cdef vec posteriors = splat(0)
    for k in range(self.grammar.width):  # what has no inside score could have any outside one
        bottom[k] = top[k] = top[k] if self.inside[span, TOP, k] else 0
    for rule in range(self.grammar.first_unary, self.grammar.first_root):
        bottom[self.grammar.rights[rule]] += (
            self.grammar.weights[rule] * top[self.grammar.parents[rule]]
        )
    for k in range(self.grammar.width):
        bottom[k] = bottom[k] if self.inside[span, BOTTOM, k] else 0
    for k in range(0, self.grammar.width, 8):
        posteriors = posteriors + load(bottom + k) * load(&self.inside[span, BOTTOM, k])
    return lane_sum(posteriors)


cdef inline int pass_down(Chart self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    cdef Py_ssize_t middle, symbol, k, first, left, right, span = span_of(start, end)
    cdef Py_ssize_t stop = self.grammar.first_intermediate
    cdef const int16_t *living
    cdef const float *right_inside
    cdef float *right_outside
    cdef float *pairs
    cdef float scale
    cdef vec weight, sums
    for middle in range(start + 1, end):
        left, right = span_of(start, middle), span_of(middle, end)
        scale = power_of_two(self.exponents[left] + self.exponents[right] - self.exponents[span])
        right_inside, right_outside = &self.inside[right, TOP, 0], &self.outside[right, TOP, 0]
        first = first_symbol(self, end - middle) & ~7
        living = &self.living[left, 0]
        while scale and living[0]:
            symbol = living[0]
            living += 1
            if not self.is_left[symbol]:
                weigh_pairs(self, span, symbol)
            weight = splat(scale * self.inside[left, TOP, symbol])
            pairs, sums = &self.pairs[symbol, 0], splat(0)
            for k in range(first, stop, 8):
                sums = sums + load(pairs + k) * load(right_inside + k)
                add_to(right_outside + k, weight * load(pairs + k))
            self.outside[left, TOP, symbol] += scale * lane_sum(sums)
    for symbol in range(self.grammar.symbols):
        if self.is_left[symbol]:
            clear_pairs(self, symbol)
    return 0
