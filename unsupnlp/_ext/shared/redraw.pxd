from numpy.random cimport bitgen_t

from unsupnlp._ext.shared.common cimport uniform
from unsupnlp._ext.shared.simd cimport draw_column


cdef inline int redraw(
    float *weights, int width, int tags, float total, int tag, bitgen_t *bits
) noexcept nogil:
    """Draw from `weights`. Most tokens keep their `tag`, so that is tried first."""
    if uniform(bits) * total < weights[tag]:
        return tag
    weights[tag] = 0
    return draw_column(weights, width, tags, uniform(bits))
