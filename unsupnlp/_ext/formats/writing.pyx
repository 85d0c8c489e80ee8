"""Columns of strings, written as rows or as trees.

Each writer first checks every span and adds up their lengths, and then fills a buffer of that size.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from unsupnlp._ext.shared.checks cimport require

import numpy as np

cdef enum:
    SHORT = 16  # bytes that are copied with one instruction

cdef struct Source:
    const char *data
    Py_ssize_t size
    const char *spans
    Py_ssize_t stride

cdef struct Buffer:
    char *place
    char *end


cdef Py_ssize_t open_column(column, Py_ssize_t count, Source *source) except -1:
    """Point `source` at a column of `count` values, and return their length in all."""
    cdef bytes data = column.data
    cdef const int32_t[:, :] spans = column.spans
    require(spans.shape[0] == count and spans.shape[1] == 2)
    require(not count or spans.strides[1] == sizeof(int32_t))
    source.data, source.size, source.stride = data, len(data), spans.strides[0]
    source.spans = <const char *> &spans[0, 0] if count else NULL
    cdef Py_ssize_t index, total = 0
    cdef bint is_outside = False
    cdef const int32_t *span
    with nogil:
        for index in range(count):
            span = <const int32_t *> (source.spans + index * source.stride)
            is_outside |= (span[0] < 0) | (span[0] > span[1]) | (span[1] > source.size)
            total += span[1] - span[0]
    require(not is_outside)
    return total


cdef int require_offsets(const int64_t[::1] offsets, Py_ssize_t records) except -1:
    require(offsets.shape[0] == records + 1 and offsets[0] == 0 and (np.diff(offsets) >= 0).all())
    return 0


cdef inline void put_bytes(Buffer *buffer, const char *data, Py_ssize_t length) noexcept nogil:
    memcpy(buffer.place, data, length)
    buffer.place += length


cdef inline void put_byte(Buffer *buffer, char byte) noexcept nogil:
    buffer.place[0] = byte
    buffer.place += 1


cdef inline void put_value(Buffer *buffer, const Source *source, Py_ssize_t index) noexcept nogil:
    cdef const int32_t *span = <const int32_t *> (source.spans + index * source.stride)
    cdef Py_ssize_t start = span[0], length = span[1] - start
    if length <= SHORT and start + SHORT <= source.size and buffer.end - buffer.place >= SHORT:
        memcpy(buffer.place, source.data + start, SHORT)  # what is too much is written over
        buffer.place += length
    else:
        put_bytes(buffer, source.data + start, length)


cdef bytes new_buffer(Py_ssize_t size, Buffer *buffer):
    cdef bytes result = PyBytes_FromStringAndSize(NULL, size)
    buffer.place = result
    buffer.end = buffer.place + size
    return result


def join_rows(
    list columns, const int64_t[::1] offsets, bytes separator, bytes between, bytes ending, others
):
    """The records as bytes, and where each of them ends in those.

    A record's lines are its rows, with `separator` between columns, and its `others`, each of which
    stands after so many rows. `between` parts the lines, and `ending` follows the record. The
    separator is one byte or none, and `between` is one.
    """
    cdef Py_ssize_t records = offsets.shape[0] - 1, width = len(columns)
    cdef const int64_t[::1] other_offsets = others.texts.offsets
    cdef const int32_t[:, :] places = others.places
    require(records >= 0 and width > 0 and len(separator) <= 1 and len(between) == 1)
    cdef char gap = (separator or b" ")[0], line_break = between[0]
    cdef bint has_gap = len(separator)
    require_offsets(offsets, records)
    require_offsets(other_offsets, records)
    require(places.shape[0] == other_offsets[records] and places.shape[1] == 1)

    cdef uint8_t[::1] memory = np.empty((width + 1) * sizeof(Source), np.uint8)
    cdef Source *sources = <Source *> &memory[0]
    cdef Py_ssize_t column, size = open_column(others.texts.values, len(places), &sources[width])
    for column in range(width):
        size += open_column(columns[column], offsets[records], &sources[column])
    lines = np.diff(offsets) + np.diff(other_offsets)
    size += offsets[records] * (width - 1) * has_gap
    size += (lines - 1).clip(0).sum() + records * len(ending)

    if size >= 2**31:
        raise MemoryError

    cdef Buffer buffer
    result = new_buffer(size, &buffer)
    cdef const char *first = buffer.place
    cdef const char *last_bytes = ending
    cdef Py_ssize_t record, row, other, line, last_length = len(ending)
    cdef int64_t[::1] counts = lines
    all_ends = np.empty(records, np.int64)
    cdef int64_t[::1] ends = all_ends
    with nogil:
        for record in range(records):
            row, other = offsets[record], other_offsets[record]
            for line in range(counts[record]):
                if line:
                    put_byte(&buffer, line_break)
                if other < other_offsets[record + 1] and (
                    row == offsets[record + 1] or places[other, 0] <= row - offsets[record]
                ):
                    put_value(&buffer, &sources[width], other)
                    other += 1
                    continue
                put_value(&buffer, &sources[0], row)
                for column in range(1, width):
                    if has_gap:
                        put_byte(&buffer, gap)
                    put_value(&buffer, &sources[column], row)
                row += 1
            put_bytes(&buffer, last_bytes, last_length)
            ends[record] = buffer.place - first
    require(buffer.place == buffer.end)
    return result, all_ends


def join_trees(words, tags, const int64_t[::1] offsets, brackets):
    """A line for each tree, inside ROOT. Each bracket must come after those that are inside it."""
    cdef Py_ssize_t tree, length, trees = offsets.shape[0] - 1
    cdef const int64_t[::1] bracket_offsets = brackets.texts.offsets
    cdef const int32_t[:, :] places = brackets.places
    require(trees >= 0)
    require_offsets(offsets, trees)
    require_offsets(bracket_offsets, trees)
    cdef Py_ssize_t leaf, leaves = offsets[trees], bracket, count = bracket_offsets[trees]
    require(places.shape[0] == count and places.shape[1] == 2)

    # The brackets that open at a leaf make a list, from the outermost.
    cdef int64_t[::1] outermost = np.full(leaves, -1, np.int64), inner = np.empty(count, np.int64)
    cdef int32_t[::1] closings = np.zeros(leaves, np.int32)
    for tree in range(trees):
        length = offsets[tree + 1] - offsets[tree]
        for bracket in range(bracket_offsets[tree], bracket_offsets[tree + 1]):
            if not 0 <= places[bracket, 0] < places[bracket, 1] <= length:
                raise ValueError("a bracket must be over one or more words of its sentence")
            leaf = offsets[tree] + places[bracket, 0]
            inner[bracket], outermost[leaf] = outermost[leaf], bracket
            closings[offsets[tree] + places[bracket, 1] - 1] += 1

    cdef Source of_words, of_tags, of_labels
    cdef Py_ssize_t size = len("(ROOT)\n") * trees + len(" ( )") * leaves + len("( )") * count
    size += open_column(words, leaves, &of_words) + open_column(tags, leaves, &of_tags)
    size += open_column(brackets.texts.values, count, &of_labels)
    cdef Buffer buffer
    result = new_buffer(size + leaves, &buffer)  # with room for a space after each word
    with nogil:
        for tree in range(trees):
            put_bytes(&buffer, "(ROOT", 5)
            for leaf in range(offsets[tree], offsets[tree + 1]):
                put_bytes(&buffer, " (", 2)
                bracket = outermost[leaf]
                while bracket >= 0:
                    put_value(&buffer, &of_labels, bracket)
                    put_bytes(&buffer, " (", 2)
                    bracket = inner[bracket]
                put_value(&buffer, &of_tags, leaf)
                put_byte(&buffer, c" ")
                put_value(&buffer, &of_words, leaf)
                if (buffer.place - 1)[0] == c"\\":  # nltk would take the bracket for the word's
                    put_byte(&buffer, c" ")
                for _ in range(closings[leaf] + 1):
                    put_byte(&buffer, c")")
            put_bytes(&buffer, ")\n", 2)
    require(buffer.place <= buffer.end)
    return result[:size + leaves - (buffer.end - buffer.place)]
