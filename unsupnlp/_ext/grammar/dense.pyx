"""The arithmetic of a small neural network. Matrices' widths are multiples of eight.

No row of a product depends on the other rows or on threads, which BLAS does not promise.
"""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from unsupnlp._ext.shared.wide cimport multiply
from unsupnlp._ext.shared.common cimport aligned_table, require
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_max, lane_sum, larger, load, padded, prefetch_row,
    restore_denormals, splat, store, vec, vec_exp,
)

import numpy as np


cdef enum:
    BLOCK = 64  # rows of a long matrix that are worked on while they are in the cache
    AHEAD = 2  # tokens whose embeddings are fetched before they are needed


def product(const float[:, ::1] left, const float[:, ::1] right):
    """left @ right"""
    require(left.shape[1] == right.shape[0] and right.shape[1] % 8 == 0)
    result = aligned_table(left.shape[0] + 4, right.shape[1])
    cdef float[:, ::1] out = result, last_rows = np.zeros((4, left.shape[1]), np.float32)
    with nogil:
        multiply_rows(left, right, out, last_rows)
    return result[:left.shape[0]]


cdef int __fastcall multiply_rows(
    const float[:, ::1] left, const float[:, ::1] right, float[:, ::1] out, float[:, ::1] last_rows
) except -1 nogil:
    cdef int whole = left.shape[0] & ~3, inner = left.shape[1], width = right.shape[1]
    if whole:
        multiply(&left[0, 0], inner, 1, &right[0, 0], &out[0, 0], whole, inner, width, False)
    if whole < left.shape[0]:
        memcpy(&last_rows[0, 0], &left[whole, 0], (left.shape[0] - whole) * inner * sizeof(float))
        multiply(&last_rows[0, 0], inner, 1, &right[0, 0], &out[whole, 0], 4, inner, width, False)
    return 0


def add_outer_products(const float[:, ::1] left, const float[:, ::1] right, float[:, ::1] out):
    """out += left.T @ right"""
    require(left.shape[0] == right.shape[0] and left.shape[1] % 4 == 0 == right.shape[1] % 8)
    require(out.shape[0] == left.shape[1] and out.shape[1] == right.shape[1])
    with nogil:
        multiply_columns(left, right, out)


cdef int __fastcall multiply_columns(
    const float[:, ::1] left, const float[:, ::1] right, float[:, ::1] out
) except -1 nogil:
    cdef Py_ssize_t block, first
    cdef int rows = out.shape[0], width = out.shape[1], inner
    for block in range((left.shape[0] + BLOCK - 1) // BLOCK):
        first = block * BLOCK
        inner = min(<Py_ssize_t> BLOCK, left.shape[0] - first)
        multiply(&left[first, 0], 1, rows, &right[first, 0], &out[0, 0], rows, inner, width, True)
    return 0


def softmax(float[:, ::1] scores, const float[::1] biases, int first, int count):
    """Make `count` columns from `first` on into probabilities, and their padding into zeros."""
    require(first % 8 == 0 and 0 < count and first + (count + 7) // 8 * 8 <= scores.shape[1])
    require(biases.shape[0] == scores.shape[1])
    with nogil:
        normalise_rows(scores, biases, first, count)


cdef int __fastcall normalise_rows(
    float[:, ::1] scores, const float[::1] biases, int first, int count
) except -1 nogil:
    cdef Py_ssize_t index, k
    cdef float *row
    cdef vec largest, odds, sums
    for index in range(scores.shape[0]):
        row, largest, sums = &scores[index, first], splat(-1e30), splat(0)
        for k in range(0, count, 8):
            store(row + k, padded(load(row + k) + load(&biases[first + k]), k, count, -1e30))
            largest = larger(largest, load(row + k))
        largest = splat(lane_max(largest))
        for k in range(0, count, 8):
            odds = vec_exp(larger(load(row + k) - largest, splat(-40)))
            store(row + k, padded(odds, k, count, 0))
            sums = sums + load(row + k)
        sums = splat(1 / lane_sum(sums))
        for k in range(0, count, 8):
            store(row + k, load(row + k) * sums)
    return 0


def embedded(const float[:, ::1] embeddings, const int32_t[:, ::1] features):
    """For each token, the sum of its features' embeddings. A feature of -1 has none."""
    require(embeddings.shape[1] % 8 == 0)
    result = np.zeros((features.shape[0], embeddings.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        add_embeddings(embeddings, features, out)
    return result


cdef int __fastcall add_embeddings(
    const float[:, ::1] embeddings, const int32_t[:, ::1] features, float[:, ::1] out
) except -1 nogil:
    cdef Py_ssize_t token, column, feature, k, width = embeddings.shape[1]
    for token in range(features.shape[0]):
        for column in range(features.shape[1]):
            if token + AHEAD < features.shape[0]:
                prefetch_row(&embeddings[max(0, features[token + AHEAD, column]), 0], width)
            feature = features[token, column]
            for k in range(0, width if feature >= 0 else 0, 8):
                add_to(&out[token, k], load(&embeddings[feature, k]))
    return 0


def adagrad_step(
    float[:, ::1] embeddings,
    float[::1] squares,
    const int32_t[:, ::1] features,
    const float[:, ::1] gradients,
    float rate,
):
    """Move each token's embeddings against its gradient. Each has one sum of mean `squares`."""
    require(squares.shape[0] == embeddings.shape[0] and features.shape[0] == gradients.shape[0])
    require(gradients.shape[1] == embeddings.shape[1] and embeddings.shape[1] % 8 == 0)
    with nogil:
        move_embeddings(embeddings, squares, features, gradients, rate)


cdef int __fastcall move_embeddings(
    float[:, ::1] embeddings,
    float[::1] squares,
    const int32_t[:, ::1] features,
    const float[:, ::1] gradients,
    float rate,
) except -1 nogil:
    cdef Py_ssize_t token, column, feature, k, width = embeddings.shape[1]
    cdef vec sums, step
    cdef float square
    for token in range(features.shape[0]):
        sums = splat(0)
        for k in range(0, width, 8):
            sums = sums + load(&gradients[token, k]) * load(&gradients[token, k])
        square = lane_sum(sums) / width
        for column in range(features.shape[1]):
            feature = features[token, column]
            if feature >= 0:
                squares[feature] += square
                step = splat(-rate / sqrtf(squares[feature]))
                for k in range(0, width, 8):
                    add_to(&embeddings[feature, k], step * load(&gradients[token, k]))
    return 0


cdef struct Adam:
    float rate, momentum, memory, shrinkage


def adam_step(
    float[::1] weights,
    float[:, ::1] moments,
    const float[::1] gradient,
    float rate,
    float momentum,
    float memory,
    float decay,
):
    """A step of AdamW. `moments` has the running means of the gradient, and of its square."""
    require(weights.shape[0] == gradient.shape[0] == moments.shape[1] and moments.shape[0] == 2)
    cdef Adam adam = Adam(rate, momentum, memory, 1 - rate * decay)
    cdef unsigned mode = flush_denormals()
    with nogil:
        move_weights(&weights[0], &moments[0, 0], &moments[1, 0], &gradient[0], len(weights), adam)
    restore_denormals(mode)


cdef void __fastcall move_weights(
    float *weights, float *means, float *squares, const float *gradient, Py_ssize_t size, Adam adam
) noexcept nogil:
    cdef Py_ssize_t k
    cdef float one = 1, least = 1e-8
    for k in range(size):
        means[k] += (one - adam.momentum) * (gradient[k] - means[k])
        squares[k] += (one - adam.memory) * (gradient[k] * gradient[k] - squares[k])
        weights[k] = adam.shrinkage * weights[k] - adam.rate * means[k] / sqrtf(squares[k] + least)
