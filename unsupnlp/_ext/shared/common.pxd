# What every kernel needs: shape checks, random numbers, and long products that do not underflow.

from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport log
from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.checks cimport require  # no-cython-lint


cdef inline int answer_signals() except -1 nogil:
    """For a kernel whose work cannot be cut into short calls."""
    with gil:
        return PyErr_CheckSignals()


cdef inline aligned_table(Py_ssize_t rows, Py_ssize_t width):
    """Floats with no value yet, placed so that no vector straddles two cache lines."""
    import numpy as np
    memory = np.empty(rows * width + 16, np.float32)
    cdef float[::1] view = memory
    cdef Py_ssize_t skip = (64 - <size_t> &view[0] % 64) // 4
    return memory[skip:skip + rows * width].reshape(rows, width)


cdef inline bitgen_t *bits_of(generator) except NULL:
    """The stream of a numpy Generator, which no other thread may use meanwhile."""
    return <bitgen_t *> PyCapsule_GetPointer(generator.bit_generator.capsule, "BitGenerator")


cdef inline float uniform(bitgen_t *bits) noexcept nogil:
    """In [0, 1)."""
    return (bits.next_uint32(bits.state) >> 8) * <float> (1.0 / 16777216)


cdef struct Product:
    double logarithm
    double pending


cdef inline void multiply_by(Product *product, double factor) noexcept nogil:
    product.pending *= factor
    if not 1e-200 < product.pending < 1e200:
        product.logarithm += log(product.pending)
        product.pending = 1


cdef inline double log_of(const Product *product) noexcept nogil:
    return product.logarithm + log(product.pending)
