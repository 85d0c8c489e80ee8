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
    Sampler, TopicSampler, count_document, count_word, prefetch_word, weigh_exactly,
)

import numpy as np


@cython.final
cdef class SyntaxSampler:
    """Changes `transitions`, from state to state, and `emissions`, by word and class, in place."""

    cdef TopicSampler topics
    cdef int32_t[:, ::1] transitions, emissions
    cdef int32_t[:, ::1] transposed  # the transitions, with those into a state as its row
    # Each state's tokens. When a token is taken out, the one before it is still counted here.
    cdef int32_t[::1] sizes
    cdef const uint8_t[::1] topical
    cdef float[::1] weights
    cdef int classes
    cdef float transition_prior, emission_prior, alpha_sum

    def __init__(
        self,
        TopicSampler topics,
        int classes,
        transitions,
        emissions,
        topical,
        float transition_prior,
        float emission_prior,
        float alpha_sum,
    ):
        """Only the `topical` words can have a topic. Each prior is one pseudo-count."""
        self.topics = topics
        self.classes = classes
        self.transitions = transitions
        self.emissions = emissions
        self.topical = topical.view(np.uint8)
        self.transition_prior = transition_prior
        self.emission_prior = emission_prior
        self.alpha_sum = alpha_sum
        cdef int width = self.emissions.shape[1]
        require(len(topical) == len(emissions))
        require(transitions.shape == (width, width) and classes + 2 <= width and width % 8 == 0)
        self.transposed = transitions.T.copy()
        self.sizes = transitions.sum(axis=1, dtype=np.int32)
        self.weights = aligned_table(1, width)[0]

    def sweep(self, const int32_t[::1] tokens, const int64_t[::1] offsets, uint16_t[::1] labels):
        """Draw a new label for each token, in place."""
        require(tokens.shape[0] == labels.shape[0] == offsets[offsets.shape[0] - 1])
        with nogil:
            sweep_documents(self, self.topics.sampler, tokens, offsets, labels)

    cdef inline int state_of(self, int label) noexcept nogil:
        label -= self.topics.sampler.topics
        return self.classes if label < 0 else label

    cdef inline int count(
        self, int word, int before, int state, int after, int change
    ) except -1 nogil:
        """Put a token into the HMM's counts, or with a `change` of -1 take it out."""
        self.transitions[before, state] += change
        self.transitions[state, after] += change
        self.transposed[state, before] += change
        self.transposed[after, state] += change
        self.sizes[state] += change
        self.emissions[word, state] += change if state < self.classes else 0
        return 0

    cdef inline int draw(self, int word, int before, int after, float by_topics) except -1 nogil:
        """Draw a token's state. `by_topics` is its word's probability in the topics' state."""
        cdef int k, width = self.weights.shape[0]
        cdef float prior = self.transition_prior
        cdef float transition_prior_sum = prior * (self.classes + 2)
        cdef float emission_prior_sum = self.emission_prior * self.emissions.shape[0]
        cdef vec sizes, weights
        for k in range(0, width, 8):
            sizes = load_ints(&self.sizes[k])
            weights = load_ints(&self.emissions[word, k]) + splat(self.emission_prior)
            store(&self.weights[k], weights / (sizes + splat(emission_prior_sum)))
        self.weights[self.classes] = by_topics
        if before == after:  # the transition into that state counts towards the one out of it
            self.weights[before] *= 1 + 1 / (self.transitions[before, after] + prior)
        for k in range(0, width, 8):
            sizes = load_ints(&self.sizes[k])
            weights = load(&self.weights[k]) / (sizes + splat(transition_prior_sum))
            weights = weights * (load_ints(&self.transitions[before, k]) + splat(prior))
            weights = weights * (load_ints(&self.transposed[after, k]) + splat(prior))
            store(&self.weights[k], padded(weights, k, self.classes + 1, 0))
        cdef int states = self.classes + 1 if by_topics > 0 else self.classes
        return draw_column(&self.weights[0], width, states, uniform(self.topics.sampler.bits))


cdef inline int count_token(
    const Sampler *sampler, int32_t *counts, int word, int topic, int change
) noexcept nogil:
    """Put a token into the topics' counts, or take it out. Return `change`."""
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
    cdef int word, before, state, after, topic_tokens, edge = self.classes + 1
    cdef float total
    cdef float *sums = sampler.scratch
    cdef int32_t *counts = <int32_t *> sums + sampler.width
    for document in range(offsets.shape[0] - 1):
        place = offsets[document]
        stop = offsets[document + 1]
        before = edge
        topic_tokens = count_document(&sampler, &labels[place], stop - place, counts)
        for place in range(offsets[document], stop):
            word = tokens[min(place + 4, last)]
            prefetch_word(&sampler, word)
            prefetch_row(<const float *> &self.emissions[word, 0], self.emissions.shape[1])
            word = tokens[place]
            state = self.state_of(labels[place])
            after = self.state_of(labels[place + 1]) if place + 1 < stop else edge
            self.count(word, before, state, after, -1)
            if state == self.classes:
                topic_tokens += count_token(&sampler, counts, word, labels[place], -1)
            total = weigh_exactly(&sampler, counts, word, sums) if self.topical[word] else 0
            state = self.draw(word, before, after, total / (topic_tokens + self.alpha_sum))
            self.count(word, before, state, after, 1)
            labels[place] = sampler.topics + state
            before = state
            if state == self.classes:
                labels[place] = draw_by_lanes(
                    sums, sampler.width, sampler.topics, uniform(sampler.bits)
                )
                topic_tokens += count_token(&sampler, counts, word, labels[place], 1)
    return 0
