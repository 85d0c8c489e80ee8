"""Counts, finds and smooths the n-grams of one level of a trie. `grams.py` describes the keys.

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
    BLOCK = 128  # so many keys are fetched from memory side by side
    PREFETCHED = 16

ctypedef const int32_t[::1] Places

cdef uint64_t MIXER = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio


cdef class GramIndex:
    """Finds the places of distinct keys, by open addressing. Any thread may use it."""

    cdef const int64_t[::1] keys
    cdef int32_t[::1] slots  # a key's place plus one, or 0
    cdef int64_t symbols
    cdef int shift

    def __init__(self, keys, symbols):
        self.symbols = symbols
        self.index(keys, len(keys), 2 * len(keys))

    cdef int index(self, keys, Py_ssize_t count, least_slots) except -1:
        """Start afresh, with the first `count` of these keys."""
        cdef int bits = int(least_slots + 1).bit_length()
        cdef Py_ssize_t place, ahead
        self.keys, self.shift = keys, 64 - bits
        self.slots = np.zeros(<Py_ssize_t> 1 << bits, np.int32)
        with nogil:
            for place in range(count):
                ahead = min(place + PREFETCHED, count - 1)
                __builtin_prefetch(&self.slots[home_of(self, self.keys[ahead])])
                slot_of(self, self.keys[place])[0] = place + 1
        return 0

    def find(self, Places text, Places below):
        """The gram that ends at each place, or -1."""
        require(text.shape[0] == below.shape[0])
        result = np.empty(text.shape[0], np.int32)
        cdef int32_t[::1] grams = result
        cdef int64_t[BLOCK] wanted
        cdef Py_ssize_t first, index
        with nogil:
            for first in range(0, text.shape[0], 128):
                for index in range(fetch_keys(self, text, below, first, wanted)):
                    grams[first + index] = (
                        slot_of(self, wanted[index])[0] - 1 if wanted[index] >= 0 else -1
                    )
        return result


cdef inline Py_ssize_t home_of(GramIndex self, int64_t key) noexcept nogil:
    cdef uint64_t mixed = <uint64_t> key * MIXER
    return (mixed ^ (mixed >> 32)) * MIXER >> self.shift


cdef inline int32_t *slot_of(GramIndex self, int64_t key) noexcept nogil:
    """The slot that has this key, or the empty one in which it belongs."""
    cdef Py_ssize_t place = home_of(self, key)
    while self.slots[place] and self.keys[self.slots[place] - 1] != key:
        place = (place + 1) & (self.slots.shape[0] - 1)
    return &self.slots[place]


cdef inline Py_ssize_t fetch_keys(
    GramIndex self, Places text, Places below, Py_ssize_t first, int64_t *wanted
) noexcept nogil:
    """Write a block's keys, or -1 where no gram ends, ask for their slots, and count them."""
    cdef Py_ssize_t index, place, size = min(<Py_ssize_t> BLOCK, text.shape[0] - first)
    cdef int32_t[BLOCK] entries
    for index in range(size):
        place = first + index
        wanted[index] = -1
        if place and text[place] != START and below[place - 1] >= 0:
            wanted[index] = below[place - 1] * self.symbols + text[place]
    for index in range(size):
        entries[index] = self.slots[home_of(self, wanted[index])]
    for index in range(size if self.keys.shape[0] else 0):
        __builtin_prefetch(&self.keys[max(entries[index] - 1, 0)])
    return size


@cython.final
cdef class GramCounter(GramIndex):
    """Numbers grams as they first come, and counts them. It is for one thread at a time."""

    cdef int64_t[::1] own_keys, counts
    cdef int32_t[::1] suffixes
    cdef Py_ssize_t count

    def __init__(self, symbols):
        self.own_keys, self.counts = np.zeros((2, 1), np.int64)
        self.suffixes = np.zeros(1, np.int32)
        self.symbols = symbols
        self.index(self.own_keys, 0, 2)

    def __len__(self):
        return self.count

    def grams(self):
        """By number, each gram's key, its count, and its suffix in the level below."""
        columns = np.asarray(self.own_keys), np.asarray(self.counts), np.asarray(self.suffixes)
        return tuple([column[:self.count] for column in columns])

    cdef int make_room(self, Py_ssize_t size) except -1:
        grown = []
        for column in self.grams():
            grown.append(np.empty(size, column.dtype))
            grown[len(grown) - 1][:self.count] = column
        self.own_keys, self.counts, self.suffixes = grown
        return self.index(self.own_keys, self.count, size * 3 // 2)

    def add(self, Places text, Places below):
        """Count the gram that ends at each place, and return its number, or -1."""
        require(text.shape[0] == below.shape[0])
        if self.count + text.shape[0] > self.own_keys.shape[0]:
            self.make_room(self.count * 3 // 2 + text.shape[0])
        result = np.empty(text.shape[0], np.int32)
        cdef int32_t[::1] grams = result
        cdef int64_t[BLOCK] wanted
        cdef Py_ssize_t first, index, place
        with nogil:
            for first in range(0, text.shape[0], 128):
                for index in range(fetch_keys(self, text, below, first, wanted)):
                    place = first + index
                    grams[place] = -1
                    if wanted[index] >= 0:
                        grams[place] = self.count_once(wanted[index], below[place])
        return result

    cdef inline int32_t count_once(self, int64_t key, int32_t suffix) noexcept nogil:
        cdef int32_t *slot = slot_of(self, key)
        if not slot[0]:
            self.own_keys[self.count], self.suffixes[self.count] = key, suffix
            self.counts[self.count] = 0
            self.count += 1
            slot[0] = self.count
        self.counts[slot[0] - 1] += 1
        return slot[0] - 1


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
