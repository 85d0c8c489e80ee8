"""Inside and outside scores of subcategories, over a forest (Matsuzaki et al. 2005).

An item's inside scores are scaled by a power of two, which is kept beside them. Its outside scores
are scaled so that inside times outside is the posterior. For an edge, the products of its
children's scores are laid out as a row of the rule's tensor, so all the work is along whole rows.
"""

cimport cython
from libc.math cimport M_LN2, frexpf, log
from libc.stdint cimport int32_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.grammar.forest cimport (
    LEFT, NOTHING, RIGHT, ROOT, RULE, SAME, Forest, power_of_two,
)
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_sum, load, restore_denormals, splat, store, vec,
)
from unsupnlp._ext.grammar.tensors cimport Rule, RuleTable, find_rule

import numpy as np


# No inside score is less than this beside its item's largest, so no outside score overflows.
cdef float LEAST_INSIDE = 1e-12
cdef float LEAST_POSTERIOR = 1e-8


@cython.final
cdef class Scores:
    """A tag's inside scores begin at `lexical[word_starts[its word] + tag_starts[its symbol]]`."""

    cdef Forest forest
    cdef RuleTable rules
    cdef const float[::1] lexical
    cdef const int32_t[::1] word_starts, tag_starts

    # Of the sentence at hand, whose items run from `first`. Place 0 is of the item that is nothing.
    cdef Py_ssize_t first
    cdef int32_t[::1] places, exponents
    cdef float[::1] inside, outside, products, sums, left, right

    cdef double[::1] likelihoods, losses
    cdef float[::1] rule_counts, lexical_counts, posteriors
    cdef const double[::1] shares
    cdef bint is_weighted, counts, estimates_losses, keeps_posteriors
    cdef float least_posterior

    def __init__(self, Forest forest, RuleTable rules, lexical, word_starts, tag_starts):
        self.forest, self.rules, self.lexical = forest, rules, lexical
        self.word_starts, self.tag_starts = word_starts, tag_starts
        self.least_posterior, self.is_weighted = LEAST_POSTERIOR, forest.weights is not None
        cdef Py_ssize_t item, size = 1, most = 0, items = 0, most_items = 0, sentences = 0
        with nogil:
            for item in range(forest.symbols.shape[0]):
                size, items = size + rules.sizes[forest.symbols[item]], items + 1
                if forest.symbols[item] == ROOT:
                    most, most_items = max(most, size), max(most_items, items)
                    size, items, sentences = 1, 0, sentences + 1
        cdef int32_t[:, ::1] by_item = np.zeros((2, most_items + 2), np.int32)
        cdef float[:, ::1] scores = np.ones((2, most), np.float32)
        cdef float[:, ::1] rows = np.zeros((4, rules.widest + rules.largest + 16), np.float32)
        self.places, self.exponents = by_item[0], by_item[1]
        self.inside, self.outside = scores[0], scores[1]
        self.products, self.sums, self.left, self.right = rows[0], rows[1], rows[2], rows[3]
        self.likelihoods = np.empty(sentences)

    def log_likelihoods(self):
        """The log-likelihood of each sentence."""
        return self.run()

    def expected_counts(self):
        """Each sentence's log-likelihood, and counts laid out as the rules and `lexical`."""
        rule_counts = self.rule_counts = np.zeros(self.rules.values.shape[0], np.float32)
        lexical_counts = self.lexical_counts = np.zeros(self.lexical.shape[0], np.float32)
        self.counts = True
        return self.run(), rule_counts, lexical_counts

    def merge_losses(self, const double[::1] shares):
        """By the first of subcategories 2 n and 2 n + 1, the log-likelihood lost if they were one.

        It is summed over items, as if each were the only one to change (Petrov et al. 2006).
        `shares` gives each subcategory's share of its pair.
        """
        require(shares.shape[0] == self.rules.firsts[self.rules.sizes.shape[0]])
        losses = self.losses = np.zeros(shares.shape[0])
        self.shares, self.estimates_losses, self.least_posterior = shares, True, 0
        self.run()
        return losses

    def edge_posteriors(self, float least):
        """Each sentence's log-likelihood, and each edge's posterior, or 0 if far below `least`."""
        posteriors = self.posteriors = np.zeros(self.forest.edges.shape[0], np.float32)
        self.keeps_posteriors, self.least_posterior = True, least / 10
        return self.run(), posteriors

    cdef run(self):
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                run_sentences(self)
        finally:
            restore_denormals(mode)
        return np.asarray(self.likelihoods)

    cdef inline Py_ssize_t slot(self, Py_ssize_t item) noexcept nogil:
        return 0 if item == NOTHING else item - self.first + 1

    cdef inline Py_ssize_t lexical_start(self, Py_ssize_t item) except -1 nogil:
        cdef Py_ssize_t row = self.word_starts[self.forest.words[item]]
        return row + self.tag_starts[self.forest.symbols[item]]

    cdef inline int edge_exponent(self, Py_ssize_t edge) noexcept nogil:
        cdef Py_ssize_t left = self.slot(self.forest.edges[edge, LEFT])
        return self.exponents[left] + self.exponents[self.slot(self.forest.edges[edge, RIGHT])]

    cdef inline float edge_scale(self, Py_ssize_t edge, int exponent) noexcept nogil:
        """What brings the edge's children to its item's `exponent`, times any weight it has."""
        cdef float scale = power_of_two(self.edge_exponent(edge) - exponent)
        return scale * self.forest.weights[edge] if self.is_weighted else scale


cdef int __fastcall run_sentences(Scores self) except -1 nogil:
    cdef Py_ssize_t item, below, place, sentence = 0
    self.first, self.places[1] = 0, 1
    for item in range(self.forest.symbols.shape[0]):
        go_inside(self, item)
        if self.forest.symbols[item] != ROOT:
            continue
        place = self.places[self.slot(item)]
        self.likelihoods[sentence] = M_LN2 * self.exponents[self.slot(item)]
        self.likelihoods[sentence] += log(self.inside[place])
        if self.counts or self.estimates_losses or self.keeps_posteriors:
            self.outside[place] = 1 / self.inside[place]
            for below in range(item, self.first - 1, -1):
                go_outside(self, below)
        self.first, sentence = item + 1, sentence + 1
    return 0


cdef inline int go_inside(Scores self, Py_ssize_t item) except -1 nogil:
    cdef Py_ssize_t a, edge, start, slot = self.slot(item)
    cdef Py_ssize_t size = self.rules.sizes[self.forest.symbols[item]]
    cdef Py_ssize_t first = self.forest.edge_offsets[item]
    cdef Py_ssize_t stop = self.forest.edge_offsets[item + 1]
    cdef float *inside = &self.inside[self.places[slot]]
    cdef int shift, exponent = 0
    cdef float scale, largest = 1e-37
    cdef Rule rule
    self.places[slot + 1] = self.places[slot] + size
    for a in range(size):
        inside[a] = self.outside[self.places[slot] + a] = 0
    if first == stop:
        start = self.lexical_start(item)
        for a in range(size):
            inside[a] = self.lexical[start + a]
    else:
        exponent = self.edge_exponent(first)
    for edge in range(first + 1, stop):
        exponent = max(exponent, self.edge_exponent(edge))
    for edge in range(first, stop):
        scale = self.edge_scale(edge, exponent)
        if self.forest.edges[edge, RULE] == SAME:
            start = self.places[self.slot(self.forest.edges[edge, RIGHT])]
            for a in range(size):
                inside[a] += scale * self.inside[start + a]
        else:
            multiply_children(self, edge, &rule)
            add_rule(&rule, &self.products[0], scale, inside)
    for a in range(size):
        largest = max(largest, inside[a])
    frexpf(largest, &shift)
    self.exponents[slot], scale = exponent + shift, power_of_two(-shift)
    for a in range(size):
        inside[a] = max(inside[a] * scale, LEAST_INSIDE)
    return 0


cdef inline int multiply_children(Scores self, Py_ssize_t edge, Rule *rule) except -1 nogil:
    """Find the edge's rule, and fill `left`, `right` and `products` for its supports."""
    find_rule(self.rules, self.forest.edges[edge, RULE], rule)
    cdef const float *left = &self.inside[self.places[self.slot(self.forest.edges[edge, LEFT])]]
    cdef const float *right = &self.inside[self.places[self.slot(self.forest.edges[edge, RIGHT])]]
    cdef float *products = &self.products[0]
    cdef Py_ssize_t b, c
    store(&self.right[rule.rights & ~7], splat(0))
    for c in range(rule.rights):
        self.right[c] = right[rule.right[c]]
    for b in range(rule.lefts):
        self.left[b] = left[rule.left[b]]
        for c in range(0, rule.rights, 8):  # what spills over is overwritten by the next b
            store(products + b * rule.rights + c, splat(self.left[b]) * load(&self.right[c]))
    return 0


cdef inline void add_rule(
    const Rule *rule, const float *products, float scale, float *inside
) noexcept nogil:
    cdef Py_ssize_t a, k, width = rule.width
    cdef const float *one
    cdef const float *other
    cdef vec product, sums, other_sums
    for a in range(0, rule.parents, 2):
        one = rule.values + a * width
        other = one + width if a + 1 < rule.parents else one
        sums = other_sums = splat(0)
        for k in range(0, width, 8):
            product = load(products + k)
            sums = sums + product * load(one + k)
            other_sums = other_sums + product * load(other + k)
        inside[a] += scale * lane_sum(sums)
        if a + 1 < rule.parents:
            inside[a + 1] += scale * lane_sum(other_sums)


cdef inline int go_outside(Scores self, Py_ssize_t item) except -1 nogil:
    cdef Py_ssize_t a, edge, start, slot = self.slot(item)
    cdef Py_ssize_t size = self.places[slot + 1] - self.places[slot]
    cdef const float *inside = &self.inside[self.places[slot]]
    cdef float *outside = &self.outside[self.places[slot]]
    cdef float scale, posterior, total = 0
    if self.estimates_losses:
        add_losses(self, self.rules.firsts[self.forest.symbols[item]], inside, outside, size)
    for a in range(size):
        if inside[a] * outside[a] <= self.least_posterior:
            outside[a] = 0
        total += outside[a]
    if total == 0:
        return 0
    if self.counts and self.forest.words[item] != NOTHING:
        start = self.lexical_start(item)
        for a in range(size):
            self.lexical_counts[start + a] += inside[a] * outside[a]
    for edge in range(self.forest.edge_offsets[item], self.forest.edge_offsets[item + 1]):
        scale = self.edge_scale(edge, self.exponents[slot])
        if self.forest.edges[edge, RULE] == SAME:
            start, posterior = self.places[self.slot(self.forest.edges[edge, RIGHT])], 0
            for a in range(size):
                self.outside[start + a] += scale * outside[a]
                posterior += scale * outside[a] * self.inside[start + a]
        else:
            posterior = pass_down(self, edge, outside, scale)
        if self.keeps_posteriors:
            self.posteriors[edge] = posterior
    return 0


cdef inline float pass_down(
    Scores self, Py_ssize_t edge, const float *outside, float scale
) except? -1 nogil:
    """Give an edge's children their outside scores, count its rule, and return its posterior."""
    cdef Rule rule
    multiply_children(self, edge, &rule)
    cdef float *sums = &self.sums[0]
    cdef float *products = &self.products[0]
    cdef float *counts = NULL
    cdef Py_ssize_t a, b, k
    cdef vec weight, term, by_left
    if self.counts:
        counts = &self.rule_counts[rule.values - &self.rules.values[0]]
    for k in range(0, rule.width + 8, 8):
        store(sums + k, splat(0))
    for a in range(rule.parents):
        weight = splat(min(scale * outside[a], <float> 1e37))
        for k in range(0, rule.width if outside[a] else 0, 8):
            term = weight * load(rule.values + a * rule.width + k)
            add_to(sums + k, term)
            if counts:
                add_to(counts + a * rule.width + k, term * load(products + k))
    cdef float *left = &self.outside[self.places[self.slot(self.forest.edges[edge, LEFT])]]
    cdef float *right = &self.outside[self.places[self.slot(self.forest.edges[edge, RIGHT])]]
    cdef float share, posterior = 0
    for k in range(0, rule.rights, 8):
        store(products + k, splat(0))  # now the right child's outside scores
    for b in range(rule.lefts):
        by_left = splat(0)
        for k in range(0, rule.rights, 8):
            term = load(sums + b * rule.rights + k)
            by_left = by_left + term * load(&self.right[k])
            add_to(products + k, term * splat(self.left[b]))
        share = lane_sum(by_left)
        left[rule.left[b]] += share
        posterior += share * self.left[b]
    for k in range(rule.rights):
        right[rule.right[k]] += products[k]
    return posterior


cdef inline int add_losses(
    Scores self, Py_ssize_t first, const float *inside, const float *outside, Py_ssize_t size
) except -1 nogil:
    cdef Py_ssize_t a
    cdef double apart, merged, total = 0
    for a in range(size):
        total += <double> inside[a] * outside[a]
    for a in range(0, size - 1 if total > 0 else 0, 2):
        apart = <double> inside[a] * outside[a] + <double> inside[a + 1] * outside[a + 1]
        merged = self.shares[first + a] * inside[a] + self.shares[first + a + 1] * inside[a + 1]
        merged *= <double> outside[a] + outside[a + 1]
        self.losses[first + a] -= log(max(1 + (merged - apart) / total, 1e-30))
    return 0
