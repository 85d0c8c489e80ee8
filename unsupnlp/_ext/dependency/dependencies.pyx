"""A shard of sentences under the Dependency Model with Valence. `valence.pyx` has the charts.

Each token is one of U *units*. The tables are `arcs[side, valence, head, child]`, which includes
the decision not to stop, `stops[side, valence, head]` and `roots[child]`. An arc is also weighed by
`lengths[words apart]`, by `crossing` if punctuation puts its words in different `segments`, and by
`factors[barrier, side, head's class, child's class]` for each *barrier* that it passes. `bits[class]`
has the barriers that a word of that class is. Barrier 0 is punctuation.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport labs

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.dependency.valence cimport (
    FIRST, LATER, LEFT, RIGHT, Events, best_tree, count_independently, count_trees, events_size,
    place_events,
)

import numpy as np

from unsupnlp._ext.dependency.valence import SQUARES


@cython.final
cdef class Dependencies:
    cdef const double[:, :, :, ::1] arcs
    cdef const double[:, :, ::1] stops
    cdef const double[::1] roots, lengths
    cdef double crossing
    cdef const int32_t[::1] class_of
    cdef const uint32_t[::1] bits
    cdef const double[:, :, :, ::1] factors
    cdef const int32_t[::1] units, segments
    cdef const int64_t[::1] offsets
    cdef double[::1] memory
    cdef Events weights, counts

    def __init__(self, tables, lengths, double crossing, barriers, units, segments, offsets):
        self.arcs, self.stops, self.roots = tables
        self.lengths, self.crossing = lengths, crossing
        self.class_of, self.bits, self.factors = barriers
        self.units, self.segments, self.offsets = units, segments, offsets
        count, longest = len(self.roots), np.diff(offsets).max(initial=1)
        require(tables[0].shape == (2, 2, count, count) and tables[1].shape == (2, 2, count))
        require(len(units) == len(segments) == offsets[len(offsets) - 1])
        require(len(lengths) >= longest and len(self.class_of) == count)
        require(barriers[2].shape[1:] == (2, len(self.bits), len(self.bits)))
        self.memory = np.empty(2 * events_size(longest) + SQUARES * longest * longest)

    def expected_counts(self, bint trees):
        """The log-likelihood and the tables' counts: over `trees`, or with heads chosen apart."""
        tables = [np.zeros_like(self.arcs), np.zeros_like(self.stops), np.zeros_like(self.roots)]
        cdef double[:, :, :, ::1] arcs = tables[0]
        cdef double[:, :, ::1] stops = tables[1]
        cdef double[::1] roots = tables[2]
        cdef Py_ssize_t sentence, head, child, size
        cdef const int32_t *units
        cdef double likelihood = 0
        cdef int side, valence
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                likelihood += self.count(sentence, trees)
                units, size = &self.units[self.offsets[sentence]], self.counts.size
                for head in range(size):
                    roots[units[head]] += self.counts.roots[head]
                    for valence in range(2):
                        for side in range(2):
                            stops[side, valence, units[head]] += (
                                self.counts.stops[side][valence][head]
                            )
                        for child in range(size):
                            arcs[<int> (child > head), valence, units[head], units[child]] += (
                                self.counts.arcs[valence][head * size + child]
                            )
        return likelihood, tables

    def best_heads(self):
        """Each token's head in its sentence, or -1, in the tree of least expected error."""
        result = np.empty(self.units.shape[0], np.intc)
        cdef int[::1] heads = result
        cdef Py_ssize_t sentence
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                self.count(sentence, True)
                best_tree(&self.counts, self.charts(), &heads[self.offsets[sentence]])
        return result

    cdef inline double *charts(self) noexcept nogil:
        return &self.memory[2 * events_size(self.weights.size)]

    cdef void weigh_arcs(
        self, const int32_t *units, const int32_t *segments, Py_ssize_t child, int side
    ) noexcept nogil:
        """Weigh the arcs that have `child` on this side of their heads, from the nearest head."""
        cdef Py_ssize_t size = self.weights.size, step = 1 if side == LEFT else -1
        cdef Py_ssize_t head = child + step, barrier, head_class
        cdef Py_ssize_t child_class = self.class_of[units[child]]
        cdef uint32_t passed = 0
        cdef double bias
        cdef int valence
        while 0 <= head < size:
            head_class = self.class_of[units[head]]
            bias = self.lengths[labs(head - child)]
            if segments[head] != segments[child]:
                bias *= self.crossing
                passed |= 1
            for barrier in range(self.factors.shape[0]):
                if passed >> barrier & 1:
                    bias *= self.factors[barrier, side, head_class, child_class]
            for valence in range(2):
                self.weights.arcs[valence][head * size + child] = (
                    bias * self.arcs[side, valence, units[head], units[child]]
                )
            passed |= self.bits[head_class]
            head += step

    cdef double count(self, Py_ssize_t sentence, bint trees) except? -1 nogil:
        cdef Py_ssize_t head, child, size = self.offsets[sentence + 1] - self.offsets[sentence]
        cdef const int32_t *units = &self.units[self.offsets[sentence]]
        cdef const int32_t *segments = &self.segments[self.offsets[sentence]]
        cdef double total, log_scale = 0
        cdef int side, valence
        place_events(&self.weights, &self.memory[0], size)
        place_events(&self.counts, &self.memory[events_size(size)], size)
        for child in range(size):
            total = self.roots[units[child]]
            self.weigh_arcs(units, segments, child, LEFT)
            self.weigh_arcs(units, segments, child, RIGHT)
            for valence in range(2):
                self.weights.arcs[valence][child * size + child] = 0
            for head in range(size):
                total += self.weights.arcs[FIRST][head * size + child]
            # Each word has one head, so its weights can be brought near one together.
            log_scale += log(total)
            self.weights.roots[child] = self.roots[units[child]] / total
            for head in range(size):
                self.weights.arcs[FIRST][head * size + child] /= total
                self.weights.arcs[LATER][head * size + child] /= total
            for side in range(2):
                for valence in range(2):
                    self.weights.stops[side][valence][child] = (
                        self.stops[side, valence, units[child]]
                    )
        if trees:
            return log_scale + count_trees(&self.weights, &self.counts, self.charts())
        return log_scale + count_independently(&self.weights, &self.counts)
