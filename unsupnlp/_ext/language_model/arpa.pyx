"""The lines of an ARPA file, as bytes."""

from libc.math cimport rint
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from unsupnlp._ext.shared.checks cimport require

import numpy as np


cdef enum:
    DIGITS = 8
    LONGEST_NUMBER = 64  # the smallest float has 44 zeros before its digits
    PADDING = 16  # so many bytes are copied at once, whatever the length of a word

cdef double[LONGEST_NUMBER] POWERS_OF_TEN
POWERS_OF_TEN = [float(10**exponent) for exponent in list(range(LONGEST_NUMBER))]
cdef uint32_t[10_000] FOUR_DIGITS
FOUR_DIGITS = (
    (np.indices((10,) * 4, np.uint8).reshape(4, -1).T.copy() + ord("0")).view(np.uint32)[:, 0]
).tolist()


cdef inline uint8_t *put_log(uint8_t *out, double cost) noexcept nogil:
    """Write minus `cost`, which is under 10,000, to eight significant digits. Return its end."""
    if not cost > 0:
        out[0] = b"0"
        return out + 1
    cdef int decimals = DIGITS - 1 - (cost >= 10) - (cost >= 100) - (cost >= 1000) + (cost < 1)
    while cost * POWERS_OF_TEN[decimals] < POWERS_OF_TEN[DIGITS - 1]:
        decimals += 1
    cdef uint32_t number = <uint32_t> min(rint(cost * POWERS_OF_TEN[decimals]), 99_999_999)
    cdef uint32_t[4] digits = [FOUR_DIGITS[number // 10_000], FOUR_DIGITS[number % 10_000], 0, 0]
    cdef int whole = DIGITS - decimals
    if whole > 0:
        out[0] = b"-"
        memcpy(out + 1, digits, DIGITS)
        out[1 + whole] = b"."
        memcpy(out + 2 + whole, <uint8_t *> digits + whole, DIGITS)
        out += 2 + DIGITS
    else:
        memcpy(out, b"-0.", 3)
        memset(out + 3, c"0", -whole)
        memcpy(out + 3 - whole, digits, DIGITS)
        out += 3 + decimals
    while (out - 1)[0] == b"0":
        out -= 1
    return out - ((out - 1)[0] == b".")


def lines(names, symbols, const float[::1] costs, const float[::1] backoffs):
    """A line for each gram, with no back-off weight if `backoffs` is None.

    `symbols` has a row for each place in the grams. They index the column `names`.
    """
    cdef const uint8_t[::1] text = names.data
    cdef const int32_t[:, ::1] spans = names.spans
    cdef const int64_t[:, ::1] places = symbols
    cdef Py_ssize_t gram, place, start, length, size = PADDING
    require(places.shape[1] == costs.shape[0])
    require(backoffs is None or backoffs.shape[0] == costs.shape[0])
    for place in range(places.shape[0]):
        for gram in range(costs.shape[0]):
            size += 1 + spans[places[place, gram], 1] - spans[places[place, gram], 0]
    result = np.empty(size + 2 * LONGEST_NUMBER * costs.shape[0], np.uint8)
    cdef uint8_t[::1] room = result
    cdef uint8_t *out = &room[0]
    with nogil:
        for gram in range(costs.shape[0]):
            out = put_log(out, costs[gram])
            for place in range(places.shape[0]):
                start = spans[places[place, gram], 0]
                length = spans[places[place, gram], 1] - start
                out[0] = c" " if place else c"\t"
                if length <= PADDING and start + PADDING <= text.shape[0]:
                    memcpy(out + 1, &text[start], PADDING)
                elif length:
                    memcpy(out + 1, &text[start], length)
                out += 1 + length
            if backoffs is not None:
                out[0] = b"\t"
                out = put_log(out + 1, backoffs[gram])
            out[0] = b"\n"
            out += 1
    return result[:out - &room[0]].tobytes()
