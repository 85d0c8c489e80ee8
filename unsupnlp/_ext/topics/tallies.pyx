"""Counts of counts, from which a topic model's evidence and priors follow."""

from libc.stdint cimport int32_t, int64_t, uint16_t

from unsupnlp._ext.shared.common cimport require

import numpy as np


def count_values(const int32_t[:] values, int64_t[::1] small):
    """Add the values to the histogram `small`, and return those that are too large for it."""
    result = np.empty(values.shape[0] + 1, np.int32)
    cdef int32_t[::1] large = result
    cdef int64_t[:, ::1] tallies = np.zeros((4, small.shape[0] + 1), np.int64)
    cdef Py_ssize_t index, found = 0, size = small.shape[0]
    with nogil:
        for index in range(values.shape[0]):
            tallies[index & 3, min(values[index], size)] += 1  # four, so that zeros need not wait
            if values[index] >= size:
                large[found] = values[index]
                found += 1
    np.asarray(small)[:] += np.sum(tallies, axis=0)[:size]
    return result[:found]


def document_cells(const uint16_t[::1] labels, const int64_t[::1] offsets, int topics):
    """Return three rows. Each column is a document, a topic that it has, and its count there."""
    require(labels.shape[0] == offsets[offsets.shape[0] - 1])
    cdef Py_ssize_t documents = offsets.shape[0] - 1
    result = np.empty((3, min(labels.shape[0], documents * topics) + 1), np.int32)
    cdef int32_t[:, ::1] cells = result
    cdef int32_t[::1] counts = np.zeros(topics + 1, np.int32)
    cdef Py_ssize_t document, place, start, size, topic, found = 0
    with nogil:
        for document in range(documents):
            start = offsets[document]
            size = offsets[document + 1] - start
            for place in range(start, start + size):
                counts[min(labels[place], topics)] += 1
            counts[topics] = 0
            # Look at each topic or at each token, whichever are fewer.
            for place in range(min(size, topics)):
                topic = place if size >= topics else min(labels[start + place], topics)
                cells[0, found] = document
                cells[1, found] = topic
                cells[2, found] = counts[topic]
                found += counts[topic] > 0  # with no branch: an empty cell is written over
                counts[topic] = 0
    return result[:, :found]
