"""One class for each word type: moves all tokens of a word at once.

With a word taken out of the counts, the log-odds of class k are the sum of

    context   the Dirichlet-multinomial probability of the word's neighbours' classes under a
              class-bigram model (Brown et al. 1992), had the word been in k
    size      attraction * ln(types in k + 1)
    spelling  emphasis[word] * sum over its features f of
              weight[f] * ln((types in k alike in f + prior[value]) / (types in k + f's priors))

Tables are laid out as in hmm.pyx. The sentence boundary is word V, and is always in class K.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport bits_of, require, uniform
from unsupnlp._ext.tagging.neighbours cimport AFTER, BEFORE, gather_classes
from unsupnlp._ext.shared.simd cimport (
    LANES, add_to, draw_column, lane_max, lane_sum, larger, load, load_doubles, load_ints,
    log_rising, padded, splat, store, vec, vec_exp, vec_log,
)

import numpy as np


@cython.final
cdef class ClassSampler:
    """Sweeps that update `classes` in place.

    Word w's neighbours before it are entries `offsets[2 w]` to `offsets[2 w + 1]` of `neighbours`
    and `counts`, and those after it follow. `repeats[w]` counts w next to itself, and
    `totals[w, side]` is the sum of all that on one side. One token counts as `resolution`.
    """

    cdef int tags, width
    cdef float alpha
    cdef uint16_t[::1] classes
    cdef double unit
    cdef const int64_t[::1] offsets, repeats
    cdef const int64_t[:, ::1] totals
    cdef const int32_t[::1] neighbours, counts

    # pairs[BEFORE, c, k] counts class c before class k, and pairs[AFTER] is its transpose.
    cdef double[:, :, ::1] pairs
    cdef double[::1] diagonal
    cdef double[:, ::1] sizes  # by side, the sums of the columns of `pairs`
    # The word at hand: its neighbours by class on each side, and the classes that have any.
    cdef double[:, ::1] context
    cdef int32_t[:, ::1] present
    cdef int present_count[2]
    cdef float[::1] scores

    cdef bint spells
    cdef float attraction
    cdef const int32_t[:, ::1] features
    cdef const float[::1] emphasis, weights, strengths, priors
    cdef int32_t[:, ::1] feature_counts
    cdef int32_t[::1] types

    def __init__(self, int tags, int width, float alpha, uint16_t[::1] classes, bigrams):
        self.tags, self.width, self.alpha, self.classes = tags, width, alpha, classes
        self.offsets, self.neighbours = bigrams.offsets, bigrams.neighbours
        self.counts, self.repeats = bigrams.counts, bigrams.repeats
        self.totals, self.unit = bigrams.totals, 1.0 / bigrams.resolution
        cdef Py_ssize_t words = self.totals.shape[0]
        require(self.totals.shape[1] == 2)
        require(0 < tags < width and width % LANES == 0)
        require(classes.shape[0] == words + 1 and classes[words] == tags)
        require(self.offsets.shape[0] == 2 * words + 1 and self.repeats.shape[0] == words)
        require(self.offsets[2 * words] == self.neighbours.shape[0] == self.counts.shape[0])
        self.pairs = np.zeros((2, width, width))
        self.sizes, self.context = np.zeros((2, width)), np.zeros((2, width))
        self.present = np.empty((2, width + 1), np.int32)
        self.scores = np.empty(width, np.float32)
        with nogil:
            count_pairs(self)
        pairs = np.asarray(self.pairs)
        pairs[AFTER] = pairs[BEFORE].T
        self.diagonal = pairs[BEFORE].diagonal().copy()

    def use_spelling(self, spelling, float attraction, const float[::1] emphasis):
        """From now on, weigh the size and spelling terms too."""
        self.features, self.weights = spelling.features, spelling.weights
        self.strengths, self.priors = spelling.strengths, spelling.priors
        require(self.features.shape[0] == emphasis.shape[0] == self.totals.shape[0])
        require(self.features.shape[1] == self.weights.shape[0] == self.strengths.shape[0])
        self.spells, self.attraction, self.emphasis = True, attraction, emphasis
        self.feature_counts = np.zeros((self.priors.shape[0], self.width), np.int32)
        self.types = np.zeros(self.width, np.int32)
        cdef Py_ssize_t word
        with nogil:
            for word in range(self.features.shape[0]):
                self.count_spelling(word, self.classes[word], 1)

    def pair_counts(self):
        """How often each class comes before each other."""
        return np.asarray(self.pairs)[BEFORE].copy()

    def sweep(
        self, Py_ssize_t start, Py_ssize_t stop, float temperature, float[:, ::1] beliefs, generator
    ):
        """Redraw the classes of words `start` to `stop`; at temperature 0, take the best.

        Each word's conditional is added to its row of `beliefs`, unless that is None.
        """
        require(0 <= start <= stop <= self.totals.shape[0])
        cdef float *sums = NULL
        if beliefs is not None:
            require(beliefs.shape[0] >= stop and beliefs.shape[1] == self.width)
            sums = &beliefs[0, 0]
        cdef bitgen_t *bits = bits_of(generator)
        with nogil:
            sweep_words(self, start, stop, temperature, sums, bits)

    cdef inline int gather_context(self, Py_ssize_t word) except -1 nogil:
        cdef int side, index
        gather_classes(
            word, self.offsets, self.neighbours, self.counts, self.classes, self.context,
            self.present, self.present_count,
        )
        for side in range(2):
            for index in range(self.present_count[side]):
                self.context[side, self.present[side, index]] *= self.unit
        return 0

    cdef inline int count_word(self, Py_ssize_t word, int tag, int change) except -1 nogil:
        cdef int side, index, other
        cdef double count
        for side in range(2):
            for index in range(self.present_count[side]):
                other = self.present[side, index]
                count = change * self.context[side, other]
                self.pairs[side, other, tag] += count
                self.pairs[1 - side, tag, other] += count
        for side in range(2):
            self.pairs[side, tag, tag] += change * self.unit * self.repeats[word]
            self.sizes[side, tag] += change * self.unit * self.totals[word, side]
        self.diagonal[tag] = self.pairs[BEFORE, tag, tag]
        if self.spells:
            self.count_spelling(word, tag, change)
        return 0

    cdef inline int count_spelling(self, Py_ssize_t word, int tag, int change) except -1 nogil:
        cdef Py_ssize_t feature
        for feature in range(self.features.shape[1]):
            self.feature_counts[self.features[word, feature], tag] += change
        self.types[tag] += change
        return 0


cdef int count_pairs(ClassSampler self) except -1 nogil:
    cdef Py_ssize_t word, entry
    cdef int side, tag, other
    for word in range(self.totals.shape[0]):
        tag = self.classes[word]
        for side in range(2):
            self.sizes[side, tag] += self.unit * self.totals[word, side]
        self.pairs[BEFORE, tag, tag] += self.unit * self.repeats[word]
        for entry in range(self.offsets[2 * word], self.offsets[2 * word + 1]):
            other = self.classes[self.neighbours[entry]]
            self.pairs[BEFORE, other, tag] += self.unit * self.counts[entry]
    for tag in range(self.tags):  # each token that nothing else follows ends a sentence
        self.pairs[BEFORE, tag, self.tags] = self.sizes[AFTER, tag]
        for other in range(self.tags):
            self.pairs[BEFORE, tag, self.tags] -= self.pairs[BEFORE, tag, other]
    return 0


cdef int __fastcall sweep_words(
    ClassSampler self,
    Py_ssize_t start,
    Py_ssize_t stop,
    float temperature,
    float *beliefs,
    bitgen_t *bits,
) except -1 nogil:
    cdef Py_ssize_t word
    cdef int k, tag
    cdef vec score, best
    cdef float *belief
    for word in range(start, stop):
        self.gather_context(word)
        tag = self.classes[word]
        self.count_word(word, tag, -1)
        best = splat(-1e30)
        for k in range(0, self.width, 8):
            score_context(self, word, k)
            if self.spells:
                score_spelling(self, word, k)
            score = padded(load(&self.scores[k]), k, self.tags, -1e30)
            store(&self.scores[k], score)
            best = larger(best, score)
        if temperature:
            belief = beliefs + word * self.width if beliefs else NULL
            tag = draw_class(self, lane_max(best), temperature, belief, bits)
        else:
            for k in range(self.tags):
                if self.scores[k] > self.scores[tag]:
                    tag = k
        self.classes[word] = tag
        self.count_word(word, tag, 1)
    return 0


cdef inline int draw_class(
    ClassSampler self, float best, float temperature, float *belief, bitgen_t *bits
) except -1 nogil:
    cdef vec weight, sums = splat(0)
    cdef int k
    for k in range(0, self.width, 8):
        weight = vec_exp((load(&self.scores[k]) - splat(best)) / splat(temperature))
        store(&self.scores[k], weight)
        sums = sums + weight
    if belief:
        for k in range(0, self.width, 8):
            add_to(belief + k, load(&self.scores[k]) / splat(lane_sum(sums)))
    return draw_column(&self.scores[0], self.width, self.tags, uniform(bits))


cdef inline vec rising(vec x, double count) noexcept nogil:
    """ln x (x + 1) ... (x + count - 1). Most counts are one or two."""
    if count == 1:
        return vec_log(x)
    if count == 2:
        return vec_log(x * (x + splat(1)))
    return log_rising(x, splat(count))


cdef inline int score_context(ClassSampler self, Py_ssize_t word, int k) except -1 nogil:
    cdef vec alpha = splat(self.alpha)
    cdef vec alphas = splat((self.tags + 1) * self.alpha), score = splat(0)
    cdef int side, index, other
    for side in range(2):
        score = score - rising(
            load_doubles(&self.sizes[side, k]) + alphas, self.unit * self.totals[word, side]
        )
    for side in range(2):
        for index in range(self.present_count[side]):
            other = self.present[side, index]
            score = score + rising(
                load_doubles(&self.pairs[side, other, k]) + alpha, self.context[side, other]
            )
    # Neighbours in the word's own class, on either side, and its repeats all go to one cell.
    cdef vec before = load_doubles(&self.context[BEFORE, k])
    cdef vec after = load_doubles(&self.context[AFTER, k])
    cdef vec cell = load_doubles(&self.diagonal[k]) + alpha
    if self.repeats[word] or lane_max(before * after) > 0:
        score = score + log_rising(cell + before, after + splat(self.unit * self.repeats[word]))
        score = score - log_rising(cell, after)
    store(&self.scores[k], score)
    return 0


cdef inline int score_spelling(ClassSampler self, Py_ssize_t word, int k) except -1 nogil:
    cdef vec types = load_ints(&self.types[k]), alike, score = splat(0)
    cdef Py_ssize_t feature
    cdef int value
    for feature in range(self.features.shape[1]):
        value = self.features[word, feature]
        alike = load_ints(&self.feature_counts[value, k]) + splat(self.priors[value])
        alike = alike / (types + splat(self.strengths[feature]))
        score = score + splat(self.weights[feature]) * vec_log(alike)
    score = splat(self.emphasis[word]) * score + splat(self.attraction) * vec_log(types + splat(1))
    add_to(&self.scores[k], score)
    return 0
