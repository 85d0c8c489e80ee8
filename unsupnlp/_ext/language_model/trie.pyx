"""Counts, finds and smooths n-grams, a level at a time. `grams.py` describes their keys.

A `text` has START before each sentence. `below` has the gram of the level below that ends at each
of its places, or -1.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from unsupnlp._ext.shared.checks cimport require

import numpy as np


cdef extern from *:
    void __builtin_prefetch(const void *address) nogil

cdef enum:
    START = 1
    BLOCK = 128  # loops step by the literal, which alone lets Cython make a C loop of `range`
    AHEAD = 24  # so many slots are fetched from memory side by side
    SMALL_BITS = 21

ctypedef const int32_t[::1] Places

cdef uint64_t MIXER = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio

_SLOT = np.dtype("i8, i4, i4")


cdef inline Py_ssize_t home_of(int64_t key, int shift) noexcept nogil:
    """A key's first slot, in a table that has 2^(64 - shift)."""
    cdef uint64_t mixed = <uint64_t> key * MIXER
    return (mixed ^ (mixed >> 32)) * MIXER >> shift


cdef inline Py_ssize_t block_of_keys(
    Places text, Places below, int64_t symbols, Py_ssize_t first, int64_t *keys
) noexcept nogil:
    """Write the keys from place `first` on, with -1 where no gram ends. Return how many."""
    cdef Py_ssize_t place, size = min(<Py_ssize_t> BLOCK, text.shape[0] - first)
    for place in range(first, first + size):
        keys[place - first] = -1
        if place and text[place] != START and below[place - 1] >= 0:
            keys[place - first] = below[place - 1] * symbols + text[place]
    return size


@cython.final
cdef class GramIndex:
    """Finds the places of distinct keys, by open addressing. Any thread may use it."""

    cdef const int64_t[::1] keys
    cdef int32_t[::1] slots  # a key's place plus one, or 0
    cdef int64_t symbols
    cdef int shift

    def __init__(self, const int64_t[::1] keys, int64_t symbols):
        require(keys.shape[0] > 0)
        cdef int bits = int(2 * keys.shape[0]).bit_length()
        cdef Py_ssize_t place, ahead
        self.keys, self.symbols, self.shift = keys, symbols, 64 - bits
        self.slots = np.zeros(<Py_ssize_t> 1 << bits, np.int32)
        with nogil:
            for place in range(keys.shape[0]):
                ahead = min(place + AHEAD, keys.shape[0] - 1)
                __builtin_prefetch(&self.slots[home_of(keys[ahead], self.shift)])
                self.slot_of(keys[place])[0] = place + 1

    cdef inline int32_t *slot_of(self, int64_t key) noexcept nogil:
        """The slot that has this key, or the empty one in which it belongs."""
        cdef Py_ssize_t place = home_of(key, self.shift)
        while self.slots[place] and self.keys[self.slots[place] - 1] != key:
            place = (place + 1) & (self.slots.shape[0] - 1)
        return &self.slots[place]

    def find(self, Places text, Places below):
        """The gram that ends at each place, or -1."""
        require(text.shape[0] == below.shape[0])
        result = np.empty(text.shape[0], np.int32)
        cdef int32_t[::1] grams = result
        cdef int64_t[BLOCK] keys
        cdef Py_ssize_t first, index, size
        with nogil:
            for first in range(0, text.shape[0], 128):
                size = block_of_keys(text, below, self.symbols, first, keys)
                for index in range(size):
                    grams[first + index] = self.slots[home_of(keys[index], self.shift)]
                for index in range(size):
                    __builtin_prefetch(&self.keys[max(grams[first + index] - 1, 0)])
                for index in range(size):
                    grams[first + index] = (
                        self.slot_of(keys[index])[0] - 1 if keys[index] >= 0 else -1
                    )
        return result


cdef struct Slot:
    int64_t key
    int32_t number
    int32_t count  # 0 in an empty slot


@cython.final
cdef class GramCounter:
    """Counts the grams of all levels but the first. It is for one thread at a time.

    They are numbered as they first come, after the symbols, and keys hold these numbers. Unlike
    those of a `GramIndex`, the slots hold the keys, which halves the waits for memory.
    """

    cdef Slot[::1] slots  # at most three quarters full
    cdef int64_t[::1] keys
    cdef int32_t[::1] suffixes
    cdef int64_t symbols
    cdef Py_ssize_t count
    cdef int shift

    def __init__(self, int64_t symbols):
        self.symbols, self.shift = symbols, 64 - 10
        self.slots = np.zeros(1 << 10, _SLOT)
        self.keys, self.suffixes = np.empty(1 << 10, np.int64), np.empty(1 << 10, np.int32)

    def __len__(self):
        return self.count

    def grams(self):
        """Each gram's key, its count, and the number of its suffix."""
        result = np.empty(self.count + 1, np.int32)
        cdef int32_t[::1] counts = result
        cdef Slot slot
        cdef Py_ssize_t place
        with nogil:
            for place in range(self.slots.shape[0]):
                slot = self.slots[place]
                counts[slot.number - self.symbols if slot.count else self.count] = slot.count
        columns = np.asarray(self.keys), result, np.asarray(self.suffixes)
        return tuple([column[:self.count] for column in columns])

    def add(self, Places text, Places below):
        """Count the gram that ends at each place, and return its number, or -1."""
        require(text.shape[0] == below.shape[0])
        result = np.empty(text.shape[0], np.int32)
        cdef int32_t[::1] grams = result
        cdef int64_t[BLOCK] keys
        cdef Py_ssize_t first, index, size, ahead
        with nogil:
            for first in range(0, text.shape[0], 128):
                if 4 * (self.count + BLOCK) > 3 * self.slots.shape[0]:
                    with gil:
                        self.grow()
                size = block_of_keys(text, below, self.symbols, first, keys)
                for ahead in range(size + AHEAD):
                    if ahead < size:
                        __builtin_prefetch(&self.slots[home_of(keys[ahead], self.shift)])
                    index = ahead - AHEAD
                    if index >= 0:
                        grams[first + index] = self.count_once(keys[index], below[first + index])
        return result

    cdef inline Slot *slot_of(self, int64_t key) noexcept nogil:
        cdef Py_ssize_t place = home_of(key, self.shift)
        while self.slots[place].count and self.slots[place].key != key:
            place = (place + 1) & (self.slots.shape[0] - 1)
        return &self.slots[place]

    cdef inline int32_t count_once(self, int64_t key, int32_t suffix) noexcept nogil:
        if key < 0:
            return -1
        cdef Slot *slot = self.slot_of(key)
        if not slot.count:
            slot.key, slot.number = key, self.symbols + self.count
            self.keys[self.count], self.suffixes[self.count] = key, suffix
            self.count += 1
        slot.count += 1
        return slot.number

    cdef int grow(self) except -1:
        """A small table grows faster, since to move its keys costs more than the room."""
        cdef Slot[::1] old = self.slots
        cdef int bits = 64 - self.shift
        cdef Py_ssize_t place
        bits = bits + 1 if bits >= SMALL_BITS else min(bits + 4, <int> SMALL_BITS)
        if bits > 31:
            raise MemoryError
        self.slots, self.shift = np.zeros(<Py_ssize_t> 1 << bits, _SLOT), 64 - bits
        keys, suffixes = np.empty(len(self.slots), np.int64), np.empty(len(self.slots), np.int32)
        keys[:self.count] = self.keys[:self.count]
        suffixes[:self.count] = self.suffixes[:self.count]
        self.keys, self.suffixes = keys, suffixes
        with nogil:
            for place in range(old.shape[0]):
                if old[place].count:
                    self.slot_of(old[place].key)[0] = old[place]
        return 0


def back_off(
    double[::1] found,
    Places text,
    Places below,
    Places grams,
    const float[::1] costs,
    const float[::1] backoffs,
):
    """Turn the costs that the level below `found` into those that this level gives.

    A place takes the cost of its gram, or if it has none, adds the cost of leaving its context.
    """
    require(found.shape[0] == text.shape[0] == below.shape[0] == grams.shape[0])
    cdef Py_ssize_t place
    with nogil:
        for place in range(1, text.shape[0]):
            if grams[place] >= 0:
                found[place] = costs[grams[place]]
            elif text[place] != START and below[place - 1] >= 0:
                found[place] += backoffs[below[place - 1]]


def interpolate(
    const int64_t[::1] contexts,
    const double[::1] customers,
    const double[::1] kept,
    double strength,
    double[::1] probabilities,
    Py_ssize_t context_count,
):
    """Turn the `probabilities` of the grams' suffixes into their own, as `Grams.interpolated` does.

    Return each context's back-off weight. `contexts` are sorted.
    """
    cdef Py_ssize_t gram, start = 0, stop, size = contexts.shape[0]
    require(size == customers.shape[0] == kept.shape[0] == probabilities.shape[0])
    result = np.ones(context_count)
    cdef double[::1] weights = result
    cdef double whole, own, weight
    with nogil:
        while start < size:
            stop, whole, own = start, 0, 0
            while stop < size and contexts[stop] == contexts[start]:
                whole += customers[stop]
                own += kept[stop]
                stop += 1
            whole = whole + strength if whole > 0 else 1
            weight = weights[contexts[start]] = 1 - own / whole
            for gram in range(start, stop):
                probabilities[gram] = kept[gram] / whole + weight * probabilities[gram]
            start = stop
    return result
