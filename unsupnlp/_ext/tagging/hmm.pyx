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

from unsupnlp._ext.shared.common cimport (
    Product, aligned_table, bits_of, log_of, multiply_by, require, uniform,
)
from unsupnlp._ext.shared.simd cimport (
    LANES, add_to, draw_column, flush_denormals, lane_sum, load, padded, prefetch_row,
    restore_denormals, splat, store, vec, vec_log,
)
from unsupnlp._ext.shared.wide cimport multiply

import numpy as np


cdef enum:
    BATCH = 48  # whole tiles of `multiply`, which have four rows or six
    SPARE_ROWS = 7  # `multiply` works on four rows at a time, and other loops on eight
    PREFETCHED_TOKENS = 64  # of each sentence of the next batch
    USUAL_WIDTH = 24  # of 16 to 23 tags; its loops are compiled apart, and unrolled

cdef enum Task:
    COUNT
    DECODE
    SAMPLE
    WEIGH


@cython.final
cdef class Trellis:
    """One shard under one set of parameters.

    `words` are the shard's own words as rows of `emissions`, and `tokens` index `words`.
    """

    cdef int tags, width
    cdef const float[:, ::1] input_transitions, input_emissions
    cdef const float[::1] scale
    cdef const int32_t[::1] words, tokens
    cdef const int64_t[::1] offsets, longest_first
    cdef float[:, ::1] transitions, transposed, emissions

    # The batch. Its rows go position by position. At each, from row `first_row[position]`, come
    # the sentences that are long enough, in order, so a sentence keeps its place as others end.
    cdef int64_t starts[BATCH]
    cdef int32_t[::1] first_row, row_words
    cdef float[:, ::1] forward, backward, weighted
    cdef float[::1] rescale
    cdef Product likelihood

    cdef float[:, ::1] emission_counts, pair_sums, boundary_counts
    cdef uint16_t[::1] result
    cdef float[::1] confidences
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
        self.input_transitions, self.input_emissions, self.scale = transitions, emissions, scale
        self.words, self.tokens = words, tokens
        self.offsets, self.longest_first = offsets, longest_first
        for index in range(min(BATCH, sentences)):
            rows += self.length(index)
            longest = max(longest, self.length(index))
        self.emissions = aligned_table(words.shape[0], width)
        self.first_row = np.empty(longest + 2, np.int32)
        self.row_words = np.zeros(rows + BATCH, np.int32)  # prefetching looks so far ahead
        self.rescale = np.ones(rows + SPARE_ROWS, np.float32)
        self.forward = aligned_table(rows + SPARE_ROWS, width)
        cdef float[:, ::1] small = aligned_table(2 * BATCH + 3 * width + 2, width)
        small[:, :] = 0
        self.backward, self.weighted, small = small[:BATCH], small[BATCH:], small[2 * BATCH:]
        self.transitions, self.transposed = small[:width], small[width:2 * width]
        self.pair_sums, self.boundary_counts = small[2 * width:3 * width], small[3 * width:]

    def expected_counts(self):
        """The log-likelihood, and the expected transitions and emissions of the shard's words."""
        emission_counts = self.emission_counts = aligned_table(self.words.shape[0], self.width)
        self.run(COUNT)
        transition_counts = np.empty((self.width, self.width), np.float32)
        cdef float[:, ::1] counts = transition_counts
        cdef int j, k
        for j in range(self.width):
            for k in range(self.width):
                counts[j, k] = self.pair_sums[j, k] * self.transitions[j, k]
        for k in range(self.width):
            counts[self.tags, k] = self.boundary_counts[0, k]
            counts[k, self.tags] = self.boundary_counts[1, k]
        return log_of(&self.likelihood), transition_counts, emission_counts

    def log_likelihood(self):
        self.run(WEIGH)
        return log_of(&self.likelihood)

    def best_tags(self):
        """Each token's likeliest tag given its whole sentence, and that tag's posterior."""
        confidences = self.confidences = np.empty(self.tokens.shape[0], np.float32)
        result = self.result = np.empty(self.tokens.shape[0], np.uint16)
        self.run(DECODE)
        return result, confidences

    def sample_tags(self, generator):
        """Tags drawn from each sentence's posterior: forward filtering, backward sampling."""
        self.bits = bits_of(generator)
        result = self.result = np.empty(self.tokens.shape[0], np.uint16)
        self.run(SAMPLE)
        return result

    cdef int run(self, Task task) except -1:
        cdef unsigned mode = flush_denormals()
        self.likelihood = Product(0, 1)
        try:
            with nogil:
                run_at_width(self, task)
        finally:
            restore_denormals(mode)
        return 0

    cdef inline Py_ssize_t length(self, Py_ssize_t rank) except -1 nogil:
        cdef int64_t sentence = self.longest_first[rank]
        return self.offsets[sentence + 1] - self.offsets[sentence]

    cdef inline Py_ssize_t active(self, Py_ssize_t position) except -1 nogil:
        """How many of the batch's sentences have a word at this position."""
        return self.first_row[position + 1] - self.first_row[position]


cdef int __fastcall run_at_width(Trellis self, Task task) except -1 nogil:
    if self.width == USUAL_WIDTH:
        return run_batches(self, task, USUAL_WIDTH)
    return run_batches(self, task, self.width)


cdef inline int run_batches(Trellis self, Task task, Py_ssize_t width) except -1 nogil:
    cdef Py_ssize_t batch, longest
    gather_parameters(self, task, width)
    for batch in range((self.longest_first.shape[0] + BATCH - 1) // BATCH):
        longest = lay_out_batch(self, batch * BATCH)
        filter_forward(self, longest, width)
        if task == SAMPLE:
            sample_backward(self, longest, width)
        elif task == WEIGH:
            end_sentences(self, longest)
        else:
            smooth_backward(self, longest, task, width)
    return 0


cdef inline int gather_parameters(Trellis self, Task task, Py_ssize_t width) except -1 nogil:
    cdef Py_ssize_t word, j, k, words = self.words.shape[0]
    cdef const float *unscaled
    for j in range(width):
        for k in range(width):
            self.transitions[j, k] = self.transposed[k, j] = self.input_transitions[j, k]
    for j in range(self.forward.shape[0]):  # spare rows are multiplied too, so must be numbers
        for k in range(0, width, 8):
            store(&self.forward[j, k], splat(0))
    for word in range(words):
        prefetch_row(&self.input_emissions[self.words[min(word + 16, words - 1)], 0], width)
        unscaled = &self.input_emissions[self.words[word], 0]
        for k in range(0, width, 8):
            store(&self.emissions[word, k], load(unscaled + k) * load(&self.scale[k]))
            if task == COUNT:
                store(&self.emission_counts[word, k], splat(0))
    return 0


cdef inline Py_ssize_t lay_out_batch(Trellis self, Py_ssize_t first) except -1 nogil:
    """Make a batch of the sentences from rank `first`, and return the length of its longest."""
    cdef Py_ssize_t position, member, rank, start, row = 0
    cdef Py_ssize_t active = min(BATCH, self.longest_first.shape[0] - first)
    cdef Py_ssize_t lengths[BATCH]
    cdef const int32_t *tokens = &self.tokens[0]
    cdef int32_t *words = &self.row_words[0]
    for member in range(active):
        self.starts[member] = self.offsets[self.longest_first[first + member]]
        lengths[member] = self.length(first + member)
    for rank in range(first + BATCH, min(first + 2 * BATCH, self.longest_first.shape[0])):
        start = self.offsets[self.longest_first[rank]]
        prefetch_row(<const float *> tokens + start, min(self.length(rank), PREFETCHED_TOKENS))
    self.first_row[0] = 0
    for position in range(lengths[0] + 1):
        while active and lengths[active - 1] <= position:
            active -= 1
        for member in range(active):
            words[row + member] = tokens[self.starts[member] + position]
        row += active
        self.first_row[position + 1] = row
    return lengths[0]


cdef inline void prefetch_word(const float *table, int word, Py_ssize_t width) noexcept nogil:
    """A vector is never in two cache lines, so the start of the row's last one is far enough."""
    prefetch_row(table + word * width, width - LANES + 1)


cdef inline int filter_forward(Trellis self, Py_ssize_t longest, Py_ssize_t width) except -1 nogil:
    """Fill the batch's forward rows with P(tag | words so far)."""
    cdef Py_ssize_t position, row, k, first, stop = 0
    cdef const float *emission
    cdef float *forward
    cdef const float *emissions = &self.emissions[0, 0]
    cdef const int32_t *words = &self.row_words[0]
    cdef float *forwards = &self.forward[0, 0]
    cdef float *rescale = &self.rescale[0]
    cdef vec product, sums, inverse
    for row in range(self.active(0)):
        for k in range(0, width, 8):
            store(&self.forward[row, k], load(&self.transitions[self.tags, k]))
    for position in range(longest):
        first, stop = self.first_row[position], self.first_row[position + 1]
        if position:
            multiply(
                &self.forward[self.first_row[position - 1], 0], width, 1, &self.transitions[0, 0],
                &self.forward[first, 0], stop - first, self.tags, width, False,
            )
        for row in range(first, stop):
            prefetch_word(emissions, words[row + BATCH], width)
            emission, forward = emissions + words[row] * width, forwards + row * width
            sums = splat(0)
            for k in range(0, width, 8):
                product = load(forward + k) * load(emission + k)
                store(forward + k, product)
                sums = sums + product
            rescale[row] = (<float> 1) / lane_sum(sums)
        for row in range(first, stop):  # apart, so that no row waits for its division
            forward, inverse = forwards + row * width, splat(rescale[row])
            for k in range(0, width, 8):
                store(forward + k, load(forward + k) * inverse)
    for row in range(0, stop, 8):
        self.likelihood.logarithm -= lane_sum(vec_log(padded(load(rescale + row), row, stop, 1)))
    return 0


cdef inline int smooth_backward(
    Trellis self, Py_ssize_t longest, Task task, Py_ssize_t width
) except -1 nogil:
    """Count or decode the posteriors, which are the forward rows times the backward ones."""
    cdef Py_ssize_t position, first, member, k, active
    cdef vec posterior
    for position in range(longest - 1, -1, -1):
        first, active = self.first_row[position], self.active(position)
        for member in range(self.active(position + 1), active):
            end_sentence(self, &self.forward[first + member, 0], &self.backward[member, 0], task)
        emit_backward(self, first, active, task, width)
        if task == DECODE:
            decode(self, position)
        if position == 0:
            break
        if task == COUNT:
            multiply(
                &self.forward[self.first_row[position - 1], 0], 1, width,
                &self.weighted[0, 0], &self.pair_sums[0, 0], self.tags, active, width, True,
            )
        multiply(
            &self.weighted[0, 0], width, 1,
            &self.transposed[0, 0], &self.backward[0, 0], active, self.tags, width, False,
        )
    if task == COUNT:
        for member in range(self.active(0)):
            for k in range(0, width, 8):
                posterior = load(&self.forward[member, k]) * load(&self.backward[member, k])
                add_to(&self.boundary_counts[0, k], posterior)
    return 0


cdef inline int emit_backward(
    Trellis self, Py_ssize_t first, Py_ssize_t active, Task task, Py_ssize_t width
) except -1 nogil:
    """Weigh one position's backward rows by their words' emissions, and count those."""
    cdef const float *emissions = &self.emissions[0, 0]
    cdef const int32_t *words = &self.row_words[0]
    cdef const float *rescale = &self.rescale[first]
    cdef const float *forward = &self.forward[first, 0]
    cdef const float *backward = &self.backward[0, 0]
    cdef float *weighted = &self.weighted[0, 0]
    cdef float *counts = &self.emission_counts[0, 0] if task == COUNT else NULL
    cdef Py_ssize_t member, own, of_word, k
    cdef int coming
    cdef vec inverse, behind
    for member in range(active):
        coming = words[max(first + member - BATCH, 0)]
        prefetch_word(emissions, coming, width)
        if task == COUNT:
            prefetch_word(counts, coming, width)
        own, of_word = member * width, words[first + member] * width
        inverse = splat(rescale[member])
        for k in range(0, width, 8):
            behind = load(backward + own + k)
            store(weighted + own + k, load(emissions + of_word + k) * inverse * behind)
            if task == COUNT:
                add_to(counts + of_word + k, load(forward + own + k) * behind)
    return 0


cdef inline int decode(Trellis self, Py_ssize_t position) except -1 nogil:
    cdef Py_ssize_t member, tag
    cdef const float *forward
    cdef const float *backward
    for member in range(self.active(position)):
        forward = &self.forward[self.first_row[position] + member, 0]
        backward = &self.backward[member, 0]
        tag = largest_product(forward, backward, self.tags)
        self.result[self.starts[member] + position] = tag
        self.confidences[self.starts[member] + position] = forward[tag] * backward[tag]
    return 0


cdef inline int end_sentences(Trellis self, Py_ssize_t longest) except -1 nogil:
    cdef Py_ssize_t position, member, first
    for position in range(longest):
        first = self.first_row[position]
        for member in range(self.active(position + 1), self.active(position)):
            end_sentence(self, &self.forward[first + member, 0], &self.backward[member, 0], WEIGH)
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


cdef inline int sample_backward(Trellis self, Py_ssize_t longest, Py_ssize_t width) except -1 nogil:
    cdef Py_ssize_t position, member, k
    cdef int following[BATCH]
    cdef const float *into
    cdef float *weights
    for member in range(BATCH):
        following[member] = self.tags
    for position in range(longest - 1, -1, -1):
        for member in range(self.active(position)):
            weights = &self.forward[self.first_row[position] + member, 0]
            into = &self.transposed[following[member], 0]
            for k in range(0, width, 8):
                store(weights + k, load(weights + k) * load(into + k))
            following[member] = draw_column(weights, width, self.tags, uniform(self.bits))
            self.result[self.starts[member] + position] = following[member]
    return 0
