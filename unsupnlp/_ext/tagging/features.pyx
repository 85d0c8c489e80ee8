"""Features as 32-bit hashes. Saved models hold them, so these functions must never change."""

cimport cython
from libc.stdint cimport int32_t, uint32_t

from unsupnlp._ext.shared.checks cimport require
from unsupnlp._ext.shared.simd cimport LANES  # no-cython-lint (it brings __fastcall)

import numpy as np

cdef enum:
    AFFIXES = 5
    LONGEST = 10

SPELLING = (
    "word", "shape", "length",
    *[f"prefix{size + 1}" for size in range(AFFIXES)],
    *[f"suffix{size + 1}" for size in range(AFFIXES)],
)


cdef inline uint32_t mixed(uint32_t state, uint32_t value) noexcept nogil:
    state = (state ^ value) * <uint32_t> 0x9E3779B1U
    state = (state ^ (state >> 15)) * <uint32_t> 0x85EBCA6BU
    return state ^ (state >> 13)


cdef uint32_t shape_of(str word):
    """A hash of the kinds of its characters, with a run of one kind counted once."""
    cdef Py_UCS4 character
    cdef uint32_t kind, last = 0, shape = 1
    for character in word:
        if character.isupper():
            kind = 1
        elif character.islower():
            kind = 2
        elif character.isdigit():
            kind = 3
        elif character.isalpha():
            kind = 4
        else:
            kind = 5 if character == "-" else 6 if character == "." else 7
        if kind != last:
            shape = mixed(shape, kind)
        last = kind
    return shape


def spell(list words, list lowered):
    """For each word, a hash of each of `SPELLING`. Only its shape keeps its case."""
    require(len(words) == len(lowered))
    result = np.empty((len(words), len(SPELLING)), np.uint32)
    cdef uint32_t[:, ::1] hashes = result
    cdef Py_ssize_t index, place, length
    cdef uint32_t whole, prefix, suffix
    cdef Py_UCS4 character
    cdef str word
    for index in range(len(words)):
        word = lowered[index]
        length = len(word)
        whole = prefix = suffix = 1
        for character in word:
            whole = mixed(whole, <uint32_t> character)
        hashes[index, 0] = whole
        hashes[index, 1] = shape_of(words[index])
        hashes[index, 2] = min(length, LONGEST)
        for place in range(AFFIXES):
            if place < length:
                prefix = mixed(prefix, <uint32_t> <Py_UCS4> word[place])
                suffix = mixed(suffix, <uint32_t> <Py_UCS4> word[length - 1 - place])
            hashes[index, 3 + place] = prefix
            hashes[index, 3 + AFFIXES + place] = suffix
    return result


def conjoin(
    const uint32_t[:, ::1] attributes,
    const int32_t[:, ::1] links,
    const int32_t[:, ::1] parts,
    const int32_t[::1] ends,
    uint32_t seed,
):
    """For each token and template, a hash of the attributes that the template names.

    Template t has the `parts` up to `ends[t]`. A part is a row of `links`, which gives each token's
    related token or -1, and a column of `attributes`.
    """
    cdef Py_ssize_t first, size, count = links.shape[1]
    require(attributes.shape[0] == count and parts.shape[1] == 2)
    result = np.empty((count, ends.shape[0]), np.uint32)
    cdef uint32_t[:, ::1] keys = result
    with nogil:
        for first in range(0, count, 128):
            size = min(128, count - first)
            conjoin_block(attributes, links, parts, ends, seed, keys, first, size)
    return result


cdef void __fastcall conjoin_block(
    const uint32_t[:, ::1] attributes,
    const int32_t[:, ::1] links,
    const int32_t[:, ::1] parts,
    const int32_t[::1] ends,
    uint32_t seed,
    uint32_t[:, ::1] keys,
    Py_ssize_t first,
    Py_ssize_t count,
) noexcept nogil:
    cdef uint32_t[128] own, values
    cdef Py_ssize_t token, template, part = 0, width = attributes.shape[1]
    cdef const int32_t *others
    cdef const uint32_t *column
    for template in range(ends.shape[0]):
        for token in range(count):
            own[token] = (seed + <uint32_t> template) * <uint32_t> 0x2545F491U
        while part < ends[template]:
            others, column = &links[parts[part, 0], first], &attributes[0, parts[part, 1]]
            for token in range(count):  # all bits are set where there is no other token
                values[token] = column[max(others[token], 0) * width] | (others[token] >> 31)
            for token in range(count):
                own[token] = mixed(own[token], values[token])
            part += 1
        for token in range(count):
            keys[first + token, template] = own[token]


cdef extern from *:
    void __builtin_prefetch(const void *address) nogil


@cython.final
cdef class Index:
    """Finds the places of distinct keys, by open addressing."""

    cdef uint32_t[:, ::1] slots  # a key, and its place plus one
    cdef uint32_t mask

    def __init__(self, const uint32_t[::1] keys):
        cdef Py_ssize_t place
        cdef uint32_t slot
        self.mask = (1 << int(3 * keys.shape[0] + 1).bit_length()) - 1
        self.slots = np.zeros((self.mask + 1, 2), np.uint32)
        for place in range(keys.shape[0]):
            slot = self.slot_of(keys[place])
            self.slots[slot, 0], self.slots[slot, 1] = keys[place], place + 1

    cdef inline uint32_t slot_of(self, uint32_t key) noexcept nogil:
        cdef uint32_t slot = key & self.mask
        while self.slots[slot, 1] and self.slots[slot, 0] != key:
            slot = (slot + 1) & self.mask
        return slot

    def places(self, keys):
        """Of an array of keys, in its shape. A key that is not there has -1."""
        cdef const uint32_t[::1] wanted = keys.ravel()
        result = np.empty(keys.size, np.int32)
        cdef int32_t[::1] places = result
        cdef Py_ssize_t item, count = wanted.shape[0]
        with nogil:
            for item in range(count):
                __builtin_prefetch(&self.slots[wanted[min(item + 24, count - 1)] & self.mask, 0])
                places[item] = <int32_t> self.slots[self.slot_of(wanted[item]), 1] - 1
        return result.reshape(keys.shape)
