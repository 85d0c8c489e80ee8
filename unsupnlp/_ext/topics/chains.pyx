"""Eight Gibbs chains over one document's topics, one in each lane of a vector.

The topics are fixed, and `table`, `alpha` and `background` are as in `mixtures.pyx`. All chains
redraw the same token at once. They share one uniform number, which each turns by its own eighth of
a circle, so every chain alone is an exact Gibbs sampler.
"""

cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport aligned_table, answer_signals, bits_of, require
from unsupnlp._ext.shared.simd cimport LANES, lane_sum, load, load_ints, splat, store, vec

import numpy as np


cdef extern from * nogil:
    """
    INLINE vec turned_uniforms(uint32_t bits) {
        int_vec turned = (int_vec){0, 1, 2, 3, 4, 5, 6, 7} * (1 << 21) + (int32_t)(bits >> 8);
        return __builtin_convertvector(turned & 0xffffff, vec) * (1.0f / (1 << 24));
    }

    INLINE void count_at_most(const float *rows, int count, vec limit, int32_t *found) {
        int_vec passed = {0};
        int_vec others = {0}; /* two tallies, so that neither waits for the other */
        for (; count > 1; count -= 2, rows += 2 * LANES) {
            passed -= load(rows) <= limit;
            others -= load(rows + LANES) <= limit;
        }
        if (count) passed -= load(rows) <= limit;
        *(int_vec *)found = passed + others;
    }
    """
    vec turned_uniforms(unsigned bits)
    void count_at_most(const float *rows, int count, vec limit, int32_t *found)


CHAINS = LANES


@cython.final
cdef class Chains:
    """It holds one document's topics while it works, so each thread needs its own."""

    cdef const float[:, ::1] table
    cdef const float[::1] background
    cdef const float[::1] alpha
    cdef float[:, ::1] weights, sums  # a weight is a count plus alpha
    # A row for each topic. One more is for the tokens that have none, less all the tokens.
    cdef int32_t[:, ::1] counts
    cdef int32_t[:, ::1] labels
    cdef const int32_t[::1] tokens
    cdef int topics
    cdef float alpha_sum
    cdef bitgen_t *bits

    def __init__(self, const float[:, ::1] table, alpha, const float[::1] background=None):
        self.table, self.background = table, background
        self.topics, self.alpha_sum = len(alpha), alpha.sum()
        require(0 < self.topics <= table.shape[1] and table.shape[1] % LANES == 0)
        require(background is None or background.shape[0] == table.shape[0])
        self.alpha = np.concatenate([alpha, [0]], dtype=np.float32)
        self.weights = aligned_table(self.topics + 1, LANES)
        self.sums = aligned_table(self.topics + 1, LANES)
        self.counts = aligned_table(self.topics + 1, LANES).view(np.int32)

    def left_to_right(self, const int32_t[::1] tokens, int samples, int redrawn, generator):
        """The probability of each token given those before it, from each chain's `samples`.

        Before each, the topics of `redrawn` earlier tokens are drawn again, in rotation.
        """
        result = np.zeros(tokens.shape[0])
        cdef double[::1] found = result
        self.tokens, self.bits = tokens, bits_of(generator)
        self.labels = np.full((tokens.shape[0], LANES), self.topics, np.int32)
        self.counts[:, :] = 0
        np.asarray(self.weights)[:] = np.asarray(self.alpha)[:, None]
        with nogil:
            go_left_to_right(self, samples, redrawn, found)
        return result / (samples * LANES)

    cdef inline int count(self, Py_ssize_t place, int change) except -1 nogil:
        cdef const int32_t *labels = &self.labels[place, 0]
        cdef const float *alpha = &self.alpha[0]
        cdef int32_t *counts = &self.counts[0, 0]
        cdef float *weights = &self.weights[0, 0]
        cdef Py_ssize_t lane, topic, cell
        for lane in range(8):
            topic = labels[lane]
            cell = 8 * topic + lane
            counts[cell] += change
            weights[cell] = counts[cell] + alpha[topic]
        return 0

    # Cython cannot leave a function that returns a vector by an error, so these two check nothing.
    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    cdef inline vec total(self) noexcept nogil:
        """Alpha plus the tokens that have a topic, while one token is taken out."""
        return splat(self.alpha_sum) - (load_ints(&self.counts[self.topics, 0]) + splat(1))

    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    cdef inline vec weigh(self, Py_ssize_t place) noexcept nogil:
        """Write the running sums of a token's weights. Return their end, with the background's."""
        cdef const float *row = &self.table[self.tokens[place], 0]
        cdef const float *weights = &self.weights[0, 0]
        cdef float *sums = &self.sums[0, 0]
        cdef vec first, both, so_far = splat(0)
        cdef Py_ssize_t k
        for k in range(0, self.topics, 2):  # a pair waits for only one sum; rows end in zeros
            first = load(weights + 8 * k) * splat(row[k])
            both = load(weights + 8 * k + 8) * splat(row[k + 1]) + first
            store(sums + 8 * k, so_far + first)
            so_far = so_far + both
            store(sums + 8 * k + 8, so_far)
        if self.background is None:
            return so_far
        return so_far + splat(self.background[self.tokens[place]]) * self.total()

    cdef inline int draw(self, Py_ssize_t place, vec weight) except -1 nogil:
        """Give a topic, or none, to the token that was last weighed."""
        cdef vec limit = weight * turned_uniforms(self.bits.next_uint32(self.bits.state))
        count_at_most(&self.sums[0, 0], self.topics, limit, &self.labels[place, 0])
        return self.count(place, 1)


cdef int __fastcall go_left_to_right(
    Chains self, int samples, int redrawn, double[::1] found
) except -1 nogil:
    cdef Py_ssize_t place, sample, _, earlier = 0
    cdef vec weight
    for place in range(self.tokens.shape[0]):
        for sample in range(samples):
            for _ in range(min(place, redrawn)):
                earlier = earlier + 1 if earlier + 1 < place else 0
                self.count(earlier, -1)
                self.draw(earlier, self.weigh(earlier))
            self.count(place, -1)
            weight = self.weigh(place)
            found[place] += lane_sum(weight / self.total())
            if sample + 1 < samples:
                self.count(place, 1)
            else:
                self.draw(place, weight)
        if place % 256 == 255:
            answer_signals()
    return 0
