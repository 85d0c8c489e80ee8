# What the learners from labels share: AdaGrad's step (Duchi et al. 2011), and dropout.

from libc.math cimport sqrtf
from libc.stdint cimport uint64_t


cdef inline void ascend(float *weight, float *square, float gradient, float rate) noexcept nogil:
    """`square` is the sum of the squared gradients so far, and starts above zero."""
    square[0] += gradient * gradient
    weight[0] += rate * gradient / sqrtf(square[0])


cdef inline float kept(uint64_t *stream, float dropout) noexcept nogil:
    """A feature's value: 0 with probability `dropout`, and 1 on average. The stream is Knuth's."""
    stream[0] = stream[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return ((stream[0] >> 40) >= dropout * <float> 16777216) / (<float> 1 - dropout)
