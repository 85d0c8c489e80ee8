"""Lines of text, split into tokens at ASCII spaces and tabs."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcmp, memcpy, memset, strlen

from unsupnlp._ext.formats.scan cimport (
    NEWLINE, SPACE, TAB, Text, __builtin_ctz, count_of, matches_in_32, require_lines,
)

import numpy as np


cdef extern from * nogil:
    int __builtin_popcount(unsigned int bits)


def split_lines(Text text):
    """Each token's start and end, and where each line's tokens start among those."""
    require_lines(text)
    cdef Py_ssize_t newlines = count_of(text, NEWLINE)
    most = newlines + count_of(text, SPACE) + count_of(text, TAB)
    all_bounds = np.empty(min(2 * most, text.shape[0]) + 1, np.int32)
    all_offsets = np.empty(newlines + 1, np.int64)
    cdef int32_t[::1] bounds = all_bounds
    cdef int64_t[::1] offsets = all_offsets
    cdef Py_ssize_t start, before, count = 0, lines = 0
    cdef uint8_t[32] last
    cdef const uint8_t *run
    cdef uint32_t ends, gaps, changes, was_gap = 1
    with nogil:
        offsets[0] = 0
        for start in range(0, text.shape[0], 32):
            run = &text[start]
            if start + 32 > text.shape[0]:
                memset(last, SPACE, 32)
                run = <uint8_t *> memcpy(last, run, text.shape[0] - start)
            ends = matches_in_32(run, NEWLINE)
            gaps = ends | matches_in_32(run, SPACE) | matches_in_32(run, TAB)
            changes, was_gap = gaps ^ (gaps << 1 | was_gap), gaps >> 31
            while ends:
                before = count + __builtin_popcount(changes & (ends ^ (ends - 1)))
                lines += 1
                offsets[lines] = before // 2
                ends &= ends - 1
            while changes:
                bounds[count] = start + __builtin_ctz(changes)
                count += 1
                changes &= changes - 1
    return all_bounds[:count].reshape(-1, 2), all_offsets


def have_lone_pause(Text text, const int32_t[:, :] spans, const int64_t[:] offsets):
    """Whether each line has a token that is a comma, or a full stop with no other beside it.

    Those of Chinese count too.
    """
    result = np.zeros(offsets.shape[0] - 1, np.uint8)
    cdef uint8_t[::1] found = result
    cdef Py_ssize_t line, token, first, last
    with nogil:
        for line in range(found.shape[0]):
            first, last = offsets[line], offsets[line + 1] - 1
            token = last  # which is where most such lines have one
            while token >= first and not found[line]:
                if is_mark(text, spans, token, "."):
                    found[line] = not (
                        (token > first and is_mark(text, spans, token - 1, "."))
                        or (token < last and is_mark(text, spans, token + 1, "."))
                    )
                else:
                    found[line] = (
                        is_mark(text, spans, token, ",")
                        or is_mark(text, spans, token, b"\xe3\x80\x82")
                        or is_mark(text, spans, token, b"\xef\xbc\x8c")
                    )
                token -= 1
    return result.view(bool)


cdef inline bint is_mark(
    Text text, const int32_t[:, :] spans, Py_ssize_t token, const char *mark
) noexcept nogil:
    cdef Py_ssize_t start = spans[token, 0], size = strlen(mark)
    return spans[token, 1] - start == size and not memcmp(&text[start], mark, size)
