"""One level of `translation.py`'s back-off, with each pair's own links taken out of the counts."""

from libc.stdint cimport int32_t

from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair

import numpy as np


def back_off(
    Grid ratios,
    Grid counts,
    Grid links,
    const float[::1] copies,
    const int32_t[::1] source_ids,
    const int32_t[::1] target_ids,
    const float[::1] totals,
    const double[::1] background,
    float strength,
):
    """Replace `ratios`, which are those of the level below, by this level's.

    The three grids are of the same pairs. A pair has put its `links` into `counts` and `totals`
    so many `copies` of times. The other arrays are by the grids' source or target words.
    """
    require(ratios.pairs == counts.pairs == links.pairs == copies.shape[0])
    require(ratios.cells.shape[0] == counts.cells.shape[0] == links.cells.shape[0])
    require(source_ids.shape[0] == totals.shape[0] == ratios.source_types)
    require(target_ids.shape[0] == background.shape[0] == ratios.target_types)
    cdef int32_t[::1] columns = np.empty(ratios.longest_source, np.int32)
    cdef int32_t[::1] rows = np.empty(ratios.longest_target, np.int32)
    cdef float[:, ::1] own = np.empty((ratios.longest_target, ratios.longest_source), np.float32)
    cdef float[::1] own_totals = np.empty(ratios.longest_source, np.float32)
    cdef Py_ssize_t index, row, column, cell
    cdef float link, count, total, rarity
    cdef Pair pair
    with nogil:
        for index in range(ratios.pairs):
            find_pair(ratios, index, &pair)
            find_firsts(pair.source_words, pair.source_length, &source_ids[0], &columns[0])
            find_firsts(pair.target_words, pair.target_length, &target_ids[0], &rows[0])
            own[:pair.target_length, :pair.source_length] = 0
            own_totals[:pair.source_length] = 0
            for row in range(pair.target_length):
                cell = ratios.starts[index] + row * pair.width + 1
                for column in range(pair.source_length):
                    link = copies[index] * links.cells[cell + column]
                    own[rows[row], columns[column]] += link
                    own_totals[columns[column]] += link
            for row in range(pair.target_length):
                cell = ratios.starts[index] + row * pair.width + 1
                rarity = 1 / background[pair.target_words[row]]
                for column in range(pair.source_length):
                    count = max(counts.cells[cell + column] - own[rows[row], columns[column]], 0)
                    total = max(totals[pair.source_words[column]] - own_totals[columns[column]], 0)
                    ratios.cells[cell + column] = (
                        (count * rarity + strength * ratios.cells[cell + column])
                        / (total + strength)
                    )


cdef void find_firsts(
    const int32_t *words, Py_ssize_t length, const int32_t *ids, int32_t *firsts
) noexcept nogil:
    """For each place in a sentence, the first place that has the same id."""
    cdef Py_ssize_t place, first
    for place in range(length):
        first = 0
        while ids[words[first]] != ids[words[place]]:
            first += 1
        firsts[place] = first
