"""The beam sampler's pass over sentences (Van Gael et al. 2008).

Each step of the old tagging draws a slice u, evenly from zero to its probability. Given the slices,
a tagging is as likely as its emissions if each of its steps is likelier than that step's slice, and
else impossible. So only finitely many states matter. Tables are laid out as in hmm.pyx.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport bits_of, require

import numpy as np


def sample_beam(
    const double[:, ::1] transitions,
    const float[:, ::1] emissions,
    const double[::1] scale,
    const int32_t[::1] tokens,
    const int64_t[::1] offsets,
    const double[::1] slices,
    uint16_t[::1] labels,
    generator,
):
    """Redraw `labels`. A sentence has a slice for each token, and then one for its end."""
    cdef Py_ssize_t tags = transitions.shape[0] - 1, sentences = offsets.shape[0] - 1
    require(transitions.shape[1] == tags + 1 and emissions.shape[1] >= tags == scale.shape[0])
    require(offsets[sentences] == tokens.shape[0] == labels.shape[0])
    require(slices.shape[0] == tokens.shape[0] + sentences)
    by_probability = np.argsort(np.negative(transitions), axis=1, kind="stable")
    cdef const int64_t[:, ::1] targets = by_probability
    cdef const double[:, ::1] falling = -np.sort(np.negative(transitions), axis=1)
    # Row 0 is the boundary before the sentence.
    cdef double[:, ::1] forward = np.zeros((np.diff(offsets).max() + 1, tags + 1))
    cdef bitgen_t *bits = bits_of(generator)
    cdef Py_ssize_t sentence, first, length, position, j, k, following
    cdef const double *own_slices
    cdef double total
    forward[0, tags] = 1
    with nogil:
        for sentence in range(sentences):
            first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
            own_slices = &slices[first + sentence]
            for position in range(length):
                for k in range(tags + 1):
                    forward[position + 1, k] = 0
                for j in range(tags + 1):
                    for k in range(tags + 1 if forward[position, j] else 0):
                        if falling[j, k] < own_slices[position]:
                            break
                        forward[position + 1, targets[j, k]] += forward[position, j]
                total = forward[position + 1, tags] = 0
                for k in range(tags):
                    forward[position + 1, k] *= emissions[tokens[first + position], k] * scale[k]
                    total += forward[position + 1, k]
                total = 1 / total
                for k in range(tags):
                    forward[position + 1, k] *= total
                # The old tagging is always possible, and must not be rounded to zero.
                k = labels[first + position]
                forward[position + 1, k] = max(forward[position + 1, k], 1e-250)
            following = tags
            for position in range(length, 0, -1):
                total = 0
                for j in range(tags):
                    if transitions[j, following] < own_slices[position]:
                        forward[position, j] = 0
                    total += forward[position, j]
                total *= bits.next_double(bits.state)
                for j in range(tags):
                    if forward[position, j]:
                        following, total = j, total - forward[position, j]
                        if total < 0:
                            break
                labels[first + position - 1] = following
