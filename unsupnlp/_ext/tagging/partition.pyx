"""Words in classes, under a class bigram model (Brown et al. 1992), and the exchange algorithm.

With f(x) = x ln x, the log-likelihood is a constant, plus the sum of f over the counts of pairs of
classes, less twice its sum over the classes' sizes. The sentence boundary has the last class.

A sweep has two parts, so that threads can share it. `propose` only reads, and finds each word's
best other class. `accept` then takes in turn those moves that do raise the likelihood.
"""

from libc.stdint cimport int32_t, uint16_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.tagging.neighbours cimport AFTER, BEFORE
from unsupnlp._ext.shared.simd cimport add_to, load_ints, splat, store, vec, vec_log

import numpy as np


cdef class Context:
    def __init__(self, int width):
        self.counts = np.zeros((2, width), np.int32)
        self.present = np.empty((2, width + 1), np.int32)


cdef class Partition:
    """`classes` ends with the boundary's, and is updated in place. classes.pyx has `bigrams`."""

    def __init__(self, int count, uint16_t[::1] classes, bigrams):
        self.count, self.width, self.classes = count, count // 8 * 8 + 8, classes
        self.offsets, self.neighbours = bigrams.offsets, bigrams.neighbours
        self.neighbour_counts, self.repeats = bigrams.counts, bigrams.repeats
        self.frequencies = bigrams.frequencies
        cdef Py_ssize_t word, first, entry, words = self.frequencies.shape[0]
        cdef int side
        require(classes.shape[0] == words + 1 and np.max(classes) == classes[words] == count)
        require(self.offsets.shape[0] == 2 * words + 1 and self.repeats.shape[0] == words)
        self.pairs = np.zeros((2, self.width, self.width), np.int32)
        self.sizes = np.zeros(self.width, np.int32)
        self.small_terms = np.arange(TABULATED) * np.log(np.arange(TABULATED).clip(1))
        with nogil:
            for word in range(words):
                self.sizes[classes[word]] += self.frequencies[word]
                for side in range(2):
                    self.pairs[side, classes[word], classes[word]] += self.repeats[word]
                    first = self.offsets[2 * word + side]
                    for entry in range(first, self.offsets[2 * word + side + 1]):
                        self.pairs[side, classes[self.neighbours[entry]], classes[word]] += (
                            self.neighbour_counts[entry]
                        )
        pairs = np.asarray(self.pairs)
        pairs[BEFORE, :, count], pairs[AFTER, :, count] = pairs[AFTER, count], pairs[BEFORE, count]

    def pair_counts(self):
        return np.array(self.pairs[BEFORE, :self.count + 1, :self.count + 1])

    def propose(self, Py_ssize_t start, Py_ssize_t stop):
        require(0 <= start <= stop <= self.frequencies.shape[0])
        result = np.empty(stop - start, np.uint16)
        cdef uint16_t[::1] proposals = result
        cdef float[::1] gains = np.empty(self.width, np.float32)
        cdef Context context = Context(self.width)
        with nogil:
            find_proposals(self, context, start, proposals, gains)
        return result

    def accept(self, Py_ssize_t start, const uint16_t[::1] proposals):
        require(0 <= start <= self.frequencies.shape[0] - proposals.shape[0])
        cdef Context context = Context(self.width)
        cdef Py_ssize_t word
        cdef int old, new
        with nogil:
            for word in range(start, start + proposals.shape[0]):
                old, new = self.classes[word], proposals[word - start]
                gather(self, context, word)
                if shift(self, context, word, old, -1) + shift(self, context, word, new, 1) > 1e-6:
                    self.classes[word] = new
                else:
                    shift(self, context, word, new, -1)
                    shift(self, context, word, old, 1)


cdef inline double shift(
    Partition self, Context context, Py_ssize_t word, int own, int sign
) except? -1 nogil:
    """Add the word to a class's counts or take it out, and return the change in likelihood."""
    cdef int side, index, other
    cdef double gain = 2 * x_log_x(self, self.sizes[own])
    self.sizes[own] += sign * self.frequencies[word]
    gain -= 2 * x_log_x(self, self.sizes[own])
    for side in range(2):
        for index in range(context.present_count[side]):
            other = context.present[side, index]
            gain += change_pair(self, side, other, own, sign * context.counts[side, other])
    return gain + change_pair(self, BEFORE, own, own, sign * self.repeats[word])


cdef inline double change_pair(
    Partition self, int side, int other, int own, int change
) except? -1 nogil:
    cdef int count = self.pairs[side, other, own]
    self.pairs[side, other, own] = self.pairs[1 - side, own, other] = count + change
    return x_log_x(self, count + change) - x_log_x(self, count)


cdef inline vec growth(vec count, float added) noexcept nogil:
    """Nearly f(count + added) - f(count): `added` times f's slope at a point between the two.

    That point is half way for a large count, and 1 / e of the way for none.
    """
    cdef vec step = splat(added)
    cdef vec part = splat(0.5) - splat(0.13212) * step / (step + splat(4) * count)
    return step * (vec_log(count + part * step) + splat(1))


cdef int __fastcall find_proposals(
    Partition self, Context context, Py_ssize_t start, uint16_t[::1] proposals, float[::1] gains
) except -1 nogil:
    cdef Py_ssize_t word, k
    cdef int side, index, other, best
    cdef const int32_t *pairs
    cdef float added
    for word in range(start, start + proposals.shape[0]):
        gather(self, context, word)
        added = self.frequencies[word]
        for k in range(0, self.width, 8):
            store(&gains[k], splat(-2) * growth(load_ints(&self.sizes[k]), added))
        for side in range(2):
            for index in range(context.present_count[side]):
                other = context.present[side, index]
                pairs, added = &self.pairs[side, other, 0], context.counts[side, other]
                for k in range(0, self.width, 8):
                    add_to(&gains[k], growth(load_ints(pairs + k), added))
        added = self.repeats[word]
        for k in range(self.count if added else 0):
            gains[k] += x_log_x(self, self.pairs[BEFORE, k, k] + self.repeats[word])
            gains[k] -= x_log_x(self, self.pairs[BEFORE, k, k])
        gains[self.classes[word]], best = -1e30, 0
        for k in range(self.count):
            if gains[k] > gains[best]:
                best = k
        proposals[word - start] = best
    return 0
