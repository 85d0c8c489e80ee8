"""A first-order HMM with fixed parameters, over one shard of sentences.

With K tags, state K is the sentence boundary, and rows are padded with zeros to `width` > K:

    transitions  (width, width)  from row to column; row K starts a sentence, column K ends it
    emissions    (words, width)  times `scale[tag]`, the weight of a word under a tag

One step of one sentence is too small to keep vector units busy, and each waits for the last. So
sentences of about equal length go through in batches, and a step of the forward or backward
pass is a matrix product over the batch. Forward rows are scaled to sum to one (Rabiner 1989).
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.common cimport Product, bits_of, log_of, multiply_by, require, uniform
from unsupnlp._ext.simd cimport (
    LANES, add_to, draw_column, flush_denormals, lane_sum, load, multiply,
    restore_denormals, splat, store, vec,
)

import numpy as np


cdef enum:
    BATCH = 32
    SPARE_ROWS = 3  # `multiply` works on four rows at a time

cdef enum Task:
    COUNT
    DECODE
    SAMPLE


@cython.final
cdef class Trellis:
    """One shard under one set of parameters.

    `words` are the shard's own words as rows of `emissions`, and `tokens` index `words`.
    """

    cdef int tags, width
    cdef const float[:, ::1] transitions, transposed
    cdef const int32_t[::1] tokens
    cdef const int64_t[::1] offsets, longest_first
    cdef float[:, ::1] emissions

    # The batch. Forward rows go position by position; at each, the `active[position]` sentences
    # that are long enough come in order, so a sentence keeps its place as shorter ones end.
    cdef int64_t[::1] starts
    cdef int32_t[::1] active, following
    cdef float[:, ::1] forward, backward, weighted
    cdef float[::1] rescale
    cdef Product likelihood

    cdef float[:, ::1] emission_counts, pair_sums, boundary_counts
    cdef uint16_t[::1] result
    cdef bitgen_t *bits

    def __init__(
        self,
        int tags,
        const float[:, ::1] transitions,
        const float[:, ::1] emissions,
        const float[::1] scale,
        const int32_t[::1] words,
        const int32_t[::1] tokens,
        const int64_t[::1] offsets,
        const int64_t[::1] longest_first,
    ):
        cdef int width = transitions.shape[1]
        cdef Py_ssize_t index, rows = 0, longest = 0, sentences = longest_first.shape[0]
        require(0 < tags < width and width % LANES == 0)
        require(transitions.shape[0] == emissions.shape[1] == scale.shape[0] == width)
        require(offsets.shape[0] == sentences + 1 and offsets[sentences] == tokens.shape[0])
        self.tags, self.width = tags, width
        self.transitions = transitions
        self.transposed = np.asarray(transitions).T.copy()
        self.tokens, self.offsets, self.longest_first = tokens, offsets, longest_first
        for index in range(min(BATCH, sentences)):
            rows += self.length(index)
            longest = max(longest, self.length(index))
        self.emissions = np.empty((words.shape[0], width), np.float32)
        self.starts = np.empty(BATCH, np.int64)
        self.active = np.empty(longest + 1, np.int32)
        self.following = np.empty(BATCH, np.int32)
        self.forward = np.zeros((rows + SPARE_ROWS, width), np.float32)
        self.rescale = np.empty(rows, np.float32)
        self.backward = np.zeros((BATCH, width), np.float32)
        self.weighted = np.zeros((BATCH, width), np.float32)
        with nogil:
            gather_emissions(self, emissions, scale, words)

    def expected_counts(self):
        """The log-likelihood, and the expected transitions and emissions of the shard's words."""
        emission_counts = np.zeros((self.emissions.shape[0], self.width), np.float32)
        pair_sums = np.zeros((self.width, self.width), np.float32)
        boundary_counts = np.zeros((2, self.width), np.float32)
        self.emission_counts, self.pair_sums = emission_counts, pair_sums
        self.boundary_counts = boundary_counts
        self.run(COUNT)
        transition_counts = pair_sums * np.asarray(self.transitions)
        transition_counts[self.tags], transition_counts[:, self.tags] = boundary_counts
        return log_of(&self.likelihood), transition_counts, emission_counts

    def best_tags(self):
        """Each token's likeliest tag, given its whole sentence."""
        self.result = np.empty(self.tokens.shape[0], np.uint16)
        self.run(DECODE)
        return np.asarray(self.result)

    def sample_tags(self, generator):
        """Tags drawn from each sentence's posterior: forward filtering, backward sampling."""
        self.bits = bits_of(generator)
        self.result = np.empty(self.tokens.shape[0], np.uint16)
        self.run(SAMPLE)
        return np.asarray(self.result)

    cdef int run(self, Task task) except -1:
        cdef unsigned mode = flush_denormals()
        self.likelihood = Product(0, 1)
        try:
            with nogil:
                run_batches(self, task)
        finally:
            restore_denormals(mode)
        return 0

    cdef inline Py_ssize_t length(self, Py_ssize_t rank) except -1 nogil:
        cdef int64_t sentence = self.longest_first[rank]
        return self.offsets[sentence + 1] - self.offsets[sentence]


cdef int __fastcall gather_emissions(
    Trellis self, const float[:, ::1] emissions, const float[::1] scale, const int32_t[::1] words
) except -1 nogil:
    cdef Py_ssize_t word
    cdef int k
    for word in range(words.shape[0]):
        for k in range(0, self.width, 8):
            store(&self.emissions[word, k], load(&emissions[words[word], k]) * load(&scale[k]))
    return 0


cdef int __fastcall run_batches(Trellis self, Task task) except -1 nogil:
    cdef Py_ssize_t batch, first, position, longest, rows, sentences = self.longest_first.shape[0]
    cdef int member, count
    for batch in range((sentences + BATCH - 1) // BATCH):
        first = batch * BATCH
        count = min(BATCH, sentences - first)
        longest = self.length(first)
        for member in range(count):
            self.starts[member] = self.offsets[self.longest_first[first + member]]
        for position in range(longest + 1):
            while count and self.length(first + count - 1) <= position:
                count -= 1
            self.active[position] = count
        rows = filter_forward(self, longest)
        if task == SAMPLE:
            sample_backward(self, longest, rows)
        else:
            smooth_backward(self, longest, rows, task)
    return 0


cdef inline Py_ssize_t filter_forward(Trellis self, Py_ssize_t longest) except -1 nogil:
    """Fill the batch's forward rows with P(tag | words so far), and return how many there are."""
    cdef Py_ssize_t position, row = 0
    cdef int member, k, width = self.width
    cdef const float *emission
    cdef float *forward
    cdef float total, inverse
    cdef vec product, sums
    for member in range(self.active[0]):
        for k in range(0, width, 8):
            store(&self.forward[member, k], load(&self.transitions[self.tags, k]))
    for position in range(longest):
        if position:
            multiply(
                &self.forward[row - self.active[position - 1], 0], width, 1,
                &self.transitions[0, 0], &self.forward[row, 0],
                self.active[position], self.tags, width, False,
            )
        for member in range(self.active[position]):
            emission = &self.emissions[self.tokens[self.starts[member] + position], 0]
            forward = &self.forward[row, 0]
            sums = splat(0)
            for k in range(0, width, 8):
                product = load(forward + k) * load(emission + k)
                store(forward + k, product)
                sums = sums + product
            total = lane_sum(sums)
            inverse = 1 / total
            for k in range(0, width, 8):
                store(forward + k, load(forward + k) * splat(inverse))
            self.rescale[row] = inverse
            multiply_by(&self.likelihood, total)
            row += 1
    return row


cdef inline int smooth_backward(
    Trellis self, Py_ssize_t longest, Py_ssize_t row, Task task
) except -1 nogil:
    """Turn the forward rows into posteriors, and count or decode them."""
    cdef Py_ssize_t position, token
    cdef int member, k, active, width = self.width
    cdef const float *emission
    cdef float *forward
    cdef float *backward
    cdef float *weighted
    cdef float *counts
    cdef vec inverse, posterior
    for position in range(longest - 1, -1, -1):
        active = self.active[position]
        row -= active
        for member in range(self.active[position + 1], active):
            end_sentence(self, &self.forward[row + member, 0], &self.backward[member, 0], task)
        for member in range(active):
            token = self.starts[member] + position
            emission = &self.emissions[self.tokens[token], 0]
            forward = &self.forward[row + member, 0]
            backward, weighted = &self.backward[member, 0], &self.weighted[member, 0]
            inverse = splat(self.rescale[row + member])
            for k in range(0, width, 8):
                store(weighted + k, load(emission + k) * inverse * load(backward + k))
            if task == DECODE:
                self.result[token] = largest_product(forward, backward, self.tags)
                continue
            counts = &self.emission_counts[self.tokens[token], 0]
            for k in range(0, width, 8):
                posterior = load(forward + k) * load(backward + k)
                add_to(counts + k, posterior)
                if position == 0:
                    add_to(&self.boundary_counts[0, k], posterior)
        if position == 0:
            break
        if task == COUNT:
            multiply(
                &self.forward[row - self.active[position - 1], 0], 1, width,
                &self.weighted[0, 0], &self.pair_sums[0, 0], self.tags, active, width, True,
            )
        multiply(
            &self.weighted[0, 0], width, 1,
            &self.transposed[0, 0], &self.backward[0, 0], active, self.tags, width, False,
        )
    return 0


cdef inline int end_sentence(
    Trellis self, const float *forward, float *backward, Task task
) except -1 nogil:
    """Start a sentence's backward row from the step into the boundary."""
    cdef const float *stop = &self.transposed[self.tags, 0]
    cdef vec sums = splat(0)
    cdef int k
    for k in range(0, self.width, 8):
        sums = sums + load(forward + k) * load(stop + k)
    cdef float total = lane_sum(sums)
    multiply_by(&self.likelihood, total)
    for k in range(0, self.width, 8):
        store(backward + k, load(stop + k) / splat(total))
        if task == COUNT:
            add_to(&self.boundary_counts[1, k], load(forward + k) * load(backward + k))
    return 0


cdef inline int largest_product(const float *a, const float *b, int count) noexcept nogil:
    cdef int k, best = 0
    cdef float largest = 0
    for k in range(count):
        if a[k] * b[k] > largest:
            best, largest = k, a[k] * b[k]
    return best


cdef inline int sample_backward(Trellis self, Py_ssize_t longest, Py_ssize_t row) except -1 nogil:
    cdef Py_ssize_t position
    cdef int member, k, tag, width = self.width
    cdef const float *into
    cdef float *weights
    for member in range(BATCH):
        self.following[member] = self.tags
    for position in range(longest - 1, -1, -1):
        row -= self.active[position]
        for member in range(self.active[position]):
            weights = &self.forward[row + member, 0]
            into = &self.transposed[self.following[member], 0]
            for k in range(0, width, 8):
                store(weights + k, load(weights + k) * load(into + k))
            tag = draw_column(weights, width, self.tags, uniform(self.bits))
            self.following[member] = tag
            self.result[self.starts[member] + position] = tag
    return 0
