"""Inference in one document at a time, with the topics fixed.

`table` has a row for each word, with its probability under each topic, padded with zeros. A word
may also have a `background` probability, which is the same in every document. `alpha` is the
Dirichlet prior of a document's proportions.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport aligned_table, answer_signals, bits_of, require, uniform
from unsupnlp._ext.shared.simd cimport (
    add_to, draw_by_lanes, flush_denormals, lane_sum, larger, load, prefetch_row, put_column,
    restore_denormals, splat, store, vec,
)

import numpy as np


cdef enum:
    NO_TOPIC = 65535

cdef float LEAST_TOTAL = 1e-35


@cython.final
cdef class Mixtures:
    """It holds one document's counts while it works, so each thread needs its own."""

    cdef const float[:, ::1] table
    cdef const float[::1] background
    cdef const double[::1] alpha
    cdef float[::1] weights, sums
    cdef int32_t[::1] counts
    cdef int topics, width
    cdef double alpha_sum, total
    cdef bitgen_t *bits

    def __init__(self, const float[:, ::1] table, alpha, const float[::1] background=None):
        self.table = table
        self.alpha = alpha
        self.background = background
        self.topics = len(alpha)
        self.width = table.shape[1]
        self.alpha_sum = alpha.sum()
        require(0 < self.topics <= self.width and self.width % 8 == 0)
        require(background is None or background.shape[0] == table.shape[0])
        self.weights, self.sums = aligned_table(2, self.width)
        self.counts = np.zeros(self.width, np.int32)

    def sweep(
        self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels, generator
    ):
        """Draw each token's topic, with its document's proportions integrated out."""
        require(tokens.shape[0] == labels.shape[0] == offsets[offsets.shape[0] - 1])
        self.bits = bits_of(generator)
        with nogil:
            sweep_documents(self, tokens, offsets, labels)

    def posterior_mean(self, const int32_t[::1] tokens, int sweeps, generator):
        """One document's proportions, averaged over the last three quarters of the sweeps."""
        result = np.zeros(self.topics)
        cdef double[::1] mean = result
        cdef uint16_t[::1] labels = np.full(tokens.shape[0], NO_TOPIC, np.uint16)
        self.bits = bits_of(generator)
        with nogil:
            average_proportions(self, tokens, labels, sweeps, mean)
        return result / result.sum()

    def proportions(self, bags, int rounds, float tolerance):
        """Each document's proportions, by CVB0 (Asuncion et al. 2009), with no random numbers.

        `bags` has a document's distinct `words` with their `counts`, between `offsets`.
        """
        cdef const int32_t[::1] words = bags.words
        cdef const float[::1] counts = bags.counts
        cdef const int64_t[::1] offsets = bags.offsets
        result = np.empty((offsets.shape[0] - 1, self.width), np.float32)
        cdef float[:, ::1] found = result
        longest = np.diff(offsets).max(initial=1)
        cdef float[:, ::1] posteriors = aligned_table(longest, self.width)
        cdef Py_ssize_t document
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                for document in range(found.shape[0]):
                    fold_in(
                        self, words, counts, offsets[document], offsets[document + 1], posteriors,
                        rounds, tolerance, &found[document, 0],
                    )
        finally:
            restore_denormals(mode)
        weights = np.maximum(result[:, :self.topics], np.asarray(self.alpha))
        return weights / weights.sum(axis=1, keepdims=True)

    def expect(self, bags, const float[:, ::1] weights, float[:, ::1] by_word):
        """Share each word among the topics, by the table times its document's row of `weights`.

        Return the expected counts by document and topic, and the normaliser of each word of each
        document. If there is a `by_word`, add the expected counts by word and topic to it.
        """
        cdef const int32_t[::1] words = bags.words
        cdef const float[::1] counts = bags.counts
        cdef const int64_t[::1] offsets = bags.offsets
        require(weights.shape[0] == offsets.shape[0] - 1 and weights.shape[1] == self.width)
        require(by_word is None or by_word.shape[0] == self.table.shape[0])
        require(by_word is None or by_word.shape[1] == self.width)
        results = np.zeros_like(weights), np.empty(words.shape[0])
        cdef float[:, ::1] by_document = results[0]
        cdef double[::1] totals = results[1]
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                e_step(self, words, counts, offsets, weights, by_document, by_word, totals)
        finally:
            restore_denormals(mode)
        return results

    cdef inline int clear(self) except -1 nogil:
        cdef int k
        for k in range(self.width):
            self.counts[k] = 0
            self.weights[k] = self.alpha[k] if k < self.topics else 0
        self.total = self.alpha_sum
        return 0

    cdef inline int count(self, int topic, int change) except -1 nogil:
        if topic != NO_TOPIC:
            self.counts[topic] += change
            self.total += change
            put_column(&self.weights[0], topic, self.counts[topic] + self.alpha[topic])
        return 0

    cdef inline int redraw(self, int word, uint16_t *label) except -1 nogil:
        """Draw a token's topic, given those of the other tokens."""
        cdef const float *row = &self.table[word, 0]
        cdef vec sums = splat(0)
        cdef double by_background = 0 if self.background is None else self.background[word]
        cdef double by_topics
        cdef int k
        self.count(label[0], -1)
        for k in range(0, self.width, 8):
            sums = sums + load(&self.weights[k]) * load(row + k)
            store(&self.sums[k], sums)
        by_topics = lane_sum(sums) / self.total
        if by_background and uniform(self.bits) * (by_topics + by_background) >= by_topics:
            label[0] = NO_TOPIC
        else:
            label[0] = draw_by_lanes(&self.sums[0], self.width, self.topics, uniform(self.bits))
        return self.count(label[0], 1)


cdef int __fastcall sweep_documents(
    Mixtures self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels
) except -1 nogil:
    cdef Py_ssize_t document, place
    for document in range(offsets.shape[0] - 1):
        self.clear()
        for place in range(offsets[document], offsets[document + 1]):
            self.count(labels[place], 1)
        for place in range(offsets[document], offsets[document + 1]):
            prefetch_row(&self.table[tokens[min(place + 4, tokens.shape[0] - 1)], 0], self.width)
            self.redraw(tokens[place], &labels[place])
    return 0


cdef int __fastcall average_proportions(
    Mixtures self, const int32_t[::1] tokens, uint16_t[::1] labels, int sweeps, double[::1] mean
) except -1 nogil:
    cdef Py_ssize_t sweep, place, k
    self.clear()
    for sweep in range(sweeps):
        for place in range(tokens.shape[0]):
            self.redraw(tokens[place], &labels[place])
        if 4 * sweep >= sweeps:
            for k in range(self.topics):
                mean[k] += self.weights[k] / self.total
        if tokens.shape[0] > 4096:
            answer_signals()
    return 0


cdef int __fastcall fold_in(
    Mixtures self,
    const int32_t[::1] words,
    const float[::1] counts,
    Py_ssize_t start,
    Py_ssize_t stop,
    float[:, ::1] posteriors,
    int rounds,
    float tolerance,
    float *weights,
) except -1 nogil:
    """Write alpha plus the expected counts to `weights`, and P(topic | word) to `posteriors`."""
    cdef Py_ssize_t place, k, _
    cdef float *posterior
    cdef const float *row
    cdef float size = 0, by_topics
    cdef vec sums, others, share, change, changes, count
    self.clear()
    for k in range(self.width):
        weights[k] = self.weights[k]
    for place in range(start, stop):
        size += counts[place]
        for k in range(0, self.width, 8):
            store(&posteriors[place - start, k], splat(0))
    for _ in range(rounds):
        changes = splat(0)
        for place in range(start, stop):
            posterior = &posteriors[place - start, 0]
            row = &self.table[words[place], 0]
            sums = splat(0)
            others = splat(0)
            for k in range(0, self.width, 8):
                share = larger(load(weights + k) - load(posterior + k), load(&self.weights[k]))
                store(&self.sums[k], share * load(row + k))
                sums = sums + load(&self.sums[k])
                others = others + share
            by_topics = lane_sum(sums) + LEAST_TOTAL
            if self.background is not None:
                by_topics += self.background[words[place]] * lane_sum(others)
            count = splat(counts[place])
            for k in range(0, self.width, 8):
                share = load(&self.sums[k]) * splat(1 / by_topics)
                change = count * (share - load(posterior + k))
                changes = changes + larger(change, -change)
                add_to(weights + k, change)
                store(posterior + k, share)
        if lane_sum(changes) <= tolerance * size:
            break
    return 0


cdef int __fastcall e_step(
    Mixtures self,
    const int32_t[::1] words,
    const float[::1] counts,
    const int64_t[::1] offsets,
    const float[:, ::1] weights,
    float[:, ::1] by_document,
    float[:, ::1] by_word,
    double[::1] totals,
) except -1 nogil:
    cdef Py_ssize_t document, place, k
    cdef vec sums, product, scale
    for document in range(weights.shape[0]):
        for place in range(offsets[document], offsets[document + 1]):
            sums = splat(0)
            for k in range(0, self.width, 8):
                product = load(&weights[document, k]) * load(&self.table[words[place], k])
                store(&self.sums[k], product)
                sums = sums + product
            totals[place] = lane_sum(sums) + LEAST_TOTAL
            scale = splat(counts[place] / totals[place])
            for k in range(0, self.width, 8):
                add_to(&by_document[document, k], scale * load(&self.sums[k]))
                if by_word is not None:
                    add_to(&by_word[words[place], k], scale * load(&self.sums[k]))
    return 0
