"""Models 1 and 2 (Brown et al. 1993): each target word picks a source word by itself.

Each kernel turns a grid's cells into posteriors, and returns each pair's log-likelihood ratio.
"""

from libc.stdint cimport int64_t

from unsupnlp._ext.shared.common cimport Product, log_of, multiply_by, require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair, row_width
from unsupnlp._ext.shared.simd cimport (
    add_to, lane_sum, larger, load, one_at, padded, splat, store, vec, vec_exp,
)

import numpy as np


cdef inline double normalize(float *row, Py_ssize_t width) noexcept nogil:
    cdef vec sums = splat(0)
    cdef Py_ssize_t k
    for k in range(0, width, 8):
        sums = sums + load(row + k)
    cdef float total = lane_sum(sums)
    for k in range(0, width, 8):
        store(row + k, load(row + k) * splat((<float> 1) / total))
    return total


def uniform_posteriors(Grid grid, float nulls, float null_share):
    """Model 1, with `nulls` null words and a further `null_share` of the probability for them."""
    result = np.empty(grid.pairs)
    cdef double[::1] likelihoods = result
    with nogil:
        weigh_uniformly(grid, nulls, null_share, likelihoods)
    return result


cdef int __fastcall weigh_uniformly(
    Grid grid, float nulls, float null_share, double[::1] likelihoods
) except -1 nogil:
    cdef Py_ssize_t index, row
    cdef Pair pair
    cdef Product likelihood
    cdef float null_weight
    for index in range(grid.pairs):
        find_pair(grid, index, &pair)
        likelihood = Product(0, 1)
        null_weight = nulls + pair.source_length * null_share / (1 - null_share)
        for row in range(pair.target_length):
            pair.cells[row * pair.width] *= null_weight
        for row in range(pair.target_length):
            multiply_by(
                &likelihood,
                normalize(pair.cells + row * pair.width, pair.width)
                / (pair.source_length + null_weight),
            )
        likelihoods[index] = log_of(&likelihood)
    return 0


def diagonal_posteriors(Grid grid, float tension, float null_share):
    """Model 2, with P(i | j) as exp(-tension * distance from the diagonal) (Dyer et al. 2013).

    Also return the slope and the curvature of the expected log-likelihood in `tension`.
    """
    result, moments = np.empty(grid.pairs), np.zeros(2)
    cdef double[::1] likelihoods = result, moment_view = moments
    cdef float[:, ::1] rows = np.empty((3, row_width(grid.longest_source)), np.float32)
    with nogil:
        weigh_diagonally(grid, tension, null_share, rows, likelihoods, moment_view)
    return result, moments


cdef int __fastcall weigh_diagonally(
    Grid grid,
    float tension,
    float null_share,
    float[:, ::1] rows,
    double[::1] likelihoods,
    double[::1] moments,
) except -1 nogil:
    cdef Py_ssize_t index, row, k
    cdef Pair pair
    cdef Product likelihood
    cdef float *cells
    cdef float *places = &rows[0, 0]
    cdef float *distances = &rows[1, 0]
    cdef vec distance, prior, priors, firsts, seconds, seen, null
    cdef float total, mean, linked
    for index in range(grid.pairs):
        find_pair(grid, index, &pair)
        likelihood = Product(0, 1)
        for k in range(pair.width):
            places[k] = (k - 0.5) / pair.source_length
        for row in range(pair.target_length):
            cells = pair.cells + row * pair.width
            priors = firsts = seconds = seen = splat(0)
            null = splat(cells[0] * null_share / (1 - null_share))
            for k in range(0, pair.width, 8):
                distance = load(places + k) - splat((row + 0.5) / pair.target_length)
                distance = larger(distance, -distance)
                prior = padded(vec_exp(distance * splat(-tension)), k, pair.source_length + 1, 0)
                prior = prior - prior * one_at(0, k)
                priors, firsts = priors + prior, firsts + prior * distance
                seconds = seconds + prior * distance * distance
                store(cells + k, load(cells + k) * prior)
                store(distances + k, distance)
            total = lane_sum(priors)
            add_to(cells, null * splat(total) * one_at(0, 0))
            multiply_by(&likelihood, normalize(cells, pair.width) * (1 - null_share) / total)
            for k in range(0, pair.width, 8):
                seen = seen + load(cells + k) * load(distances + k)
            mean, linked = lane_sum(firsts) / total, 1 - cells[0]
            moments[0] += linked * mean - (lane_sum(seen) - cells[0] * distances[0])
            moments[1] += linked * (lane_sum(seconds) / total - mean * mean)
        likelihoods[index] = log_of(&likelihood)
    return 0


def table_posteriors(
    Grid grid, const float[::1] table, const int64_t[::1] starts, double[::1] counts
):
    """Model 2 with a table P(i | j, I, J), whose J rows of I + 1 begin at the pair's `starts`.

    A start of -1 gives Model 1. Posteriors are added to `counts`, which is laid out as `table`.
    """
    require(starts.shape[0] == grid.pairs and counts.shape[0] == table.shape[0])
    result = np.empty(grid.pairs)
    cdef double[::1] likelihoods = result
    cdef Py_ssize_t index, row, column, start
    cdef Pair pair
    cdef Product likelihood
    cdef float *cells
    with nogil:
        for index in range(grid.pairs):
            find_pair(grid, index, &pair)
            likelihood = Product(0, 1)
            for row in range(pair.target_length):
                cells = pair.cells + row * pair.width
                start = starts[index] + row * (pair.source_length + 1)
                if starts[index] < 0:
                    multiply_by(
                        &likelihood, normalize(cells, pair.width) / (pair.source_length + 1)
                    )
                    continue
                for column in range(pair.source_length + 1):
                    cells[column] *= table[start + column]
                multiply_by(&likelihood, normalize(cells, pair.width))
                for column in range(pair.source_length + 1):
                    counts[start + column] += cells[column]
            likelihoods[index] = log_of(&likelihood)
    return result
