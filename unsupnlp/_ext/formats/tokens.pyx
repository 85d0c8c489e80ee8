"""Lines of text, split into tokens at ASCII spaces and tabs."""

from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.formats.scan cimport (
    NEWLINE, SPACE, TAB, Text, count_of, line_end, require_lines, split_at_blanks,
)

import numpy as np


def split_lines(Text text):
    """Each token's start and end, and where each line's tokens start among those."""
    require_lines(text)
    cdef Py_ssize_t newlines = count_of(text, NEWLINE)
    gaps = newlines + count_of(text, SPACE) + count_of(text, TAB)
    all_bounds = np.empty(min(2 * gaps, text.shape[0]) + 1, np.int32)
    all_offsets = np.empty(newlines + 1, np.int64)
    cdef int32_t[::1] bounds = all_bounds
    cdef int64_t[::1] offsets = all_offsets
    cdef Py_ssize_t end, start = 0, count = 0, lines = 0
    with nogil:
        offsets[0] = 0
        while start < text.shape[0]:
            end = line_end(text, start)
            count = split_at_blanks(text, start, end, bounds, count)
            lines += 1
            offsets[lines] = count // 2
            start = end + 1
    return all_bounds[:count].reshape(-1, 2), all_offsets
