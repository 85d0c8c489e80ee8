"""A distribution over a sentence's binary trees, with no labels: a CRF over spans.

A span runs between two *fences*, the places before and after words. Its state is

    relu(its first fence as a start + its last fence as an end + the vector of its width)

and its score is that times `scorer`. A tree is as likely as the exponential of its spans' scores.
"""

cimport cython
from libc.math cimport logf
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_max, lane_sum, larger, load, padded, restore_denormals, splat,
    store, vec, vec_exp,
)

import numpy as np


cdef float LEAST_POSTERIOR = 1e-12  # of a span that passes any down to its children


@cython.final
cdef class SpanLayer:
    cdef const float[:, ::1] fences, widths
    cdef const float[::1] scorer
    cdef Py_ssize_t size

    def __init__(self, fences, widths, scorer):
        """A row of `fences` has a fence as a start, and then as an end. The last of `widths`
        stands for all that are wider."""
        self.fences, self.widths, self.scorer, self.size = fences, widths, scorer, len(scorer)
        require(self.size % 8 == 0 and len(widths) > 0)
        require(self.fences.shape[1] == 2 * self.size == 2 * self.widths.shape[1])

    def states(self, const int32_t[:, ::1] spans):
        """The state of each span, which is given as its two fences."""
        require(spans.shape[1] == 2)
        result = np.empty((spans.shape[0], self.size), np.float32)
        cdef float[:, ::1] states = result
        with nogil:
            fill_states(self, spans, states)
        return result


cdef struct Terms:
    float *start
    float *end
    float *width


cdef inline Terms terms_of(SpanLayer layer, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Terms terms
    terms.start = <float *> &layer.fences[start, 0]
    terms.end = <float *> &layer.fences[end, layer.size]
    terms.width = <float *> &layer.widths[min(end - start, layer.widths.shape[0]) - 1, 0]
    return terms


cdef inline vec state_at(Terms terms, Py_ssize_t k) noexcept nogil:
    return larger(load(terms.start + k) + load(terms.end + k) + load(terms.width + k), splat(0))


cdef int __fastcall fill_states(
    SpanLayer layer, const int32_t[:, ::1] spans, float[:, ::1] states
) except -1 nogil:
    cdef Py_ssize_t span, k
    cdef Terms terms
    for span in range(spans.shape[0]):
        terms = terms_of(layer, spans[span, 0], spans[span, 1])
        for k in range(0, layer.size, 8):
            store(&states[span, k], state_at(terms, k))
    return 0


@cython.final
cdef class SpanChart:
    """Works on one sentence after another. Their words start at `offsets`, and none is empty."""

    cdef SpanLayer layer
    cdef const int64_t[::1] offsets
    cdef Py_ssize_t first, length  # the sentence's first fence, and its words
    # By start and then end, but for those that are by end. Inside scores are logarithms.
    cdef float[:, ::1] scores, inside, inside_by_end, posteriors, posteriors_by_end

    def __init__(self, SpanLayer layer, offsets):
        lengths = np.diff(offsets)
        cdef Py_ssize_t longest = lengths.max()
        require(lengths.min() > 0 and lengths.sum() + len(lengths) == layer.fences.shape[0])
        self.layer, self.offsets = layer, offsets
        cdef float[:, :, ::1] tables = np.zeros((5, longest + 1, longest + 8), np.float32)
        self.scores, self.inside, self.inside_by_end = tables[0], tables[1], tables[2]
        self.posteriors, self.posteriors_by_end = tables[3], tables[4]

    def likely_spans(self, float threshold):
        """The fences and the measures of the spans whose posteriors reach `threshold`.

        They are in the order of their ends, and then from the shortest.
        """
        lengths = np.diff(self.offsets)
        # A sentence's posteriors sum to under twice its length. Rounding gets the rest.
        room = np.minimum(lengths * (lengths + 1) // 2, 3 * lengths / max(threshold, 1e-9)).sum()
        fences, measures = np.empty((int(room), 2), np.int32), np.empty((int(room), 3), np.float32)
        cdef int32_t[:, ::1] spans = fences
        cdef float[:, ::1] values = measures
        cdef Py_ssize_t sentence, count = 0
        cdef unsigned mode = flush_denormals()
        with nogil:
            for sentence in range(self.offsets.shape[0] - 1):
                fill_chart(self, sentence)
                count = list_likely(self, threshold, spans, values, count)
        restore_denormals(mode)
        return fences[:count], measures[:count]

    def add_tree_gradients(self, SpanLayer out, const int32_t[:, ::1] spans, float least):
        """Add the gradient of some trees' negative log-probability to `out`, and return that.

        `spans` are the trees', as fences. Errors of less than `least` are passed over.
        """
        cdef Py_ssize_t sentences = self.offsets.shape[0] - 1, sentence, span, first, start, end
        require(self.layer.size == out.size and self.layer.fences.shape[0] == out.fences.shape[0])
        require(spans.shape[0] == 2 * self.offsets[sentences] - sentences)
        cdef double loss = 0
        cdef unsigned mode = flush_denormals()
        with nogil:
            for sentence in range(sentences):
                fill_chart(self, sentence)
                loss += self.inside[0, self.length]
                first = 2 * self.offsets[sentence] - sentence
                for span in range(first, first + 2 * self.length - 1):
                    start, end = spans[span, 0] - self.first, spans[span, 1] - self.first
                    loss -= self.scores[start, end]
                    self.posteriors[start, end] -= 1
                pass_scores_back(self, out, least)
        restore_denormals(mode)
        return loss


cdef Py_ssize_t list_likely(
    SpanChart self, float threshold, int32_t[:, ::1] spans, float[:, ::1] measures, Py_ssize_t count
) except -1 nogil:
    cdef Py_ssize_t start, end
    for end in range(1, self.length + 1):
        for start in range(end - 1, -1, -1):
            if self.posteriors[start, end] >= threshold and count < spans.shape[0]:
                spans[count, 0], spans[count, 1] = self.first + start, self.first + end
                measures[count, POSTERIOR] = self.posteriors[start, end]
                measures[count, INSIDE] = self.inside[start, end]
                measures[count, CHILDREN] = self.inside[start, end] - self.scores[start, end]
                count += 1
    return count


cdef int __fastcall fill_chart(SpanChart self, Py_ssize_t sentence) except -1 nogil:
    cdef Py_ssize_t start, end, width, k
    cdef Terms terms
    cdef vec sums
    self.first = self.offsets[sentence] + sentence
    self.length = self.offsets[sentence + 1] - self.offsets[sentence]
    for start in range(self.length + 1):
        for end in range(self.length + 1):
            self.posteriors[start, end] = self.posteriors_by_end[start, end] = 0
    for width in range(2, self.length + 1):  # a single word is in every tree, and needs no score
        for start in range(self.length - width + 1):
            end, sums = start + width, splat(0)
            terms = terms_of(self.layer, self.first + start, self.first + end)
            for k in range(0, self.layer.size, 8):
                sums = sums + state_at(terms, k) * load(&self.layer.scorer[k])
            self.scores[start, end] = lane_sum(sums)
            self.inside[start, end] = self.scores[start, end] + log_children(self, start, end)
            self.inside_by_end[end, start] = self.inside[start, end]
    self.posteriors[0, self.length] = 1
    for width in range(self.length, 0, -1):
        for start in range(self.length - width + 1):
            end = start + width
            self.posteriors[start, end] += self.posteriors_by_end[end, start]
            if self.posteriors[start, end] > LEAST_POSTERIOR:
                pass_down(self, start, end)
    return 0


# Cython cannot return a vector from a failed check.
@cython.boundscheck(False)
@cython.initializedcheck(False)
cdef inline vec children_at(
    SpanChart self, Py_ssize_t start, Py_ssize_t middle, Py_ssize_t end
) noexcept nogil:
    """The sums of the children's inside scores, for eight places from `middle` on."""
    cdef vec sums = load(&self.inside[start, middle]) + load(&self.inside_by_end[end, middle])
    return padded(sums, middle, end, -1e30)


cdef inline float log_children(SpanChart self, Py_ssize_t start, Py_ssize_t end) except? -1 nogil:
    cdef Py_ssize_t middle
    cdef vec largest = splat(-1e30), sums = splat(0)
    for middle in range(start + 1, end, 8):
        largest = larger(largest, children_at(self, start, middle, end))
    cdef float shift = lane_max(largest)
    for middle in range(start + 1, end, 8):
        sums = sums + vec_exp(children_at(self, start, middle, end) - splat(shift))
    return shift + logf(lane_sum(sums))


cdef inline int pass_down(SpanChart self, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    cdef Py_ssize_t middle
    cdef vec shares, shift = splat(self.scores[start, end] - self.inside[start, end])
    cdef vec posterior = splat(self.posteriors[start, end])
    for middle in range(start + 1, end, 8):
        shares = posterior * vec_exp(children_at(self, start, middle, end) + shift)
        add_to(&self.posteriors[start, middle], shares)
        add_to(&self.posteriors_by_end[end, middle], shares)
    return 0


def add_state_gradients(
    SpanLayer layer, SpanLayer out, const int32_t[:, ::1] spans, const float[:, ::1] gradients
):
    """Add the gradients of these spans' states to `out`, which is laid out as `layer`."""
    require(spans.shape[0] == gradients.shape[0] and gradients.shape[1] == layer.size == out.size)
    with nogil:
        pass_states_back(layer, out, spans, gradients)


cdef inline void pass_back(Terms terms, Terms out, Py_ssize_t k, vec gradient) noexcept nogil:
    # This is 1 where the state is positive, and else 0.
    cdef vec slope = -larger(state_at(terms, k) * splat(-1e30), splat(-1))
    add_to(out.start + k, slope * gradient)
    add_to(out.end + k, slope * gradient)
    add_to(out.width + k, slope * gradient)


cdef int __fastcall pass_states_back(
    SpanLayer layer, SpanLayer out, const int32_t[:, ::1] spans, const float[:, ::1] gradients
) except -1 nogil:
    cdef Py_ssize_t span, k
    cdef Terms terms, out_terms
    for span in range(spans.shape[0]):
        terms = terms_of(layer, spans[span, 0], spans[span, 1])
        out_terms = terms_of(out, spans[span, 0], spans[span, 1])
        for k in range(0, layer.size, 8):
            pass_back(terms, out_terms, k, load(&gradients[span, k]))
    return 0


cdef int __fastcall pass_scores_back(SpanChart chart, SpanLayer out, float least) except -1 nogil:
    cdef Py_ssize_t start, end, k
    cdef Terms terms, out_terms
    cdef vec error
    for start in range(chart.length):
        for end in range(start + 2, chart.length + 1):
            if -least < chart.posteriors[start, end] < least:
                continue
            error = splat(chart.posteriors[start, end])
            terms = terms_of(chart.layer, chart.first + start, chart.first + end)
            out_terms = terms_of(out, chart.first + start, chart.first + end)
            for k in range(0, out.size, 8):
                add_to(<float *> &out.scorer[k], error * state_at(terms, k))
                pass_back(terms, out_terms, k, error * load(&chart.layer.scorer[k]))
    return 0
