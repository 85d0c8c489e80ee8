"""Hierarchical Pitman-Yor processes, as a franchise of Chinese restaurants (Teh 2006).

A *dish* is one outcome in one restaurant. If it has c customers at t tables, in a restaurant with
C at T in all, whose level has discount d and strength s, then

    P(dish) = (c - d t + (s + d T) P(its parent)) / (s + C)

and each of its tables is a customer of its parent. Which customer sits where never matters, so a
dish keeps only a histogram of its tables' sizes (Blunsom et al. 2009).
"""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport bits_of, require

import numpy as np


cdef extern from *:
    void __builtin_prefetch(const void *address) nogil

cdef enum:
    AHEAD = 4  # in customers; by then, what was asked of memory has come

_TALLY = np.dtype([("customers", float), ("tables", float)])
_DISH = np.dtype(
    [("tally", _TALLY), *((name, np.int32) for name in ("restaurant", "level", "parent", "bin"))]
)


@cython.final
cdef class Franchise:
    """Each dish has a restaurant, a level, and a parent in an earlier level, or else -1.

    `settings` has each level's discount and strength. `histogram` is as the method gives it.
    """

    def __init__(self, restaurants, levels, parents, settings, const int32_t[:, ::1] histogram):
        dishes = np.zeros(len(restaurants), _DISH)
        dishes["restaurant"], dishes["level"], dishes["parent"] = restaurants, levels, parents
        self.dishes, self.settings = dishes, np.array(settings, float)
        require(histogram.shape[1] == 3 and self.settings.shape[1] == 2)
        require(np.max(levels, initial=0) < self.settings.shape[0])
        require(self.settings.shape[0] <= MAX_LEVELS or np.max(parents, initial=-1) < 0)
        self.totals = np.zeros(np.max(restaurants, initial=-1) + 1, _TALLY)
        self.bin_count, self.bin_capacity = 1, histogram.shape[0] * 5 // 4 + 16
        self.bins = <Bin *> calloc(self.bin_capacity, sizeof(Bin))
        if not self.bins:
            raise MemoryError
        cdef Py_ssize_t row
        cdef int32_t dish, size, count
        with nogil:
            for row in range(histogram.shape[0] - 1, -1, -1):
                dish, size, count = histogram[row, 0], histogram[row, 1], histogram[row, 2]
                put_tables(self, dish, size, count)
                add_to_tallies(self, dish, <double> size * count, count)

    def __dealloc__(self):
        free(self.bins)

    def histogram(self):
        """Rows of a dish, a size, and how many of the dish's tables have it."""
        result = np.empty((self.bin_count, 3), np.int32)
        cdef int32_t[:, ::1] rows = result
        cdef Py_ssize_t dish, row = 0
        cdef int32_t entry
        with nogil:
            for dish in range(self.dishes.shape[0]):
                entry = self.dishes[dish].first_bin
                while entry:
                    rows[row, 0], rows[row, 1] = dish, self.bins[entry].size
                    rows[row, 2], entry = self.bins[entry].count, self.bins[entry].next
                    row += 1
        return result[:row]

    def tallies(self):
        """The customers and the tables of each dish, and those of each restaurant."""
        dishes, totals = np.asarray(self.dishes)["tally"], np.asarray(self.totals)
        return [np.array([each["customers"], each["tables"]]) for each in (dishes, totals)]

    def probabilities(self, const int32_t[::1] dishes, double base):
        result = np.empty(dishes.shape[0])
        cdef double[::1] found = result
        cdef Py_ssize_t index
        cdef Path path
        with nogil:
            for index in range(dishes.shape[0]):
                found[index] = probability(self, dishes[index], base, &path)
        return result

    def seat(
        self, const int32_t[::1] dishes, const int64_t[::1] counts, const double[:] bases, generator
    ):
        """Add so many customers of each dish, in turn."""
        require(dishes.shape[0] == counts.shape[0] == bases.shape[0])
        cdef bitgen_t *bits = bits_of(generator)
        cdef Py_ssize_t index, _
        with nogil:
            for index in range(dishes.shape[0]):
                for _ in range(counts[index]):
                    add(self, dishes[index], bases[index], bits)

    def reseat(self, const int32_t[::1] dishes, double base, generator):
        """For each of `dishes`, a Gibbs step: one of its customers leaves, and comes in again."""
        cdef bitgen_t *bits = bits_of(generator)
        cdef Py_ssize_t index
        with nogil:
            for index in range(dishes.shape[0]):
                if index + 2 * AHEAD < dishes.shape[0]:
                    prefetch_parents(self, dishes[index + AHEAD], dishes[index + 2 * AHEAD])
                remove(self, dishes[index], bits)
                add(self, dishes[index], base, bits)


cdef inline int prefetch_parents(Franchise self, int32_t soon, int32_t later) except -1 nogil:
    """Ask for the parent of the `later` dish, and for what that of the other points to."""
    cdef Dish *parent = &self.dishes[max(self.dishes[soon].parent, 0)]
    __builtin_prefetch(&self.dishes[max(self.dishes[later].parent, 0)])
    __builtin_prefetch(&self.dishes[max(parent.parent, 0)])
    __builtin_prefetch(&self.totals[parent.restaurant])
    __builtin_prefetch(&self.bins[parent.first_bin])
    return 0
