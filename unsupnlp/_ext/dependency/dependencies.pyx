"""A shard of sentences under the Dependency Model with Valence. `valence.pyx` has the charts.

Each token is one of U *units*. The tables are `arcs[side, valence, head, child]`, which includes
the decision not to stop, `stops[side, valence, head]` and `roots[child]`. An arc is also weighed by
`lengths[words apart]`, by `crossing` if punctuation puts its words in different `segments`, and by
`factors[barrier, side, head's class, child's class]` for each *barrier* that it passes.
`bits[class]` has the barriers that a word of that class is. Barrier 0 is punctuation.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.dependency.decoding cimport best_trees
from unsupnlp._ext.dependency.valence cimport (
    FIRST, LATER, RIGHT, SENTENCES, Events, count_independently, count_trees, events_size, lanes,
    normalise, place_events, quad,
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
    cdef const Py_ssize_t[:, ::1] starts, sizes  # by group of sentences, and lane
    cdef double[::1] memory
    cdef Events weights, counts

    def __init__(self, tables, lengths, double crossing, barriers, units, segments, offsets):
        self.arcs, self.stops, self.roots = tables
        self.lengths, self.crossing = lengths, crossing
        self.class_of, self.bits, self.factors = barriers
        self.units, self.segments = units, segments
        self.starts, self.sizes = _in_groups(offsets)
        count, longest = len(self.roots), np.diff(offsets).max(initial=1)
        require(tables[0].shape == (2, 2, count, count) and tables[1].shape == (2, 2, count))
        require(len(units) == len(segments) == offsets[len(offsets) - 1])
        require(len(lengths) >= longest and len(self.class_of) == count)
        require(barriers[2].shape[1:] == (2, len(self.bits), len(self.bits)))
        require(len(self.factors) <= 32)
        quads = 2 * events_size(longest) + longest + SQUARES * longest * longest
        self.memory = np.empty(SENTENCES * quads)

    def expected_counts(self, bint trees):
        """The log-likelihood and the tables' counts: over `trees`, or with heads chosen apart."""
        tables = [np.zeros_like(self.arcs), np.zeros_like(self.stops), np.zeros_like(self.roots)]
        cdef double[:, :, :, ::1] arcs = tables[0]
        cdef double[:, :, ::1] stops = tables[1]
        cdef double[::1] roots = tables[2]
        cdef Py_ssize_t group, lane
        cdef double likelihood = 0
        with nogil:
            for group in range(self.starts.shape[0]):
                likelihood += self.count(group, trees) + self.log_totals()
                for lane in range(SENTENCES):
                    self.add_counts(group, lane, arcs, stops, roots)
        return likelihood, tables

    def best_heads(self):
        """Each token's head in its sentence, or -1, in the tree of least expected error."""
        result = np.empty(self.units.shape[0], np.intc)
        cdef int[::1] heads = result
        cdef int *own_heads[SENTENCES]
        cdef Py_ssize_t group, lane
        with nogil:
            for group in range(self.starts.shape[0]):
                self.count(group, True)
                for lane in range(SENTENCES):
                    own_heads[lane] = &heads[self.starts[group, lane]]
                best_trees(&self.counts, self.charts(), own_heads)
        return result

    cdef inline quad *totals(self) noexcept nogil:
        return <quad *> &self.memory[0] + 2 * events_size(self.weights.size)

    cdef inline quad *charts(self) noexcept nogil:
        return self.totals() + self.weights.size

    cdef double count(self, Py_ssize_t group, bint trees) except? -1 nogil:
        """Fill `counts`, and return the log-likelihood, but for `log_totals`."""
        cdef const Py_ssize_t *sizes = &self.sizes[group, 0]
        cdef Py_ssize_t lane, size = sizes[0]
        cdef quad *memory = <quad *> &self.memory[0]
        place_events(&self.weights, memory, size, sizes)
        place_events(&self.counts, memory + events_size(size), size, sizes)
        memset(memory, 0, events_size(size) * sizeof(quad))
        for lane in range(SENTENCES):
            self.weigh(self.starts[group, lane], lane)
        normalise(&self.weights, self.totals())
        if trees:
            return count_trees(&self.weights, &self.counts, self.charts())
        return count_independently(&self.weights, &self.counts)

    cdef double log_totals(self) noexcept nogil:
        cdef double result = 0
        cdef Py_ssize_t place
        for place in range(SENTENCES * self.weights.size):
            result += log(lanes(self.totals())[place])
        return result

    cdef int weigh(self, Py_ssize_t start, Py_ssize_t lane) except -1 nogil:
        cdef Py_ssize_t head, unit
        cdef int side, valence
        for head in range(self.weights.lengths[lane]):
            unit = self.units[start + head]
            lanes(&self.weights.roots[head])[lane] = self.roots[unit]
            for side in range(2):
                for valence in range(2):
                    lanes(&self.weights.stops[side][valence][head])[lane] = (
                        self.stops[side, valence, unit]
                    )
                self.weigh_arcs(start, lane, head, side)
        return 0

    cdef inline int weigh_arcs(
        self, Py_ssize_t start, Py_ssize_t lane, Py_ssize_t head, int side
    ) except -1 nogil:
        """Weigh the arcs to the words on one side of `head`, from the nearest."""
        cdef const int32_t *units = &self.units[start]
        cdef const int32_t *segments = &self.segments[start]
        cdef const double *first = &self.arcs[side, FIRST, units[head], 0]
        cdef const double *later = &self.arcs[side, LATER, units[head], 0]
        cdef Py_ssize_t step = 2 * side - 1, child = head, cell = head * (self.weights.size + 1)
        cdef Py_ssize_t most = self.weights.lengths[lane] - 1 - head if side == RIGHT else head
        cdef Py_ssize_t head_class = self.class_of[units[head]], child_class, apart, barrier
        cdef const double *factors[32]  # by the child's class, for each barrier passed so far
        cdef Py_ssize_t factor_count = 0
        cdef uint32_t passed = 0, met = 0
        cdef double bias, crossing = 1
        for apart in range(1, most + 1):
            child += step
            cell += step
            if segments[child] != segments[head]:
                crossing = self.crossing
                met |= 1
            if met != passed:
                for barrier in range(self.factors.shape[0]):
                    if (met & ~passed) >> barrier & 1:
                        factors[factor_count] = &self.factors[barrier, side, head_class, 0]
                        factor_count += 1
                passed = met
            child_class = self.class_of[units[child]]
            bias = self.lengths[apart] * crossing
            for barrier in range(factor_count):
                bias *= factors[barrier][child_class]
            lanes(&self.weights.arcs[FIRST][cell])[lane] = bias * first[units[child]]
            lanes(&self.weights.arcs[LATER][cell])[lane] = bias * later[units[child]]
            met |= self.bits[child_class]
        return 0

    cdef int add_counts(
        self,
        Py_ssize_t group,
        Py_ssize_t lane,
        double[:, :, :, ::1] arcs,
        double[:, :, ::1] stops,
        double[::1] roots,
    ) except -1 nogil:
        cdef const int32_t *units = &self.units[self.starts[group, lane]]
        cdef Py_ssize_t size = self.counts.size, length = self.sizes[group, lane], head, child
        cdef int side, valence
        for head in range(length):
            roots[units[head]] += lanes(&self.counts.roots[head])[lane]
            for valence in range(2):
                for side in range(2):
                    stops[side, valence, units[head]] += (
                        lanes(&self.counts.stops[side][valence][head])[lane]
                    )
                for child in range(length):
                    arcs[<int> (child > head), valence, units[head], units[child]] += (
                        lanes(&self.counts.arcs[valence][head * size + child])[lane]
                    )
        return 0


def _in_groups(offsets):
    """The sentences' starts and lengths, longest first, in rows that end with empty ones."""
    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")
    columns = np.array([offsets[order], lengths[order]], np.intp)
    lacking = (SENTENCES - len(order) % SENTENCES) % SENTENCES
    return np.pad(columns, [(0, 0), (0, lacking)]).reshape(2, -1, SENTENCES)
