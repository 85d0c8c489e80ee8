"""Collapsed Gibbs sampling of HMM-LDA (Griffiths et al. 2005).

A token's state follows the state before it. All but one of the states are classes, each with words
of its own. The other one draws a topic from the document, and a word from that. The two are drawn
together: a label is a topic, or past the topics, a class.

States are numbered: the classes, then that of the topics, and then a document's edge.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from unsupnlp._ext.shared.common cimport aligned_table, require, uniform
from unsupnlp._ext.shared.simd cimport (
    draw_by_lanes, draw_column, load, load_ints, padded, prefetch_row, splat, store, vec,
)
from unsupnlp._ext.topics.lda cimport (
    Sampler, TopicSampler, count_document, count_word, expect_word, weigh_exactly,
)

import numpy as np


@cython.final
cdef class SyntaxSampler:
    """Changes `steps`, from state to state, and `emissions`, by word and class, in place."""

    cdef TopicSampler topics
    cdef int32_t[:, ::1] steps, steps_back, emissions
    # Each state's tokens. The one before a token that is out still counts its step to it.
    cdef int32_t[::1] sizes
    cdef const uint8_t[::1] topical
    cdef float[::1] weights
    cdef int classes
    cdef float step_prior, word_prior, alpha_sum

    def __init__(self, TopicSampler topics, int classes, steps, emissions, topical, priors):
        """Only the `topical` words can have a topic. `priors` are the pseudo-count of a step and
        of a class's word, and the sum of alpha."""
        self.topical = topical.view(np.uint8)
        require(len(topical) == len(emissions))
        self.topics, self.classes, self.steps, self.emissions = topics, classes, steps, emissions
        self.step_prior, self.word_prior, self.alpha_sum = priors
        cdef int width = self.emissions.shape[1]
        require(steps.shape == (width, width) and classes + 2 <= width and width % 8 == 0)
        self.steps_back, self.sizes = steps.T.copy(), steps.sum(axis=1, dtype=np.int32)
        self.weights = aligned_table(1, width)[0]

    def sweep(self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels):
        require(tokens.shape[0] == labels.shape[0] == offsets[offsets.shape[0] - 1])
        with nogil:
            sweep_documents(self, self.topics.sampler, tokens, offsets, labels)

    cdef inline int state_of(self, int label) noexcept nogil:
        label -= self.topics.sampler.topics
        return self.classes if label < 0 else label

    cdef inline int count(
        self, int word, int before, int state, int after, int change
    ) except -1 nogil:
        self.steps[before, state] += change
        self.steps[state, after] += change
        self.steps_back[state, before] += change
        self.steps_back[after, state] += change
        self.sizes[state] += change
        self.emissions[word, state] += change * (state < self.classes)
        return 0

    cdef inline int draw(self, int word, int before, int after, float by_topics) except -1 nogil:
        cdef int k, width = self.weights.shape[0]
        cdef float all_steps = self.step_prior * (self.classes + 2)
        cdef float all_words = self.word_prior * self.emissions.shape[0]
        cdef vec sizes, weights
        for k in range(0, width, 8):
            sizes = load_ints(&self.sizes[k])
            weights = load_ints(&self.emissions[word, k]) + splat(self.word_prior)
            store(&self.weights[k], weights / (sizes + splat(all_words)))
        self.weights[self.classes] = by_topics
        if before == after:  # the step into that state counts towards the step out of it
            self.weights[before] *= 1 + 1 / (self.steps[before, after] + self.step_prior)
        for k in range(0, width, 8):
            weights = load(&self.weights[k]) / (load_ints(&self.sizes[k]) + splat(all_steps))
            weights = weights * (load_ints(&self.steps[before, k]) + splat(self.step_prior))
            weights = weights * (load_ints(&self.steps_back[after, k]) + splat(self.step_prior))
            store(&self.weights[k], padded(weights, k, self.classes + 1, 0))
        k = self.classes + (by_topics > 0)
        return draw_column(&self.weights[0], width, k, uniform(self.topics.sampler.bits))


cdef inline int count_token(
    const Sampler *sampler, int32_t *counts, int word, int topic, int change
) noexcept nogil:
    counts[topic] += change
    sampler.totals[topic] += change
    count_word(sampler, word, topic, change)
    return change


cdef int __fastcall sweep_documents(
    SyntaxSampler self,
    Sampler sampler,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    uint16_t[::1] labels,
) except -1 nogil:
    cdef Py_ssize_t document, place, stop, last = tokens.shape[0] - 1
    cdef int word, before, state, after, topical, edge = self.classes + 1
    cdef float total
    cdef float *sums = sampler.scratch
    cdef int32_t *counts = <int32_t *> sums + sampler.width
    for document in range(offsets.shape[0] - 1):
        place, stop, before = offsets[document], offsets[document + 1], edge
        topical = count_document(&sampler, &labels[place], stop - place, counts)
        for place in range(offsets[document], stop):
            word = tokens[min(place + 4, last)]
            expect_word(&sampler, word)
            prefetch_row(<const float *> &self.emissions[word, 0], self.emissions.shape[1])
            word, state = tokens[place], self.state_of(labels[place])
            after = self.state_of(labels[place + 1]) if place + 1 < stop else edge
            self.count(word, before, state, after, -1)
            if state == self.classes:
                topical += count_token(&sampler, counts, word, labels[place], -1)
            total = weigh_exactly(&sampler, counts, word, sums) if self.topical[word] else 0
            state = self.draw(word, before, after, total / (topical + self.alpha_sum))
            self.count(word, before, state, after, 1)
            labels[place], before = sampler.topics + state, state
            if state == self.classes:
                labels[place] = draw_by_lanes(
                    sums, sampler.width, sampler.topics, uniform(sampler.bits)
                )
                topical += count_token(&sampler, counts, word, labels[place], 1)
    return 0
