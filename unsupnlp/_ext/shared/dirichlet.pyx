"""Dirichlet-multinomial tables, a block of rows at a time.

Each of the first `columns` columns is one multinomial over the rows, and has the prior
Dirichlet(strength[column] * base[:, column]). Emissions have this shape, with words as rows, and
so have transposed transitions. A block sees only part of each column, so a kernel leaves what it
writes unnormalised, and returns sums by column for the caller to complete.
"""

cimport cython
from libc.stdint cimport int32_t
from numpy.random cimport bitgen_t
from numpy.random.c_distributions cimport random_standard_gamma

from unsupnlp._ext.shared.common cimport bits_of, require, uniform
from unsupnlp._ext.shared.simd cimport (
    LANES, add_to, add_to_doubles, lane_max, larger, load, load_ints, log_rising, padded,
    prefetch_row, splat, store, vec, vec_digamma, vec_exp, vec_log,
)

import numpy as np


# A weight below this is zero beside any that has a count.
cdef float NEGLIGIBLE = 1e-12
# The least pseudo-count, which keeps logarithms and digammas finite where the prior is flat zero.
cdef float LEAST_PRIOR = 1e-20


cdef class Block:
    """Rows of a table of counts, with their prior. Counts are whole numbers or expectations."""

    cdef const int32_t[:, ::1] whole
    cdef const float[:, ::1] expected, base
    cdef float[:, ::1] out
    cdef float[::1] strength
    cdef double[:, ::1] sums
    cdef Py_ssize_t rows
    cdef int columns, width
    cdef bint is_whole

    def __init__(self, counts, const float[:, ::1] base, const double[::1] strength):
        self.rows, self.width, self.columns = base.shape[0], base.shape[1], strength.shape[0]
        require(counts.shape == (self.rows, self.width))
        require(0 < self.columns <= self.width and self.width % LANES == 0)
        self.is_whole = counts.dtype == np.int32
        if self.is_whole:
            self.whole = counts
        else:
            self.expected = counts
        self.base = base
        strengths = np.zeros(self.width, np.float32)
        strengths[:self.columns] = strength
        self.strength = strengths

    def evidence(self, const double[:, :] strengths):
        """By row of `strengths`, each column's sum of ln Gamma(count + prior) - ln Gamma(prior)."""
        require(strengths.shape[1] == self.columns)
        padded_strengths = np.zeros((strengths.shape[0], self.width), np.float32)
        padded_strengths[:, :self.columns] = strengths
        cdef const float[:, ::1] rivals = padded_strengths
        sums = self.sums = np.zeros((strengths.shape[0], self.width))
        with nogil:
            sum_evidence(self, rivals)
        return sums[:, :self.columns]

    def smooth(self, float[:, ::1] out, const float[:, ::1] factors):
        """Write count + prior, times `factors` unless that is None.

        By column, return the sum of count + prior, and the sum of prior * ln(count + prior).
        """
        self.prepare(out)
        require(factors is None or factors.shape[0] == self.rows and factors.shape[1] == self.width)
        with nogil:
            write_smoothed(self, factors)
        return np.asarray(self.sums)[:, :self.columns]

    def expect_logs(self, float[:, ::1] out):
        """Write exp(digamma(count + prior)), with each row scaled so that its largest is one.

        By column, return the sum of count + prior, and the sum of count * ln(what was written).
        """
        self.prepare(out)
        with nogil:
            write_expected_logs(self)
        return np.asarray(self.sums)[:, :self.columns]

    def draw(self, float[:, ::1] out, generator):
        """Write a draw from Gamma(count + prior), and return its sum by column."""
        self.prepare(out)
        cdef bitgen_t *bits = bits_of(generator)
        with nogil:
            write_draws(self, bits)
        return np.asarray(self.sums)[:1, :self.columns]

    cdef int prepare(self, float[:, ::1] out) except -1:
        require(out.shape[0] == self.rows and out.shape[1] == self.width)
        self.out, self.sums = out, np.zeros((2, self.width))
        return 0

    # Cython cannot return a vector from a failed check. These read only rows that __init__ checked.
    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    cdef inline vec counts_at(self, Py_ssize_t row, int k) noexcept nogil:
        if self.is_whole:
            return load_ints(&self.whole[row, k])
        return load(&self.expected[row, k])

    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    cdef inline vec prior_at(self, Py_ssize_t row, int k) noexcept nogil:
        return larger(load(&self.base[row, k]) * load(&self.strength[k]), splat(LEAST_PRIOR))


cdef int __fastcall sum_evidence(Block self, const float[:, ::1] strengths) except -1 nogil:
    cdef Py_ssize_t row, rival, k
    cdef vec counts, prior
    for row in range(self.rows):
        for k in range(0, self.width, 8):
            counts = self.counts_at(row, k)
            if lane_max(counts) == 0:
                continue
            for rival in range(strengths.shape[0]):
                prior = load(&self.base[row, k]) * load(&strengths[rival, k])
                prior = larger(prior, splat(LEAST_PRIOR))
                add_to_doubles(&self.sums[rival, k], log_rising(prior, counts))
    return 0


cdef int __fastcall write_smoothed(Block self, const float[:, ::1] factors) except -1 nogil:
    cdef Py_ssize_t row
    cdef int k
    cdef vec prior, smoothed
    for row in range(self.rows):
        for k in range(0, self.width, 8):
            prior = self.prior_at(row, k)
            smoothed = padded(self.counts_at(row, k) + prior, k, self.columns, 0)
            add_to_doubles(&self.sums[0, k], smoothed)
            add_to_doubles(&self.sums[1, k], prior * vec_log(smoothed))
            if factors is not None:
                smoothed = smoothed * load(&factors[row, k])
            store(&self.out[row, k], smoothed)
    return 0


cdef int __fastcall write_expected_logs(Block self) except -1 nogil:
    cdef Py_ssize_t row
    cdef int k
    cdef vec smoothed, logs, largest
    for row in range(self.rows):
        largest = splat(-1e30)
        for k in range(0, self.width, 8):
            smoothed = self.counts_at(row, k) + self.prior_at(row, k)
            logs = padded(vec_digamma(smoothed), k, self.columns, -1e30)
            store(&self.out[row, k], logs)
            add_to_doubles(&self.sums[0, k], smoothed)
            largest = larger(largest, logs)
        largest = splat(lane_max(largest))
        for k in range(0, self.width, 8):
            logs = load(&self.out[row, k]) - largest
            store(&self.out[row, k], vec_exp(logs))
            add_to_doubles(&self.sums[1, k], self.counts_at(row, k) * logs)
    return 0


cdef int __fastcall write_draws(Block self, bitgen_t *bits) except -1 nogil:
    """Gamma(a) is Gamma(a + 1) U^(1/a). Most priors are so small that the second factor, which is
    cheap, is negligible, and the first need not be drawn."""
    cdef Py_ssize_t row
    cdef int k, column
    cdef float *out
    cdef float shapes[LANES]
    cdef vec shape
    for row in range(self.rows):
        out = &self.out[row, 0]
        for column in range(self.columns):
            out[column] = 1 - uniform(bits)
        for k in range(0, self.width, 8):
            shape = self.counts_at(row, k) + self.prior_at(row, k)
            store(shapes, shape)
            shape = vec_exp(vec_log(padded(load(out + k), k, self.columns, 1)) / shape)
            store(out + k, padded(shape, k, self.columns, 0))
            for column in range(k, min(k + LANES, self.columns)):
                if out[column] > NEGLIGIBLE:
                    out[column] *= random_standard_gamma(bits, shapes[column - k] + 1)
            add_to_doubles(&self.sums[0, k], load(out + k))
    return 0


def add_rows(float[:, ::1] table, const int32_t[::1] rows, const float[:, ::1] values):
    """table[rows] += values"""
    require(values.shape[0] == rows.shape[0] and values.shape[1] == table.shape[1])
    require(table.shape[1] % LANES == 0)
    with nogil:
        scatter_rows(table, rows, values)


cdef int __fastcall scatter_rows(
    float[:, ::1] table, const int32_t[::1] rows, const float[:, ::1] values
) except -1 nogil:
    cdef Py_ssize_t row, k, count = rows.shape[0], width = table.shape[1]
    for row in range(count):
        prefetch_row(&table[rows[min(row + 16, count - 1)], 0], width)
        for k in range(0, width, 8):
            add_to(&table[rows[row], k], load(&values[row, k]))
    return 0


def update_mean(
    const float[:, ::1] mean, const int32_t[:, ::1] sample, int samples, float[:, ::1] out
):
    """Write the mean of so many `samples`, from the last one and the `mean` of the others."""
    require(mean.shape[0] == sample.shape[0] == out.shape[0])
    require(mean.shape[1] == sample.shape[1] == out.shape[1])
    cdef Py_ssize_t row, k
    cdef float share = 1.0 / samples
    with nogil:
        for row in range(out.shape[0]):
            for k in range(out.shape[1]):
                out[row, k] = mean[row, k] + share * (<float> sample[row, k] - mean[row, k])
