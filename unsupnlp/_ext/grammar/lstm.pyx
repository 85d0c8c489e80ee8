"""One direction of an LSTM whose input and forget gates are coupled (Greff et al. 2017).

    keep, show, half = sigmoid(the token's input + the last output @ weights)
    cell = keep * the last cell + (1 - keep) * (2 * half - 1)
    output = show * cell

Four sentences of like length go in step, since a product has four rows at a time.
"""

cimport cython
from libc.stdint cimport int64_t

from unsupnlp._ext.shared.wide cimport multiply
from unsupnlp._ext.shared.common cimport aligned_table, require
from unsupnlp._ext.shared.simd cimport (
    flush_denormals, larger, load, restore_denormals, splat, store, vec, vec_exp,
)

import numpy as np


cdef enum:
    ABREAST = 4


@cython.final
cdef class Lstm:
    """A pass over some sentences. Each table has a row for each token."""

    cdef readonly object outputs, last_outputs
    cdef float[:, ::1] gates, cells, output_rows, last_output_rows
    cdef const int64_t[::1] firsts, lengths  # by sentence, from the longest
    cdef Py_ssize_t size, direction
    # By sentence in step: what goes into the product with the weights, and what comes out.
    cdef float[:, ::1] narrow, wide, carried

    def __init__(
        self,
        float[:, ::1] inputs,
        const float[::1] biases,
        const float[:, ::1] weights,
        offsets,
        bint backwards,
    ):
        """`inputs` has each token's terms of keep, show and half, and is overwritten."""
        self.size = weights.shape[0]
        require(self.size % 8 == 0 and offsets[len(offsets) - 1] == inputs.shape[0])
        require(inputs.shape[1] == weights.shape[1] == biases.shape[0] == 3 * self.size)
        lengths = np.diff(offsets)
        order = np.argsort(-lengths, kind="stable")
        self.lengths = lengths[order]
        self.firsts = offsets[order + 1] - 1 if backwards else offsets[order]
        self.direction = -1 if backwards else 1
        self.gates = inputs
        cdef Py_ssize_t tokens = inputs.shape[0], end = 3 * tokens
        table = aligned_table(end + 2 * ABREAST, self.size)
        self.outputs, self.last_outputs = table[:tokens], table[tokens:2 * tokens]
        cdef float[:, ::1] rows = table  # a view of a view is far quicker to make
        self.output_rows, self.last_output_rows = rows[:tokens], rows[tokens:2 * tokens]
        self.cells = rows[2 * tokens:end]
        self.narrow, self.carried = rows[end:end + ABREAST], rows[end + ABREAST:]
        self.wide = aligned_table(ABREAST, 3 * self.size)
        cdef unsigned mode = flush_denormals()
        with nogil:
            go_forward(self, biases, weights)
        restore_denormals(mode)

    def input_gradients(self, const float[:, :] gradients, const float[:, ::1] transposed_weights):
        """From the gradients of the outputs. It overwrites the gates, so it is called only once."""
        require(gradients.shape[0] == self.gates.shape[0] and gradients.shape[1] == self.size)
        require(gradients.strides[1] == sizeof(float))
        require(transposed_weights.shape[0] == 3 * self.size == 3 * transposed_weights.shape[1])
        cdef unsigned mode = flush_denormals()
        with nogil:
            go_back(self, gradients, transposed_weights)
        restore_denormals(mode)
        return np.asarray(self.gates)

    cdef inline Py_ssize_t token(self, Py_ssize_t sentence, Py_ssize_t step) except -2 nogil:
        """The one that a sentence has at this step, or -1."""
        if sentence >= self.lengths.shape[0] or step >= self.lengths[sentence]:
            return -1
        return self.firsts[sentence] + self.direction * step

    cdef inline int clear(self) except -1 nogil:
        self.narrow[:, :] = 0
        self.carried[:, :] = 0
        self.wide[:, :] = 0
        return 0


cdef inline vec sigmoid(vec x) noexcept nogil:
    return splat(1) / (splat(1) + vec_exp(-larger(x, splat(-20))))


cdef int __fastcall go_forward(
    Lstm self, const float[::1] biases, const float[:, ::1] weights
) except -1 nogil:
    cdef Py_ssize_t first, step, row, token, k, size = self.size
    cdef float *gates
    cdef vec keep, show, new, cell
    for first in range(0, self.lengths.shape[0], 4):
        self.clear()
        for step in range(self.lengths[first]):
            multiply(
                &self.narrow[0, 0], size, 1, &weights[0, 0], &self.wide[0, 0],
                ABREAST, size, 3 * size, False,
            )
            for row in range(ABREAST):
                token = self.token(first + row, step)
                if token < 0:
                    break
                gates = &self.gates[token, 0]
                for k in range(0, 3 * size, 8):
                    new = load(gates + k) + load(&self.wide[row, k]) + load(&biases[k])
                    store(gates + k, sigmoid(new))
                for k in range(0, size, 8):
                    keep, show = load(gates + k), load(gates + size + k)
                    new = splat(2) * load(gates + 2 * size + k) - splat(1)
                    cell = new + keep * (load(&self.carried[row, k]) - new)
                    store(&self.carried[row, k], cell)
                    store(&self.cells[token, k], cell)
                    store(&self.last_output_rows[token, k], load(&self.narrow[row, k]))
                    store(&self.narrow[row, k], show * cell)
                    store(&self.output_rows[token, k], show * cell)
    return 0


cdef int __fastcall go_back(
    Lstm self, const float[:, :] gradients, const float[:, ::1] transposed_weights
) except -1 nogil:
    cdef Py_ssize_t first, step, row, token, k, size = self.size
    cdef float *gates
    cdef vec keep, show, half, last_cell, output, by_output, by_cell, one = splat(1)
    for first in range(0, self.lengths.shape[0], 4):
        self.clear()
        for step in range(self.lengths[first] - 1, -1, -1):
            multiply(
                &self.wide[0, 0], 3 * size, 1, &transposed_weights[0, 0], &self.narrow[0, 0],
                ABREAST, 3 * size, size, False,
            )
            for row in range(ABREAST):
                token = self.token(first + row, step)
                if token < 0:
                    break
                gates = &self.gates[token, 0]
                for k in range(0, size, 8):
                    keep, show = load(gates + k), load(gates + size + k)
                    half = load(gates + 2 * size + k)  # new is 2 * half - 1
                    last_cell = load(&self.cells[token - self.direction, k]) if step else splat(0)
                    by_output = load(&gradients[token, k]) + load(&self.narrow[row, k])
                    by_cell = by_output * show + load(&self.carried[row, k])
                    store(&self.carried[row, k], by_cell * keep)
                    by_cell = by_cell * (one - keep)
                    store(gates + k, by_cell * keep * (last_cell + one - half - half))
                    output = load(&self.output_rows[token, k])
                    store(gates + size + k, by_output * output * (one - show))
                    store(gates + 2 * size + k, by_cell * (half + half) * (one - half))
                for k in range(0, 3 * size, 8):
                    store(&self.wide[row, k], load(gates + k))
    return 0
