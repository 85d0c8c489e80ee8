# Apart from `common.pxd`, which makes a kernel import numpy.random.

cdef inline int require(bint shapes_agree) except -1:
    if not shapes_agree:
        raise ValueError("a kernel was given arrays whose shapes do not agree")
    return 0
