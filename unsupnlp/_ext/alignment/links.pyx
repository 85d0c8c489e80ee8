"""From posteriors to links, and the heuristics that join two directions' links.

A batch of links is `offsets` by pair into `keys`. A key is source << 32 | target, and each pair's
keys rise.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, best_column, find_pair, require_opposite

import numpy as np


def decode(Grid forward, Grid reverse, float forward_share, float threshold):
    """The links whose posterior, mixed from the directions, is above `threshold`.

    If one direction has the whole share, a link must also be its target word's likeliest.
    """
    require_opposite(forward, reverse)
    cdef int64_t[::1] offsets = np.zeros(forward.pairs + 1, np.int64)
    cdef int64_t[::1] keys = np.empty(forward.cells.shape[0], np.int64)  # touched only as needed
    cdef Py_ssize_t index, source, target, count = 0
    cdef int32_t[::1] best = np.empty(forward.longest_target + reverse.longest_target, np.int32)
    cdef Pair one, other
    with nogil:
        for index in range(forward.pairs):
            find_pair(forward, index, &one)
            find_pair(reverse, index, &other)
            for target in range(one.target_length if forward_share == 1 else 0):
                best[target] = best_column(&one, target) - 1
            for source in range(other.target_length if forward_share == 0 else 0):
                best[source] = best_column(&other, source) - 1
            for source in range(one.source_length):
                for target in range(one.target_length):
                    if mixed(&one, &other, source, target, forward_share) <= threshold:
                        continue
                    if forward_share == 1 and best[target] != source:
                        continue
                    if forward_share == 0 and best[source] != target:
                        continue
                    keys[count] = <int64_t> source << 32 | target
                    count += 1
            offsets[index + 1] = count
    return np.asarray(offsets), np.asarray(keys)[:count].copy()


def posteriors_of(Grid forward, Grid reverse, float forward_share, links):
    cdef const int64_t[::1] offsets = links[0], keys = links[1]
    require_opposite(forward, reverse)
    require(offsets.shape[0] == forward.pairs + 1)
    result = np.empty(keys.shape[0], np.float32)
    cdef float[::1] posteriors = result
    cdef Py_ssize_t index, link
    cdef Pair one, other
    with nogil:
        for index in range(forward.pairs):
            find_pair(forward, index, &one)
            find_pair(reverse, index, &other)
            for link in range(offsets[index], offsets[index + 1]):
                posteriors[link] = mixed(
                    &one, &other, keys[link] >> 32, <int32_t> keys[link], forward_share
                )
    return result.clip(0, 1)


cdef inline float mixed(
    const Pair *one, const Pair *other, Py_ssize_t source, Py_ssize_t target, float share
) noexcept nogil:
    cdef float reverse = other.cells[source * other.width + target + 1]
    return share * one.cells[target * one.width + source + 1] + (<float> 1 - share) * reverse


def places_among(links, wanted):
    """Where each wanted link is among the `links` of its pair, or -1. They come in any order."""
    cdef const int64_t[::1] offsets = links[0], keys = links[1]
    cdef const int64_t[::1] wanted_offsets = wanted[0], wanted_keys = wanted[1]
    cdef Py_ssize_t index, link, place, end, pairs = offsets.shape[0] - 1
    require(pairs >= 0 and wanted_offsets.shape[0] == pairs + 1)
    require(offsets[pairs] == keys.shape[0] and wanted_offsets[pairs] == wanted_keys.shape[0])
    cdef int64_t[::1] places = np.full(wanted_keys.shape[0] + 1, -1, np.int64)
    with nogil:
        for index in range(pairs):
            end = offsets[index + 1]
            if end == offsets[index]:
                continue
            for link in range(wanted_offsets[index], wanted_offsets[index + 1]):
                place = first_at_least(&keys[0], offsets[index], end, wanted_keys[link])
                if place < end and keys[place] == wanted_keys[link]:
                    places[link] = place
    return np.asarray(places)[:wanted_keys.shape[0]]


cdef inline Py_ssize_t first_at_least(
    const int64_t *keys, Py_ssize_t low, Py_ssize_t high, int64_t least
) noexcept nogil:
    """For rising keys, of which there is at least one. It has no branch to mispredict."""
    cdef Py_ssize_t half, size = high - low
    while size > 1:
        half = size >> 1
        low += half * (keys[low + half - 1] < least)
        size -= half
    return low + (keys[low] < least)


cdef enum:
    FORWARD = 1
    REVERSE = 2
    BOTH = 3
    KEPT = 4


cdef struct Union:
    Py_ssize_t size
    int64_t *keys
    uint8_t *flags
    uint8_t *source_linked
    uint8_t *target_linked


def symmetrize(forward, reverse, str method):
    """Join two batches of links by one of the methods of Koehn et al. (2005), in atools's order."""
    cdef const int64_t[::1] offsets = forward[0], keys = forward[1]
    cdef const int64_t[::1] other_offsets = reverse[0], other_keys = reverse[1]
    require(offsets.shape[0] == other_offsets.shape[0])
    both = np.concatenate([forward[1], reverse[1], [0]])
    cdef int64_t[::1] merged = np.empty(len(both), np.int64), result = np.empty(len(both), np.int64)
    cdef int64_t[::1] result_offsets = np.zeros(offsets.shape[0], np.int64)
    cdef uint8_t[::1] flags = np.empty(len(both), np.uint8)
    cdef uint8_t[::1] sources = np.zeros((both >> 32).max() + 1, np.uint8)
    cdef uint8_t[::1] targets = np.zeros((both & 0xFFFFFFFF).max() + 1, np.uint8)
    cdef Union links = Union(0, &merged[0], &flags[0], &sources[0], &targets[0])
    cdef bint keep_all = method == "union", grows = method.startswith("grow-diag")
    cdef int free_ends = {"grow-diag-final": 1, "grow-diag-final-and": 2}.get(method, 0)
    cdef Py_ssize_t index, here, there, link, count = 0
    cdef bint takes, takes_other
    with nogil:
        for index in range(offsets.shape[0] - 1):
            links.size, here, there = 0, offsets[index], other_offsets[index]
            while here < offsets[index + 1] or there < other_offsets[index + 1]:
                takes, takes_other = here < offsets[index + 1], there < other_offsets[index + 1]
                if takes and takes_other:
                    takes = keys[here] <= other_keys[there]
                    takes_other = other_keys[there] <= keys[here]
                merged[links.size] = keys[here] if takes else other_keys[there]
                flags[links.size] = takes * FORWARD + takes_other * REVERSE
                if keep_all or flags[links.size] == BOTH:
                    keep(&links, links.size)
                links.size, here, there = links.size + 1, here + takes, there + takes_other
            while grows and grow(&links):
                pass
            if free_ends:
                finish(&links, FORWARD, free_ends)
                finish(&links, REVERSE, free_ends)
            for link in range(links.size):
                sources[merged[link] >> 32] = targets[<int32_t> merged[link]] = False
                result[count] = merged[link]
                count += flags[link] >= KEPT
            result_offsets[index + 1] = count
    return np.asarray(result_offsets), np.asarray(result)[:count]


cdef inline void keep(Union *links, Py_ssize_t link) noexcept nogil:
    links.flags[link] |= KEPT
    links.source_linked[links.keys[link] >> 32] = True
    links.target_linked[<int32_t> links.keys[link]] = True


cdef inline int unlinked_ends(const Union *links, Py_ssize_t link) noexcept nogil:
    cdef int64_t key = links.keys[link]
    return 2 - links.source_linked[key >> 32] - links.target_linked[<int32_t> key]


cdef bint grow(Union *links) noexcept nogil:
    """Keep each link that has an unlinked word and touches a kept link; say whether any was."""
    cdef Py_ssize_t link
    cdef bint grown = False
    for link in range(links.size):
        if unlinked_ends(links, link) and touches_kept(links, link):
            keep(links, link)
            grown = True
    return grown


cdef bint touches_kept(const Union *links, Py_ssize_t link) noexcept nogil:
    cdef Py_ssize_t low, step
    cdef int64_t least
    for step in range(-1, 2):
        least = links.keys[link] + step * (1LL << 32) - 1
        low = first_at_least(links.keys, 0, links.size, least)
        while low < links.size and links.keys[low] <= least + 2:
            if links.flags[low] & KEPT:
                return True
            low += 1
    return False


cdef void finish(Union *links, int direction, int free_ends) noexcept nogil:
    cdef Py_ssize_t link
    for link in range(links.size):
        if links.flags[link] & direction and unlinked_ends(links, link) >= free_ends:
            keep(links, link)
