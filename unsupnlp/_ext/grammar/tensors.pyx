"""A latent-variable grammar's rules: for each, a tensor over its symbols' subcategories.

A rule lists the subcategories that it allows of its left and its right child, its *supports*, since
a rare rule uses few. Its tensor has a row for each subcategory of the parent. A row runs over left
and then right, and is padded with zeros to a multiple of eight. A unary rule's left child is a
symbol that stands for nothing. Subcategory x of symbol s has the number `firsts[s] + x`.
"""

from libc.stdint cimport int32_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_sum, load, restore_denormals, splat, vec,
)

import numpy as np


cdef class RuleTable:
    """`values`, laid out by a `grammar.layout.Layout`."""

    def __init__(self, layout, float[::1] values):
        self.parents, self.sizes, self.firsts = layout.rules.parents, layout.sizes, layout.firsts
        self.supports, self.support_offsets = layout.supports, layout.support_offsets
        self.starts, self.values, self.count = layout.starts, values, self.parents.shape[0]
        self.largest, self.widest = layout.largest, layout.widest
        require(self.starts.shape[0] == self.count + 1 and self.starts[self.count] == len(values))
        require(self.support_offsets.shape[0] == 2 * self.count + 1)

    def parent_totals(self):
        """The sum of the values, by the parent's subcategory."""
        result = np.zeros(self.firsts[self.sizes.shape[0]])
        cdef double[::1] totals = result
        with nogil:
            sum_rows(self, totals)
        return result

    def support_totals(self):
        """The sum of the values, by entry of the supports."""
        result = np.zeros(self.supports.shape[0])
        cdef double[::1] totals = result
        cdef Py_ssize_t index, a, b, c, first
        cdef Rule rule
        cdef float value
        with nogil:
            for index in range(self.count):
                find_rule(self, index, &rule)
                first = self.support_offsets[2 * index]
                for a in range(rule.parents):
                    for b in range(rule.lefts):
                        for c in range(rule.rights):
                            value = rule.values[a * rule.width + b * rule.rights + c]
                            totals[first + b] += value
                            totals[first + rule.lefts + c] += value
        return result

    def mixed(self, const float[:, ::1] mixtures):
        """New values, with row a the sum over rows x of mixtures[number of a, x] * row x."""
        require(mixtures.shape[0] == self.firsts[self.sizes.shape[0]])
        require(mixtures.shape[1] >= self.largest)
        result = np.zeros(self.values.shape[0], np.float32)
        cdef float[::1] out = result
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                mix_rows(self, mixtures, out)
        finally:
            restore_denormals(mode)
        return result

    def transfer(
        self, RuleTable coarse, const int32_t[::1] parents, const int32_t[::1] places, bint up
    ):
        """Add these values `up` to a coarser table, or else multiply them by that table's.

        `parents` gives each subcategory's own there. `places` gives each entry of the supports its
        place in that rule's support there, or -1 for none.
        """
        require(coarse.count == self.count and places.shape[0] == self.supports.shape[0])
        require(parents.shape[0] == self.firsts[self.sizes.shape[0]])
        cdef Py_ssize_t index, a, b, c, first
        cdef Rule rule, other
        cdef float *here
        cdef float *there
        cdef int place
        with nogil:
            for index in range(self.count):
                find_rule(self, index, &rule)
                find_rule(coarse, index, &other)
                first = self.support_offsets[2 * index]
                for a in range(rule.parents):
                    for b in range(rule.lefts):
                        if places[first + b] < 0:
                            continue
                        here = rule.values + a * rule.width + b * rule.rights
                        there = other.values + places[first + b] * other.rights
                        there += parents[self.firsts[self.parents[index]] + a] * other.width
                        for c in range(rule.rights):
                            place = places[first + rule.lefts + c]
                            if place >= 0 and up:
                                there[place] += here[c]
                            elif place >= 0:
                                here[c] *= there[place]
                    here = rule.values + a * rule.width
                    for c in range(rule.width if up else rule.lefts * rule.rights, rule.width):
                        here[c] = 0


cdef int __fastcall sum_rows(RuleTable self, double[::1] totals) except -1 nogil:
    cdef Py_ssize_t index, a, k
    cdef Rule rule
    cdef vec sums
    for index in range(self.count):
        find_rule(self, index, &rule)
        for a in range(rule.parents):
            sums = splat(0)
            for k in range(0, rule.width, 8):
                sums = sums + load(rule.values + a * rule.width + k)
            totals[self.firsts[self.parents[index]] + a] += lane_sum(sums)
    return 0


cdef int __fastcall mix_rows(
    RuleTable self, const float[:, ::1] mixtures, float[::1] out
) except -1 nogil:
    cdef Py_ssize_t index, a, x, k
    cdef Rule rule
    cdef float *row
    cdef float share
    for index in range(self.count):
        find_rule(self, index, &rule)
        for a in range(rule.parents):
            row = &out[self.starts[index] + a * rule.width]
            for x in range(rule.parents):
                share = mixtures[self.firsts[self.parents[index]] + a, x]
                for k in range(0, rule.width if share else 0, 8):
                    add_to(row + k, splat(share) * load(rule.values + x * rule.width + k))
    return 0
