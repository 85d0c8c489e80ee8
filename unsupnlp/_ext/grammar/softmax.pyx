"""Multinomial logistic regression over sparse binary features, by AdaGrad (Duchi et al. 2011)."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.shared.simd cimport (
    lane_max, lane_sum, larger, load, padded, splat, store, vec, vec_exp,
)

import numpy as np


def adagrad_epoch(
    float[:, ::1] weights,
    float[:, ::1] squares,
    const int32_t[:, ::1] features,
    const float[:, ::1] targets,
    const int64_t[::1] order,
    float rate,
):
    """One step for each example of `order`. An example's `targets` sum to its weight.

    `weights`, by feature and padded class, and their gradients' summed `squares` are updated.
    """
    require(weights.shape[0] == squares.shape[0] and weights.shape[1] == squares.shape[1])
    require(features.shape[0] == targets.shape[0] and targets.shape[1] <= weights.shape[1])
    require(weights.shape[1] % 8 == 0)
    cdef float[::1] scores = np.empty(weights.shape[1], np.float32)
    with nogil:
        take_steps(weights, squares, features, targets, order, rate, scores)


cdef int __fastcall take_steps(
    float[:, ::1] weights,
    float[:, ::1] squares,
    const int32_t[:, ::1] features,
    const float[:, ::1] targets,
    const int64_t[::1] order,
    float rate,
    float[::1] scores,
) except -1 nogil:
    cdef Py_ssize_t step, example, feature, k, width = weights.shape[1], classes = targets.shape[1]
    cdef vec score, largest, sums
    cdef float weight
    cdef float *row
    cdef float *row_squares
    for step in range(order.shape[0]):
        example, largest, sums, weight = order[step], splat(-1e30), splat(0), 0
        for k in range(0, width, 8):
            score = splat(0)
            for feature in range(features.shape[1]):
                score = score + load(&weights[features[example, feature], k])
            store(&scores[k], padded(score, k, classes, -1e30))
            largest = larger(largest, load(&scores[k]))
        for k in range(0, width, 8):
            store(&scores[k], vec_exp(load(&scores[k]) - splat(lane_max(largest))))
            sums = sums + load(&scores[k])
        for k in range(classes):
            weight += targets[example, k]
        for k in range(classes):
            scores[k] = weight * scores[k] / lane_sum(sums) - targets[example, k]
        for feature in range(features.shape[1]):
            row = &weights[features[example, feature], 0]
            row_squares = &squares[features[example, feature], 0]
            for k in range(width):
                row_squares[k] += scores[k] * scores[k]
                row[k] -= rate * scores[k] / sqrtf(row_squares[k])
    return 0
