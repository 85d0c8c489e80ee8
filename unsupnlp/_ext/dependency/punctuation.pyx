"""Heads for punctuation, once the words have theirs. No arcs cross."""

from libc.stdint cimport int64_t

from unsupnlp._ext.shared.common cimport require

import numpy as np


def attach_punctuation(
    const int64_t[::1] offsets, const int64_t[::1] positions, const int64_t[::1] heads
):
    """Each token's head in its sentence, from 1, with 0 for the root.

    The words are the tokens at `positions`. `heads` indexes the words, with -1 for each sentence's
    one root. Punctuation at either end belongs to the root. Between two phrases, it belongs to the
    dependent one. A sentence with no words has its first token as its root.
    """
    require(len(heads) == len(positions))
    result = np.empty(offsets[len(offsets) - 1], np.int64)
    cdef int64_t[::1] found = result
    cdef const Py_ssize_t[::1] firsts = np.searchsorted(positions, offsets)
    cdef Py_ssize_t sentence, start, word, root, token, owner
    with nogil:
        for sentence in range(offsets.shape[0] - 1):
            start = root = offsets[sentence]
            for word in range(firsts[sentence], firsts[sentence + 1]):
                if heads[word] < 0:
                    root = positions[word]
            for token in range(start, offsets[sentence + 1]):
                found[token] = 0 if token == root else root - start + 1
            for word in range(firsts[sentence], firsts[sentence + 1]):
                if heads[word] >= 0:
                    found[positions[word]] = positions[heads[word]] - start + 1
                if word > firsts[sentence] and positions[word] > positions[word - 1] + 1:
                    owner = positions[phrase_set_off(&heads[0], word)]
                    for token in range(positions[word - 1] + 1, positions[word]):
                        found[token] = owner - start + 1
    return result


cdef bint dominates(const int64_t *heads, Py_ssize_t above, Py_ssize_t word) noexcept nogil:
    while word >= 0 and word != above:
        word = heads[word]
    return word == above


cdef Py_ssize_t phrase_set_off(const int64_t *heads, Py_ssize_t after) noexcept nogil:
    """The largest dependent that starts at the word `after`, or else that ends just before it."""
    cdef Py_ssize_t word = after, below = -1
    # In a projective tree, a word that is before `after` and above it is above `after - 1` too.
    while word >= after and not dominates(heads, word, after - 1):
        word, below = heads[word], word
    if word < after:
        return below
    below = after - 1
    while heads[below] != word:
        below = heads[below]
    return below
