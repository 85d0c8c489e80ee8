"""The collapsed samplers, which move a token or a sentence at a time.

Tables are laid out as in hmm.pyx. With the parameters integrated out, a token of word w between
tags p and f, once taken out of the counts, has (Goldwater and Griffiths 2007; Gao and Johnson 2008)

    P(k)  ~  (E[w, k] + beta[k] base[w, k]) / (N[k] + beta[k] V)  (T[p, k] + alpha)
             (T[k, f] + alpha + [p = k = f]) / (N[k] + (K + 1) alpha)

where E counts emissions, T transitions and N tags. The bracket is the correction for the step
p -> k, which is in the counts by the time that k -> f is drawn. The papers add [p = k] to the last
divisor too; here N counts tokens and not steps, so it already holds the token before.
"""

cimport cython
from libc.math cimport log, powf
from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport Product, bits_of, log_of, multiply_by, require, uniform
from unsupnlp._ext.shared.redraw cimport redraw
from unsupnlp._ext.shared.simd cimport (
    LANES, draw_column, flush_denormals, lane_sum, load, load_ints, one_at, padded,
    restore_denormals, splat, store, vec, vec_pow,
)

import numpy as np


@cython.final
cdef class CollapsedSampler:
    """Sweeps that update labels and both tables of counts in place.

    They draw from the posterior raised to the power `sharpness`, the inverse temperature.
    """

    cdef int tags, width
    cdef float alpha, sharpness
    cdef int32_t[:, ::1] transitions, transposed, emissions
    cdef int32_t[::1] totals
    cdef const float[:, ::1] base
    cdef float[::1] beta, prior_totals, weights
    cdef bitgen_t *bits
    cdef object generator

    # For whole sentences: the proposal's transition weights, forward rows, and the proposal.
    cdef float[:, ::1] steps, forward
    cdef uint16_t[::1] proposal

    def __init__(
        self,
        int tags,
        int32_t[:, ::1] transition_counts,
        int32_t[:, ::1] emission_counts,
        const float[:, ::1] base,
        float alpha,
        const double[::1] beta,
        float sharpness,
        generator,
    ):
        cdef int width = transition_counts.shape[1]
        require(0 < tags < width and width % LANES == 0 and beta.shape[0] == tags)
        require(transition_counts.shape[0] == emission_counts.shape[1] == base.shape[1] == width)
        require(emission_counts.shape[0] == base.shape[0])
        self.tags, self.width, self.alpha, self.sharpness = tags, width, alpha, sharpness
        self.transitions, self.emissions, self.base = transition_counts, emission_counts, base
        self.transposed = np.asarray(transition_counts).T.copy()
        self.totals = np.asarray(transition_counts).sum(axis=1, dtype=np.int32)
        strengths = np.ones(width, np.float32)
        strengths[:tags] = beta
        self.beta, self.prior_totals = strengths, strengths * np.float32(base.shape[0])
        self.weights = np.empty(width, np.float32)
        self.generator, self.bits = generator, bits_of(generator)

    def move_tokens(
        self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels
    ):
        """Gibbs-sample each token in turn."""
        require(offsets[offsets.shape[0] - 1] == tokens.shape[0] == labels.shape[0])
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                sweep_tokens(self, tokens, offsets, labels)
        finally:
            restore_denormals(mode)

    def move_sentences(
        self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels
    ):
        """Propose each sentence whole, and return how many the Metropolis-Hastings step refused."""
        require(offsets[offsets.shape[0] - 1] == tokens.shape[0] == labels.shape[0])
        longest = np.diff(offsets).max()
        self.forward = np.empty((longest, self.width), np.float32)
        self.proposal = np.empty(longest, np.uint16)
        smoothed = np.asarray(self.transitions, np.float32) + np.float32(self.alpha)
        self.steps = smoothed ** np.float32(self.sharpness)
        cdef int refused
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                refused = sweep_sentences(self, tokens, offsets, labels)
        finally:
            restore_denormals(mode)
        return refused

    cdef inline int count_step(self, int source, int target, int change) except -1 nogil:
        self.transitions[source, target] += change
        self.transposed[target, source] += change
        return 0

    cdef inline int count_token(self, int word, int tag, int change) except -1 nogil:
        self.emissions[word, tag] += change
        self.totals[tag] += change
        return 0

    cdef inline double token_weight(self, int word, int tag) except -1 nogil:
        """The word's probability under the tag, over the total of the tag's steps."""
        cdef double total = self.totals[tag]
        cdef double prior = self.beta[tag] * self.base[word, tag]
        return (self.emissions[word, tag] + prior) / (
            (total + self.prior_totals[tag]) * (total + (self.tags + 1) * self.alpha)
        )


cdef int __fastcall sweep_tokens(
    CollapsedSampler self,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    uint16_t[::1] labels,
) except -1 nogil:
    cdef Py_ssize_t sentence, token, end
    cdef int word, previous, old, new, following
    cdef float total
    for sentence in range(offsets.shape[0] - 1):
        previous, end = self.tags, offsets[sentence + 1]
        for token in range(offsets[sentence], end):
            word, old = tokens[token], labels[token]
            following = labels[token + 1] if token + 1 < end else self.tags
            total = weigh_tags(self, word, previous, old, following)
            new = redraw(&self.weights[0], self.width, self.tags, total, old, self.bits)
            if new != old:
                self.count_step(previous, old, -1)
                self.count_step(old, following, -1)
                self.count_token(word, old, -1)
                self.count_step(previous, new, 1)
                self.count_step(new, following, 1)
                self.count_token(word, new, 1)
                labels[token] = new
            previous = new
    return 0


cdef inline float weigh_tags(
    CollapsedSampler self, int word, int previous, int old, int following
) except -1 nogil:
    """Fill `weights` with a token's conditional, and return their sum.

    The token is taken out of the counts in registers only, so one that stays writes nothing.
    """
    cdef vec alpha = splat(self.alpha), all_alphas = splat((self.tags + 1) * self.alpha)
    cdef vec repeats_before = splat(previous == old), repeats_after = splat(following == old)
    cdef vec same_neighbours = splat(previous == following)
    cdef vec own, before, total, emitted, entering, leaving, weight, sums = splat(0)
    cdef int k
    for k in range(0, self.width, 8):
        own, before = one_at(old, k), one_at(previous, k)
        total = load_ints(&self.totals[k]) - own
        emitted = load_ints(&self.emissions[word, k]) - own
        emitted = emitted + load(&self.beta[k]) * load(&self.base[word, k])
        entering = load_ints(&self.transitions[previous, k]) - own
        entering = entering - repeats_before * one_at(following, k) + alpha
        leaving = load_ints(&self.transposed[following, k]) - own
        leaving = leaving + (same_neighbours - repeats_after) * before + alpha
        weight = emitted * entering * leaving / (
            (total + load(&self.prior_totals[k])) * (total + all_alphas)
        )
        if self.sharpness != 1:
            weight = vec_pow(weight, self.sharpness)
        weight = padded(weight, k, self.tags, 0)
        store(&self.weights[k], weight)
        sums = sums + weight
    return lane_sum(sums)


cdef int __fastcall sweep_sentences(
    CollapsedSampler self,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    uint16_t[::1] labels,
) except -1 nogil:
    """The proposal is the HMM of the other sentences' counts. It lacks only what a sentence adds
    to the counts as it goes, and the acceptance ratio makes up for that."""
    cdef Py_ssize_t sentence, position, length
    cdef const int32_t *words
    cdef uint16_t *old
    cdef uint16_t *new = &self.proposal[0]
    cdef double log_ratio
    cdef int refused = 0
    for sentence in range(offsets.shape[0] - 1):
        length = offsets[sentence + 1] - offsets[sentence]
        words, old = &tokens[offsets[sentence]], &labels[offsets[sentence]]
        log_ratio = -count_sentence(self, words, old, length, -1)
        propose(self, words, length)
        log_ratio += log_proposal_ratio(self, words, old, new, length)
        log_ratio += count_sentence(self, words, new, length, 1)
        if log_ratio > -1e-9 or log(uniform(self.bits)) < self.sharpness * log_ratio:
            for position in range(length):
                old[position] = new[position]
        else:
            count_sentence(self, words, new, length, -1)
            count_sentence(self, words, old, length, 1)
            refused += 1
    return refused


cdef inline double count_sentence(
    CollapsedSampler self,
    const int32_t *words,
    const uint16_t *labels,
    Py_ssize_t length,
    int change,
) except? -1 nogil:
    """Add or remove a sentence, and return its log-probability given the others, less a constant.

    Each count is read while its own event is out of the table: before adding, after removing.
    """
    cdef Product probability = Product(0, 1)
    cdef Py_ssize_t position
    cdef int tag, previous = self.tags
    cdef float smoothed
    for position in range(length + 1):
        tag = labels[position] if position < length else self.tags
        self.count_step(previous, tag, change)
        multiply_by(&probability, self.transitions[previous, tag] - (change > 0) + self.alpha)
        smoothed = self.transitions[previous, tag] + self.alpha
        self.steps[previous, tag] = (
            smoothed if self.sharpness == 1 else powf(smoothed, self.sharpness)
        )
        if position < length:
            self.count_token(words[position], tag, min(change, 0))
            multiply_by(&probability, self.token_weight(words[position], tag))
            self.count_token(words[position], tag, max(change, 0))
        previous = tag
    return log_of(&probability)


cdef inline double log_proposal_ratio(
    CollapsedSampler self,
    const int32_t *words,
    const uint16_t *old,
    const uint16_t *new,
    Py_ssize_t length,
) except? -1 nogil:
    """log q(old) / q(new), with the sentence out of the counts."""
    cdef Product ratio = Product(0, 1)
    cdef Py_ssize_t position
    cdef int old_tag, new_tag, old_previous = self.tags, new_previous = self.tags
    for position in range(length + 1):
        old_tag = old[position] if position < length else self.tags
        new_tag = new[position] if position < length else self.tags
        if old_tag != new_tag:
            multiply_by(&ratio, self.token_weight(words[position], old_tag))
            multiply_by(&ratio, 1 / self.token_weight(words[position], new_tag))
        if old_tag != new_tag or old_previous != new_previous:
            multiply_by(&ratio, self.transitions[old_previous, old_tag] + self.alpha)
            multiply_by(&ratio, 1.0 / (self.transitions[new_previous, new_tag] + self.alpha))
        old_previous, new_previous = old_tag, new_tag
    return log_of(&ratio)


cdef inline int propose(
    CollapsedSampler self, const int32_t *words, Py_ssize_t length
) except -1 nogil:
    """Forward filtering and backward sampling, into `proposal`."""
    cdef vec all_alphas = splat((self.tags + 1) * self.alpha)
    cdef vec total, weight, even, odd, sums, inverse
    cdef Py_ssize_t position
    cdef int j, k, tag, width = self.width
    cdef const float *last
    for position in range(length):
        sums = splat(0)
        for k in range(0, width, 8):
            total = load_ints(&self.totals[k])
            weight = load(&self.beta[k]) * load(&self.base[words[position], k])
            weight = (weight + load_ints(&self.emissions[words[position], k])) / (
                (total + load(&self.prior_totals[k])) * (total + all_alphas)
            )
            if self.sharpness != 1:
                weight = vec_pow(weight, self.sharpness)
            if position:
                last = &self.forward[position - 1, 0]
                even = odd = splat(0)  # two sums, so that neither waits for the other
                for j in range(0, self.tags, 2):
                    even = even + splat(last[j]) * load(&self.steps[j, k])
                    odd = odd + splat(last[j + 1]) * load(&self.steps[j + 1, k])
                weight = weight * (even + odd)
            else:
                weight = weight * load(&self.steps[self.tags, k])
            weight = padded(weight, k, self.tags, 0)
            store(&self.forward[position, k], weight)
            sums = sums + weight
        inverse = splat(1 / lane_sum(sums))
        for k in range(0, width, 8):
            store(&self.forward[position, k], load(&self.forward[position, k]) * inverse)
    tag = self.tags
    for position in range(length - 1, -1, -1):
        for k in range(0, width, 8):
            weight = load_ints(&self.transposed[tag, k]) + splat(self.alpha)
            if self.sharpness != 1:
                weight = vec_pow(weight, self.sharpness)
            store(&self.weights[k], weight * load(&self.forward[position, k]))
        tag = draw_column(&self.weights[0], width, self.tags, uniform(self.bits))
        self.proposal[position] = tag
    return 0
