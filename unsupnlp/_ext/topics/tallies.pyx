"""Counts of counts, from which a topic model's evidence and priors follow."""

from libc.stdint cimport int32_t, int64_t, uint16_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.topics.lda cimport count_topics, keep_over_one

import numpy as np


cdef enum:
    BLOCK = 2048


def count_values(const int32_t[::1] values, int64_t[::1] small):
    """Add the values but 0 to the histogram `small`. Return those too large for it."""
    require(small.shape[0] > 1)
    result = np.empty(values.shape[0], np.int32)
    cdef int32_t[::1] large = result
    cdef int32_t kept[BLOCK]
    cdef int32_t value
    cdef Py_ssize_t block, start, stop, index, size, filled, found = 0
    with nogil:
        for block in range((values.shape[0] + BLOCK - 1) // BLOCK):
            start = block * BLOCK
            stop = min(start + BLOCK, values.shape[0])
            # Most values are 0 or 1. They are sifted out by vectors, and then one by one.
            size = keep_over_one(&values[start], (stop - start) // 8, kept, &small[1])
            for index in range(stop - stop % 8, stop):
                small[1] += values[index] == 1
                kept[size] = values[index]
                size += 1
            filled = 0
            for index in range(size):
                kept[filled] = value = kept[index]
                filled += value > 1
            for index in range(filled):
                if kept[index] < small.shape[0]:
                    small[kept[index]] += 1
                else:
                    large[found] = kept[index]
                    found += 1
    return result[:found]


def document_cells(const uint16_t[::1] labels, const int64_t[::1] offsets, int topics):
    """Return three rows. Each column is a document, a topic that it has, and its count there."""
    require(labels.shape[0] == offsets[offsets.shape[0] - 1])
    cdef Py_ssize_t documents = offsets.shape[0] - 1
    result = np.empty((3, min(labels.shape[0], documents * topics) + 1), np.int32)
    cdef int32_t[:, ::1] cells = result
    cdef int width = (topics + 7) // 8 * 8
    cdef int32_t[::1] counts = np.zeros(width + 1, np.int32)
    cdef Py_ssize_t document, place, start, size, topic, found = 0
    with nogil:
        for document in range(documents):
            start = offsets[document]
            size = offsets[document + 1] - start
            if size:
                count_topics(&counts[0], topics, width, &labels[start], size)
            # Look at each topic or at each token, whichever are fewer.
            for place in range(min(size, topics)):
                topic = place if size >= topics else min(labels[start + place], topics)
                cells[0, found] = document
                cells[1, found] = topic
                cells[2, found] = counts[topic]
                found += counts[topic] > 0  # with no branch: an empty cell is written over
                counts[topic] = 0
    return result[:, :found]
