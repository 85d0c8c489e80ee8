"""Columns of strings: to and from Python's, searched, compared and numbered.

A column has `data`, which is UTF-8, and `spans`, a row of start and end for each of its values.
"""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from unsupnlp._ext.formats.scan cimport Text, matches_in_32
from unsupnlp._ext.shared.checks cimport require

import numpy as np

ctypedef const int32_t[:, :] Spans

cdef uint64_t MIXER = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio
cdef uint64_t[9] FIRST_BYTES  # by n, a mask for the first n of eight bytes
FIRST_BYTES = np.frombuffer(np.tril(np.full((9, 8), 255, np.uint8), -1), np.uint64).tolist()


cdef inline const uint8_t *bytes_at(Text data, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """A span's bytes. The bounds-checked build sees both of its ends."""
    if start == end:
        return <const uint8_t *> ""
    return &data[end - 1] - (&data[end - 1] - &data[start])


def pack(list values):
    """The data and the spans of a column with these values."""
    all_spans = np.empty((len(values), 2), np.int32)
    cdef int32_t[:, ::1] spans = all_spans
    cdef Py_ssize_t index, length, size = 0
    for index, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(f"a word or tag must be a string, and this is {value!r:.80}")
        PyUnicode_AsUTF8AndSize(value, &length)
        spans[index, 0], spans[index, 1] = size, size + length
        size += length
    if size >= 2**31:
        raise ValueError("a column must be under 2 GB")
    data = bytearray(size)
    cdef char *target = data
    cdef const char *source
    for index, value in enumerate(values):
        source = PyUnicode_AsUTF8AndSize(value, &length)
        memcpy(target + spans[index, 0], source, length)
    return bytes(data), all_spans


def unpack(Text data, Spans spans):
    """A column's values, as a list."""
    cdef Py_ssize_t index, start, end
    values = []
    for index in range(spans.shape[0]):
        start, end = spans[index, 0], spans[index, 1]
        values.append(PyUnicode_DecodeUTF8(<char *> bytes_at(data, start, end), end - start, NULL))
    return values


def find_last(Text data, Spans spans, uint8_t byte):
    """For each value, the last place in `data` at which it has this byte, or -1."""
    result = np.empty(spans.shape[0], np.int32)
    cdef int32_t[::1] found = result
    cdef Py_ssize_t index, place, start, end
    with nogil:
        for index in range(spans.shape[0]):
            start, end = spans[index, 0], spans[index, 1]
            found[index] = -1
            if end - start <= 32 and start + 32 <= data.shape[0]:
                if not matches_in_32(&data[start], byte) & ((<uint64_t> 1 << (end - start)) - 1):
                    continue
            for place in range(start, end):
                if data[place] == byte:
                    found[index] = place
    return result


def equal(Text data, Spans spans, Text other_data, Spans other_spans):
    """Whether each value of one column is the value beside it in another."""
    require(spans.shape[0] == other_spans.shape[0])
    result = np.empty(spans.shape[0], np.uint8)
    cdef uint8_t[::1] same = result
    cdef Py_ssize_t index, start, other, length, other_length
    with nogil:
        for index in range(spans.shape[0]):
            start, other = spans[index, 0], other_spans[index, 0]
            length = spans[index, 1] - start
            other_length = other_spans[index, 1] - other
            same[index] = (length == other_length) & (
                eight_bytes(data, start, start + length)
                == eight_bytes(other_data, other, other + other_length)
            )
            if (length > 8) & same[index]:
                same[index] = not memcmp(
                    bytes_at(data, start, start + length),
                    bytes_at(other_data, other, other + length),
                    length,
                )
    return result.view(bool)


cdef inline uint64_t eight_bytes(Text data, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """The first eight bytes of a span as a number, with zeros for any that it lacks."""
    cdef uint64_t chunk = 0
    cdef Py_ssize_t length = min(end - start, 8)
    if start + 8 <= data.shape[0]:
        memcpy(&chunk, &data[start], 8)
        return chunk & FIRST_BYTES[length]
    memcpy(&chunk, bytes_at(data, start, start + length), length)
    return chunk


cdef inline uint64_t hash_of(Text data, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Its high bits are the well-mixed ones."""
    cdef uint64_t mixed = eight_bytes(data, start, end) * MIXER
    while start + 8 < end:
        start += 8
        mixed = (mixed ^ (mixed >> 32) ^ eight_bytes(data, start, end)) * MIXER
    return (mixed ^ (mixed >> 32)) * MIXER


cdef struct Slot:
    uint64_t head  # the value's first eight bytes, which for most words are all
    int32_t length
    int32_t number  # from 1, and 0 in an empty slot


@cython.final
cdef class Numbering:
    """Numbers strings from 0, as they first come. It is for one thread at a time."""

    cdef Slot[::1] slots  # an open-addressed table, at most half full
    cdef int shift
    cdef uint8_t[::1] data
    cdef Text text  # the same as `data`
    cdef int64_t[::1] offsets
    cdef Py_ssize_t count

    def __init__(self):
        self.text = self.data = np.empty(1 << 12, np.uint8)
        self.offsets = np.zeros(1, np.int64)
        self.resize(10)

    def __len__(self):
        return self.count

    def strings(self):
        """All that it has numbered, in order."""
        cdef Py_ssize_t number, start, end
        values = []
        for number in range(self.count):
            start, end = self.offsets[number], self.offsets[number + 1]
            values.append(
                PyUnicode_DecodeUTF8(<char *> bytes_at(self.text, start, end), end - start, NULL)
            )
        return values

    def packed(self):
        """The data and the spans of a column of `strings`."""
        ends = np.asarray(self.offsets[:self.count + 1])
        if ends[self.count] >= 2**31:
            raise ValueError("a column must be under 2 GB")
        spans = np.column_stack([ends[:self.count], ends[1:]]).astype(np.int32)
        return np.asarray(self.data)[:ends[self.count]].tobytes(), spans

    def number(self, column):
        """The number of each of a column's values."""
        cdef Text data = column.data
        cdef Spans spans = column.spans
        result = np.empty(spans.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef Py_ssize_t index, start, end
        cdef Slot *slot
        with nogil:
            for index in range(spans.shape[0]):
                start, end = spans[index, 0], spans[index, 1]
                slot = self.find(data, start, end)
                numbers[index] = (slot.number or self.add(data, start, end)) - 1
        return result

    def known(self, column):
        """As `number`, with -1 for a new value. It changes nothing, so any thread may call it."""
        cdef Text data = column.data
        cdef Spans spans = column.spans
        result = np.empty(spans.shape[0], np.int32)
        cdef int32_t[::1] numbers = result
        cdef Py_ssize_t index
        with nogil:
            for index in range(spans.shape[0]):
                numbers[index] = self.find(data, spans[index, 0], spans[index, 1]).number - 1
        return result

    cdef inline Slot *find(self, Text data, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """The slot that has this value, or the empty one in which it belongs."""
        cdef uint64_t head = eight_bytes(data, start, end)
        cdef Py_ssize_t own, place = hash_of(data, start, end) >> self.shift
        cdef Slot *slot = &self.slots[place]
        while slot.number:
            if slot.head == head and slot.length == end - start:
                if slot.length <= 8:
                    break
                own = self.offsets[slot.number - 1]
                if not memcmp(&self.text[own], bytes_at(data, start, end), slot.length):
                    break
            place = (place + 1) & (self.slots.shape[0] - 1)
            slot = &self.slots[place]
        return slot

    cdef int32_t add(self, Text data, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        cdef Py_ssize_t size = self.offsets[self.count], new_size = size + end - start
        if 2 * self.count == self.slots.shape[0] or new_size >= self.data.shape[0]:
            with gil:
                self.make_room(new_size)
        memcpy(&self.data[size], bytes_at(data, start, end), end - start)
        self.count += 1
        self.offsets[self.count] = new_size
        self.enter(self.count)
        return self.count

    cdef void enter(self, int32_t number) noexcept nogil:
        cdef Py_ssize_t start = self.offsets[number - 1], end = self.offsets[number]
        cdef Slot *slot = self.find(self.text, start, end)
        slot.head = eight_bytes(self.text, start, end)
        slot.length, slot.number = end - start, number

    cdef int make_room(self, Py_ssize_t size) except -1:
        if size >= self.data.shape[0]:
            self.text = self.data = np.resize(self.data, 2 * size)
        if 2 * self.count == self.slots.shape[0]:
            self.resize(64 - self.shift + 2)
        return 0

    cdef int resize(self, int bits) except -1:
        cdef Py_ssize_t number, size = <Py_ssize_t> 1 << bits
        self.shift = 64 - bits
        self.slots = np.zeros(size, "u8, i4, i4")
        offsets = np.empty(size // 2 + 1, np.int64)
        offsets[:self.count + 1] = self.offsets[:self.count + 1]
        self.offsets = offsets
        for number in range(1, self.count + 1):
            self.enter(number)
        return 0
