"""A linear-chain conditional random field (Lafferty et al. 2001) that learns from partial labels.

    P(tags | words) ∝ exp Σ_i (Σ_f value[i, f] weights[f, tag_i] + transitions[tag_i-1, tag_i])

A token's label is a row of `evidence`, with a factor for each tag: all ones if nothing is known.
The gradient of ln Σ_tags P(tags | words) Π_i evidence[label_i, tag_i] is the difference between
the features' expectations with those factors and without (Tsuboi et al. 2008). A token's share of
it is times the token's strength. Sentences of one token make this a plain softmax.

A token's features are the numbers of its word's vector, which have the first rows of `weights`, and
its `rows` among the rest, in which -1 is no feature.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from unsupnlp._ext.shared.checks cimport require
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_max, lane_sum, larger, load, padded, prefetch_row,
    restore_denormals, splat, store, vec, vec_exp,
)
from unsupnlp._ext.tagging.adagrad cimport ascend, kept

import numpy as np

# No factor is under e^-25 of the largest, so that float32 holds any path that evidence forces.
cdef float FLOOR = -25
cdef float LEAST_GRADIENT = 0.002


cdef inline void add_scaled(float *target, const float *row, float scale, int width) noexcept nogil:
    cdef int k
    for k in range(0, width, 8):
        add_to(target + k, load(row + k) * splat(scale))


cdef inline float dot(const float *left, const float *right, int width) noexcept nogil:
    cdef vec total = splat(0)
    cdef int k
    for k in range(0, width, 8):
        total += load(left + k) * load(right + k)
    return lane_sum(total)


cdef inline float normalised(
    float *target, const float *left, const float *right, int width
) noexcept nogil:
    """Store the product of two rows, scaled to sum to one. Return what its sum was."""
    cdef float total = dot(left, right, width)
    cdef int k
    for k in range(0, width, 8):
        store(target + k, load(left + k) * load(right + k) * splat(1 / total))
    return total


@cython.final
cdef class Chain:
    cdef int tags, width, dimensions, templates
    cdef float[:, ::1] weights, transitions, weight_squares, transition_squares
    cdef float[:, ::1] by_word
    cdef const int32_t[:, ::1] rows
    cdef const float[:, ::1] vectors, evidence
    cdef const int32_t[::1] words, labels
    cdef const float[::1] strengths
    cdef const int64_t[::1] offsets
    # Of one sentence. Each of the last three has a table without the evidence, and one with it.
    cdef float[:, ::1] values, emissions, steps, step_gradients
    cdef float[::1] row
    cdef float[:, :, ::1] forward, backward, marginals

    def __init__(self, weights, transitions, examples):
        self.weights, self.transitions = weights, transitions
        self.tags, self.width = transitions.shape
        self.rows, self.vectors, self.words = examples.rows, examples.vectors, examples.words
        self.labels, self.evidence = examples.labels, examples.evidence
        self.strengths, self.offsets = examples.strengths, examples.offsets
        self.dimensions, self.templates = self.vectors.shape[1], self.rows.shape[1]
        require(self.width % 8 == 0 and self.width == weights.shape[1] == self.evidence.shape[1])
        tokens = examples.offsets[len(examples.offsets) - 1]
        require(tokens == len(self.rows) == len(self.words) == len(self.labels))
        require(tokens == len(self.strengths) and len(weights) > self.dimensions)
        longest = np.diff(examples.offsets).max(initial=1)
        self.values = np.ones((longest, self.dimensions + self.templates), np.float32)
        self.emissions = np.empty((longest, self.width), np.float32)
        self.forward, self.backward, self.marginals = np.empty(
            (3, 2, longest, self.width), np.float32
        )
        self.steps, self.step_gradients = np.zeros((2, self.tags, self.width), np.float32)
        self.row = np.empty(self.width, np.float32)

    def posteriors(self):
        """By token and tag, given the evidence."""
        result = np.empty((self.rows.shape[0], self.width), np.float32)
        cdef float[:, ::1] posteriors = result
        self.by_word = np.empty((len(self.vectors) + 1, self.width), np.float32)
        with nogil:
            decode(self, posteriors)
        return result

    def learn(self, const int64_t[::1] order, squares, float rate, float dropout, uint64_t seed):
        """A step for each sentence in `order`, in place. Return the labels' log-likelihood."""
        self.weight_squares, self.transition_squares = squares
        require(squares[0].shape == (self.weights.shape[0], self.width))
        require(squares[1].shape == (self.tags, self.width))
        cdef double likelihood
        with nogil:
            likelihood = learn_all(self, order, rate, dropout, seed)
        return likelihood

    cdef inline void decode(self, float[:, ::1] posteriors) noexcept nogil:
        cdef Py_ssize_t sentence, first, size, place
        cdef int k
        for place in range(self.vectors.shape[0]):
            self.weigh_vector(&self.by_word[place, 0], place, &self.values[0, 0])
        self.exponentiate_transitions()
        for sentence in range(self.offsets.shape[0] - 1):
            first = self.offsets[sentence]
            size = self.offsets[sentence + 1] - first
            self.emit(first, size, &self.by_word[0, 0])
            self.forward_backward(first, size, 1)
            for place in range(size):
                for k in range(0, self.width, 8):
                    store(&posteriors[first + place, k], load(&self.marginals[1, place, k]))

    cdef inline double learn_all(
        self, const int64_t[::1] order, float rate, float dropout, uint64_t stream
    ) noexcept nogil:
        cdef Py_ssize_t index, first, size, place, feature
        cdef double likelihood = 0
        for index in range(order.shape[0]):
            first = self.offsets[order[index]]
            size = self.offsets[order[index] + 1] - first
            for place in range(size):
                for feature in range(self.values.shape[1]):
                    self.values[place, feature] = kept(&stream, dropout)
            if size > 1:
                self.exponentiate_transitions()
            self.emit(first, size, NULL)
            likelihood += self.forward_backward(first, size, 1)
            likelihood -= self.forward_backward(first, size, 0)
            for place in range(size):
                self.update_weights(first + place, place, rate)
            if size > 1:
                self.update_transitions(first, size, rate)
        return likelihood

    cdef inline void exponentiate(
        self, float *target, const float *scores, float top
    ) noexcept nogil:
        cdef int k
        cdef vec relative
        for k in range(0, self.width, 8):
            relative = larger(load(scores + k) - splat(top), splat(FLOOR))
            store(target + k, padded(vec_exp(relative), k, self.tags, 0))

    cdef inline float largest(self, const float *scores) noexcept nogil:
        cdef vec top = splat(scores[0])
        cdef int k
        for k in range(0, self.width, 8):
            top = larger(top, padded(load(scores + k), k, self.tags, scores[0]))
        return lane_max(top)

    cdef inline void exponentiate_transitions(self) noexcept nogil:
        cdef float top = self.transitions[0, 0]
        cdef int tag
        for tag in range(self.tags):
            top = max(top, self.largest(&self.transitions[tag, 0]))
        for tag in range(self.tags):
            self.exponentiate(&self.steps[tag, 0], &self.transitions[tag, 0], top)

    cdef inline void weigh_vector(
        self, float *scores, Py_ssize_t word, const float *values
    ) noexcept nogil:
        cdef Py_ssize_t feature
        cdef float value
        memset(scores, 0, self.width * sizeof(float))
        for feature in range(self.dimensions):
            value = values[feature] * self.vectors[word, feature]
            add_scaled(scores, &self.weights[feature, 0], value, self.width)

    cdef inline void emit(
        self, Py_ssize_t first, Py_ssize_t size, const float *by_word
    ) noexcept nogil:
        """Any `by_word` has what `weigh_vector` gives for each word."""
        cdef Py_ssize_t place, token, feature, row
        cdef int width = self.width, templates = self.templates
        cdef const float *weights = &self.weights[self.dimensions, 0]
        cdef const float *values
        cdef const int32_t *rows
        cdef float *scores = &self.row[0]
        for place in range(size):
            token, values = first + place, &self.values[place, 0]
            rows = &self.rows[token, 0]
            for feature in range(templates if token + 1 < self.rows.shape[0] else 0):
                prefetch_row(weights + max(rows[templates + feature], 0) * width, width)
            if by_word:
                memcpy(scores, by_word + self.words[token] * width, width * sizeof(float))
            else:
                self.weigh_vector(scores, self.words[token], values)
            for feature in range(templates):
                row = rows[feature]  # one that is unseen adds nothing, and costs no branch
                add_scaled(
                    scores, weights + max(row, 0) * width,
                    values[self.dimensions + feature] * (row >= 0), width,
                )
            self.exponentiate(&self.emissions[place, 0], scores, self.largest(scores))

    cdef inline double forward_backward(
        self, Py_ssize_t first, Py_ssize_t size, int informed
    ) noexcept nogil:
        """Fill the tables that are `informed` by the evidence, or the others. Return ln Z.

        A token's own factor is in both its `forward` and its `backward` row.
        """
        cdef Py_ssize_t place
        cdef int tag, k, width = self.width
        cdef float *row = &self.row[0]
        cdef float *own
        cdef const float *evidence
        cdef double log_total = 0
        for place in range(size):
            own = &self.backward[informed, place, 0]
            evidence = &self.evidence[self.labels[first + place], 0]
            for k in range(0, width, 8):
                store(own + k, load(&self.emissions[place, k]))
                if informed:
                    store(own + k, load(own + k) * load(evidence + k))
                store(row + k, splat(place == 0))
            for tag in range(self.tags if place else 0):
                add_scaled(row, &self.steps[tag, 0], self.forward[informed, place - 1, tag], width)
            log_total += log(normalised(&self.forward[informed, place, 0], own, row, width))
        for place in range(size - 1, -1, -1):
            for k in range(0, width, 8):
                store(row + k, splat(1))
            for tag in range(self.tags if place + 1 < size else 0):
                row[tag] = dot(&self.steps[tag, 0], &self.backward[informed, place + 1, 0], width)
            own = &self.backward[informed, place, 0]
            normalised(own, own, row, width)
            own = &self.forward[informed, place, 0]
            normalised(&self.marginals[informed, place, 0], own, row, width)
        return log_total

    cdef inline void update_weights(
        self, Py_ssize_t token, Py_ssize_t place, float rate
    ) noexcept nogil:
        cdef float *gradient = &self.row[0]
        cdef float *weights
        cdef float *squares
        cdef Py_ssize_t feature, row
        cdef int k, width = self.width
        cdef float value
        for k in range(0, width, 8):
            store(gradient + k, load(&self.marginals[1, place, k]))
        add_scaled(gradient, &self.marginals[0, place, 0], -1, width)
        if self.strengths[token] == 0 or self.largest(gradient) < LEAST_GRADIENT:
            return
        for feature in range(self.dimensions + self.templates):
            value, row = self.strengths[token] * self.values[place, feature], feature
            if feature < self.dimensions:
                value *= self.vectors[self.words[token], feature]
            else:
                row = self.dimensions + self.rows[token, feature - self.dimensions]
                value *= row >= self.dimensions
            if value != 0:
                weights, squares = &self.weights[row, 0], &self.weight_squares[row, 0]
                for k in range(width):
                    ascend(weights + k, squares + k, value * gradient[k], rate)

    cdef inline void update_transitions(
        self, Py_ssize_t first, Py_ssize_t size, float rate
    ) noexcept nogil:
        cdef Py_ssize_t place, cell, cells = self.tags * self.width
        cdef int tag, informed, width = self.width
        cdef float strength, total
        cdef const float *before
        cdef const float *after
        cdef float *gradients = &self.step_gradients[0, 0]
        cdef const float *steps = &self.steps[0, 0]
        cdef float *weights = &self.transitions[0, 0]
        cdef float *squares = &self.transition_squares[0, 0]
        memset(gradients, 0, cells * sizeof(float))
        for place in range(1, size):
            strength = min(self.strengths[first + place - 1], self.strengths[first + place])
            for informed in range(2 if strength else 0):
                before = &self.forward[informed, place - 1, 0]
                after = &self.backward[informed, place, 0]
                total = 0
                for tag in range(self.tags):
                    total += before[tag] * dot(steps + tag * width, after, width)
                total = (strength if informed else -strength) / total
                for tag in range(self.tags):
                    add_scaled(gradients + tag * width, after, total * before[tag], width)
        for cell in range(cells):
            ascend(weights + cell, squares + cell, gradients[cell] * steps[cell], rate)


cdef void __fastcall decode(Chain chain, float[:, ::1] posteriors) noexcept nogil:
    cdef unsigned mode = flush_denormals()
    chain.decode(posteriors)
    restore_denormals(mode)


cdef double __fastcall learn_all(
    Chain chain, const int64_t[::1] order, float rate, float dropout, uint64_t seed
) noexcept nogil:
    cdef unsigned mode = flush_denormals()
    cdef double likelihood = chain.learn_all(order, rate, dropout, seed)
    restore_denormals(mode)
    return likelihood
