# What the readers share. Their text is UTF-8, and each of its lines ends in a newline.

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memchr

ctypedef const uint8_t[::1] Text

cdef extern from "bytes.h" nogil:
    uint32_t matches_in_32(const uint8_t *bytes, uint8_t wanted)
    int __builtin_ctz(unsigned int bits)

cdef enum:
    TAB = 9
    NEWLINE = 10
    RETURN = 13
    SPACE = 32


cdef inline int require_lines(Text text) except -1:
    if text.shape[0] >= 2**31 - 1 or (text.shape[0] and text[text.shape[0] - 1] != NEWLINE):
        raise ValueError("a reader needs whole lines, and under 2 GB of them")
    return 0


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return (byte == SPACE) | (byte == TAB)


cdef inline Py_ssize_t line_end(Text text, Py_ssize_t start) noexcept nogil:
    """Where the first newline from `start` on is."""
    cdef const uint8_t *first = &text[start]
    return start + (<const uint8_t *> memchr(first, NEWLINE, text.shape[0] - start) - first)


cdef inline Py_ssize_t count_of(Text text, uint8_t byte) noexcept nogil:
    cdef Py_ssize_t run, place, total = 0
    cdef uint8_t count  # so narrow that the compiler counts a vector of bytes at once
    for run in range(0, text.shape[0], 128):
        count = 0
        for place in range(run, min(run + 128, text.shape[0])):
            count += text[place] == byte
        total += count
    return total


cdef inline Py_ssize_t after_blanks(Text text, Py_ssize_t place) noexcept nogil:
    while is_blank(text[place]):
        place += 1
    return place


cdef inline bint has_at(Text text, Py_ssize_t place, const char *expected) noexcept nogil:
    """Whether the text goes on with `expected`, which has no newline."""
    while expected[0] and text[place] == expected[0]:
        place += 1
        expected += 1
    return not expected[0]


cdef inline Py_ssize_t split_at_blanks(
    Text text, Py_ssize_t start, Py_ssize_t end, int32_t[::1] bounds, Py_ssize_t count
) noexcept nogil:
    """Put each token's start and end in `bounds`, from `count` on, and return the new count."""
    cdef bint blank, was_blank = True
    cdef Py_ssize_t place
    for place in range(start, end):  # with no branch, which would be mispredicted at every token
        blank = is_blank(text[place])
        bounds[count] = place
        count += blank != was_blank
        was_blank = blank
    bounds[count] = end
    return count + (not was_blank)


cdef inline Py_ssize_t split_at_tabs(
    Text text, Py_ssize_t start, Py_ssize_t end, int32_t[::1] bounds
) noexcept nogil:
    """As `split_at_blanks`, from 0, for fields that may be empty."""
    cdef Py_ssize_t place = start, count = 1
    cdef uint32_t tabs
    while place < end and place + 32 <= text.shape[0]:
        tabs = matches_in_32(&text[place], TAB) & (<uint32_t> -1 >> max(0, place + 32 - end))
        while tabs:
            bounds[count] = place + __builtin_ctz(tabs)
            count += 2
            tabs &= tabs - 1
        place += 32
    while place < end:
        bounds[count] = place
        count += 2 * (text[place] == TAB)
        place += 1
    bounds[0], bounds[count] = start, end
    for place in range(2, count, 2):
        bounds[place] = bounds[place - 1] + 1
    return count + 1
