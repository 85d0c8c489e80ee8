"""A tag for each token: their counts, and a Gibbs sweep over them under fixed parameters.

Tables are laid out as in hmm.pyx.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport bits_of, require
from unsupnlp._ext.shared.redraw cimport redraw
from unsupnlp._ext.shared.simd cimport (
    LANES, flush_denormals, lane_sum, load, restore_denormals, splat, store, vec,
)

import numpy as np


def sample_tokens(
    int tags,
    const float[:, ::1] transitions,
    const float[:, ::1] emissions,
    const float[::1] scale,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    uint16_t[::1] labels,
    generator,
):
    """Redraw each of `labels` in turn given its neighbours, under fixed parameters."""
    cdef int width = transitions.shape[1]
    require(0 < tags < width and width % LANES == 0)
    require(transitions.shape[0] == emissions.shape[1] == scale.shape[0] == width)
    require(offsets[offsets.shape[0] - 1] == tokens.shape[0] == labels.shape[0])
    cdef const float[:, ::1] entering = np.asarray(transitions) * np.asarray(scale)
    cdef const float[:, ::1] leaving = np.asarray(transitions).T.copy()
    cdef float[::1] weights = np.empty(width, np.float32)
    cdef bitgen_t *bits = bits_of(generator)
    cdef unsigned mode = flush_denormals()
    try:
        with nogil:
            sweep_fixed(tags, entering, leaving, emissions, tokens, offsets, labels, weights, bits)
    finally:
        restore_denormals(mode)


cdef int __fastcall sweep_fixed(
    int tags,
    const float[:, ::1] entering,
    const float[:, ::1] leaving,
    const float[:, ::1] emissions,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    uint16_t[::1] labels,
    float[::1] weights,
    bitgen_t *bits,
) except -1 nogil:
    cdef Py_ssize_t sentence, token, end
    cdef int k, previous, following, width = weights.shape[0]
    cdef vec weight, sums
    for sentence in range(offsets.shape[0] - 1):
        previous, end = tags, offsets[sentence + 1]
        for token in range(offsets[sentence], end):
            following = labels[token + 1] if token + 1 < end else tags
            sums = splat(0)
            for k in range(0, width, 8):
                weight = load(&entering[previous, k]) * load(&leaving[following, k])
                weight = weight * load(&emissions[tokens[token], k])
                store(&weights[k], weight)
                sums = sums + weight
            previous = redraw(&weights[0], width, tags, lane_sum(sums), labels[token], bits)
            labels[token] = previous
    return 0


def recount(
    int tags,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    const uint16_t[::1] old,
    const uint16_t[::1] new,
    int32_t[:, ::1] transition_counts,
    int32_t[:, ::1] emission_counts,
):
    """Move the counts from labels `old`, or from nothing if None, to `new`; say how many moved."""
    cdef Py_ssize_t sentence, token, end, changed = 0
    cdef int previous, following
    cdef bint fresh = old is None
    require(offsets[offsets.shape[0] - 1] == tokens.shape[0] == new.shape[0])
    require(fresh or old.shape[0] == new.shape[0])
    require(tags < transition_counts.shape[0] == transition_counts.shape[1])
    require(tags < emission_counts.shape[1])
    with nogil:
        for sentence in range(offsets.shape[0] - 1):
            previous, end = tags, offsets[sentence + 1]
            for token in range(offsets[sentence], end):
                if fresh:
                    transition_counts[previous, new[token]] += 1
                    transition_counts[new[token], tags] += token + 1 == end
                    emission_counts[tokens[token], new[token]] += 1
                elif old[token] != new[token]:
                    following = old[token + 1] if token + 1 < end else tags
                    transition_counts[previous, old[token]] -= 1
                    transition_counts[old[token], following] -= 1
                    emission_counts[tokens[token], old[token]] -= 1
                    transition_counts[previous, new[token]] += 1
                    transition_counts[new[token], following] += 1
                    emission_counts[tokens[token], new[token]] += 1
                    changed += 1
                previous = new[token]
    return changed
