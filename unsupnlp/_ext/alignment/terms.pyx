"""Words and runs of words as 64-bit keys, and a glossary's prior on the cells of its terms.

A word's key is its letters as the digits of a number in base BASE, modulo 2 ** 64. So it is the
same under every vocabulary, and the key of words written together follows from theirs. Model files
hold `run_keys` of such keys, so neither function may change.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair

import numpy as np


cdef uint64_t BASE = 0xD1342543DE82EF95ULL


cdef inline uint64_t extended(uint64_t key, uint64_t more) noexcept nogil:
    """The key of a sequence with one more item, by SplitMix64's mixing. An empty one has 0."""
    key = (key ^ more) + 0x9E3779B97F4A7C15ULL
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9ULL
    key = (key ^ key >> 27) * 0x94D049BB133111EBULL
    return key ^ key >> 31


def word_keys(words):
    """Each word's key, and the factor by which it shifts the key of the letters before it."""
    result = np.zeros((2, len(words)), np.uint64)
    cdef uint64_t[:, ::1] found = result
    cdef uint64_t key, shift
    cdef Py_ssize_t index
    cdef Py_UCS4 letter
    cdef str word
    for index, word in enumerate(words):
        key, shift = 0, 1
        for letter in word:
            key, shift = key * BASE + <uint64_t> letter + 1, shift * BASE
        found[0, index], found[1, index] = key, shift
    return result


def prefix_keys(words):
    """The keys of each word's first letter, its first two, and so on up to all but the last."""
    result = np.zeros(sum(map(len, words)), np.uint64)
    cdef uint64_t[::1] found = result
    cdef uint64_t key
    cdef Py_ssize_t count = 0
    cdef Py_UCS4 letter
    cdef str word
    for word in words:
        key = 0
        for letter in word[:len(word) - 1]:
            key = found[count] = key * BASE + <uint64_t> letter + 1
            count += 1
    return result[:count]


def run_keys(const uint64_t[::1] keys, const int64_t[::1] starts, const int64_t[::1] stops):
    """A hash of each run `keys[start:stop]`."""
    require(starts.shape[0] == stops.shape[0])
    result = np.zeros(starts.shape[0], np.uint64)
    cdef uint64_t[::1] found = result
    cdef Py_ssize_t run, place
    for run in range(starts.shape[0]):
        require(0 <= starts[run] and stops[run] <= keys.shape[0])
    with nogil:
        for run in range(starts.shape[0]):
            for place in range(starts[run], stops[run]):
                found[run] = extended(found[run], keys[place])
    return result


def favour(
    Grid grid,
    const int32_t[:, ::1] blocks,
    const double[::1] masses,
    const double[::1] background,
    double diagonal,
):
    """Add probability to blocks of cells, which hold t(target | source) / p(target).

    A block is a pair, then the start and length of a source term, then those of a target term.
    Each of its target words gains its mass. That is shared among the source words in
    proportion to their cells, plus `diagonal` times their overlap when the terms are laid side
    by side at one length. `background` is by target word.
    """
    require(blocks.shape[0] == masses.shape[0] and blocks.shape[1] == 5)
    require(background.shape[0] == grid.target_types)
    cdef double[::1] weights = np.empty(grid.longest_source)
    cdef Py_ssize_t block, source, sources, target, targets, i, j, overlap
    cdef double total, part
    cdef float *cells
    cdef Pair pair
    for block in range(blocks.shape[0]):
        require(0 <= blocks[block, 0] < grid.pairs)
        find_pair(grid, blocks[block, 0], &pair)
        source, sources = blocks[block, 1], blocks[block, 2]
        target, targets = blocks[block, 3], blocks[block, 4]
        require(0 <= source and source + sources <= pair.source_length)
        require(0 <= target and target + targets <= pair.target_length)
        for j in range(targets):
            cells, total = pair.cells + (target + j) * pair.width + 1 + source, 0
            for i in range(sources):
                overlap = min((i + 1) * targets, (j + 1) * sources)
                overlap -= max(i * targets, j * sources)
                weights[i] = cells[i] + diagonal * max(overlap, 0) / sources
                total += weights[i]
            part = masses[block] / background[pair.target_words[target + j]]
            for i in range(sources):
                cells[i] += part * weights[i] / total
