# What the vectors of an arc's two ends add to its score: a biaffine form (Dozat and Manning 2017).
#
#     score(head, word) = v[head] · (matrix[side] v[word] + bias[side] + alike * v[word])
#     score(ROOT, word) = v[word] · root
#
# `alike` weighs each dimension on both sides, so a few arcs can teach it that near vectors attract.
# A side's table has a row for each dimension of the dependent, and then its bias.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from unsupnlp._ext.shared.simd cimport add_to, lane_sum, load, splat, vec
from unsupnlp._ext.tagging.adagrad cimport ascend, kept


cdef struct Products:
    Py_ssize_t dimensions, size
    float *weights  # the two sides' tables, then `alike`, then `root`
    const float *given  # the sentence's vectors
    float *vectors  # the same, after dropout
    float *wanted  # by side and word: what a head's vector is multiplied by
    float *gradients  # of `wanted`
    float *root_gradient
    float *row


cdef inline Py_ssize_t count_weights(Py_ssize_t dimensions) noexcept nogil:
    return (2 * (dimensions + 1) + 2) * dimensions


cdef inline float *table_of(Products *own, float *weights, Py_ssize_t side) noexcept nogil:
    """After the second side's come `alike` and `root`."""
    return weights + side * (own.dimensions + 1) * own.dimensions


cdef inline void add_times(
    float *target, const float *row, float scale, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(0, width, 8):
        add_to(target + k, load(row + k) * splat(scale))


cdef inline void add_products(
    float *target, const float *left, const float *right, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(0, width, 8):
        add_to(target + k, load(left + k) * load(right + k))


cdef inline void place_products(
    Products *own, const float *given, Py_ssize_t size, float *memory
) noexcept nogil:
    """Turn to a sentence. `memory` has room for 5 rows for each word, and for 2 more."""
    cdef Py_ssize_t cells = size * own.dimensions
    own.given, own.size = given, size
    own.vectors, own.wanted, own.gradients = memory, memory + cells, memory + 3 * cells
    own.root_gradient, own.row = memory + 5 * cells, memory + 5 * cells + own.dimensions
    memset(own.gradients, 0, (2 * cells + own.dimensions) * sizeof(float))


cdef inline void project(Products *own, uint64_t *stream, float dropout) noexcept nogil:
    """Fill `vectors` and `wanted`. With no `stream`, nothing is dropped."""
    cdef Py_ssize_t side, word, k, width = own.dimensions
    cdef const float *table
    cdef const float *vector
    cdef float *wanted
    for k in range(own.size * width):
        own.vectors[k] = own.given[k] * (kept(stream, dropout) if stream else 1)
    for side in range(2):
        table = table_of(own, own.weights, side)
        for word in range(own.size):
            vector = own.vectors + word * width
            wanted = own.wanted + (side * own.size + word) * width
            memcpy(wanted, table + width * width, width * sizeof(float))
            add_products(wanted, table_of(own, own.weights, 2), vector, width)
            for k in range(width):
                if vector[k] != 0:
                    add_times(wanted, table + k * width, vector[k], width)


cdef inline float arc_product(Products *own, Py_ssize_t head, Py_ssize_t word) noexcept nogil:
    """A word that is its own head is the root."""
    cdef Py_ssize_t k, width = own.dimensions
    cdef const float *wanted = own.wanted + ((word > head) * own.size + word) * width
    cdef vec total = splat(0)
    if head == word:
        wanted = table_of(own, own.weights, 2) + width
    for k in range(0, width, 8):
        total += load(own.vectors + head * width + k) * load(wanted + k)
    return lane_sum(total)


cdef inline void add_gradient(
    Products *own, Py_ssize_t head, Py_ssize_t word, float gradient
) noexcept nogil:
    cdef Py_ssize_t width = own.dimensions
    cdef float *target = own.gradients + ((word > head) * own.size + word) * width
    if head == word:
        target = own.root_gradient
    add_times(target, own.vectors + head * width, gradient, width)


cdef inline void ascend_row(
    Products *own, float *squares, Py_ssize_t place, float rate
) noexcept nogil:
    """Take a step along `row` with the weights from `place` on, and clear it."""
    cdef Py_ssize_t k
    for k in range(own.dimensions):
        ascend(own.weights + place + k, squares + place + k, own.row[k], rate)
    memset(own.row, 0, own.dimensions * sizeof(float))


cdef inline void update_products(Products *own, float *squares, float rate) noexcept nogil:
    cdef Py_ssize_t side, word, k, width = own.dimensions
    cdef const float *gradients
    cdef float value
    memset(own.row, 0, width * sizeof(float))
    for side in range(2):
        gradients = own.gradients + side * own.size * width
        for k in range(width + 1):
            for word in range(own.size):
                value = own.vectors[word * width + k] if k < width else 1
                if value != 0:
                    add_times(own.row, gradients + word * width, value, width)
            ascend_row(own, squares, (side * (width + 1) + k) * width, rate)
    for word in range(2 * own.size):
        gradients = own.gradients + word * width
        add_products(own.row, gradients, own.vectors + word % own.size * width, width)
    ascend_row(own, squares, count_weights(width) - 2 * width, rate)
    memcpy(own.row, own.root_gradient, width * sizeof(float))
    ascend_row(own, squares, count_weights(width) - width, rate)
