"""Models 3 and 4 (Brown et al. 1993), by hill-climbing and counts over the neighbourhood.

With phi[i] words made by given word i, and J made words in all,

    P = C(J - phi[0], phi[0]) p^phi[0] (1 - p)^(J - 2 phi[0])
        prod n(phi[i] | e_i)  prod t(f_j | e_a(j))

times, in Model 3, prod phi[i]! prod d(j | a(j), I, J), and in Model 4, for each fertile word,
d1(its first word's place - the centre of the previous cept | that cept's class, the word's class)
and d2(each further word's place - the last one's | the word's class).

Neighbours move one link or swap two (Och and Ney 2003). Each one's score is found as a difference
from the present alignment. Model 3's d is a factor of a cell, so the caller has multiplied it in.
"""

cimport cython
from libc.math cimport exp, log

from unsupnlp._ext.alignment.cepts cimport (
    FERTILITIES, FURTHER_WORD, NONE, REACH, Cepts, attach, center, displacement, list_touched,
    next_cept, previous_cept, relink,
)
from unsupnlp._ext.shared.common cimport require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair, row_width
from unsupnlp._ext.shared.simd cimport load, splat, store, vec_log

import numpy as np


cdef enum:
    MOST_SWEEPS = 30
    EXCESS_NULL = 30  # the cost of each null word past half, which the model cannot make

FERTILITY_COUNT = FERTILITIES
DISPLACEMENTS = 2 * REACH + 1


@cython.final
cdef class Climber:
    """`links` holds each made token's column: where climbing starts, and afterwards where it ends.

    `fertilities` is ln n, with ln phi! in Model 3, for each of the grid's given words.
    """

    cdef Grid grid
    cdef int[::1] links
    cdef const float[:, ::1] fertilities
    cdef double spurious
    cdef bint relative
    cdef const float[:, :, ::1] heads
    cdef const float[:, ::1] tails
    cdef const int[::1] given_classes, made_classes

    cdef double[::1] likelihoods, null_counts
    cdef double[:, ::1] fertility_counts, tail_counts
    cdef double[:, :, ::1] head_counts

    # Of the pair at hand.
    cdef Pair pair
    cdef Cepts cepts
    cdef int[:, ::1] cept_memory
    cdef float[::1] logs
    cdef double[::1] log_factorials, null_scores, distortions, slack
    # Neighbours worth counting: a made word, its new given word, and the word it swaps with.
    cdef int[:, ::1] neighbours
    cdef double[::1] gains
    cdef Py_ssize_t found

    def __init__(
        self, Grid grid, int[::1] links, const float[:, ::1] fertilities, double spurious
    ):
        require(links.shape[0] == grid.made_tokens.shape[0] and 0 < spurious < 1)
        require(fertilities.shape[0] == grid.given_types and fertilities.shape[1] == FERTILITIES)
        self.grid, self.links, self.fertilities, self.spurious = grid, links, fertilities, spurious
        given, made = grid.longest_given, grid.longest_made
        cdef int[:, ::1] memory = np.empty((4, max(given + 1, made)), np.int32)
        self.cept_memory = memory
        self.cepts = Cepts(0, 0, NULL, &memory[0, 0], &memory[1, 0], &memory[2, 0], &memory[3, 0])
        self.logs = np.empty(made * row_width(given), np.float32)
        self.log_factorials = np.log(np.arange(made + 1).clip(1)).cumsum()
        self.null_scores = np.empty(made + 1)
        self.distortions, self.slack = np.zeros((2, given + 1))
        self.neighbours = np.empty((made * (2 * given + made) // 2, 3), np.int32)
        self.gains = np.empty(self.neighbours.shape[0])
        self.head_counts, self.tail_counts = np.zeros((0, 0, 1)), np.zeros((0, 1))

    def use_model4(self, heads, tails, given_classes, made_classes):
        """Take ln d1, whose row 0 is for the first cept, ln d2, and the grid's words' classes."""
        self.heads, self.tails = heads, tails
        self.given_classes, self.made_classes = given_classes, made_classes
        require(heads.shape[1:] == tails.shape and tails.shape[1] == 2 * REACH + 1)
        require(given_classes.max() < len(heads) and made_classes.max() < len(tails))
        require(len(given_classes) == self.grid.given_types)
        require(len(made_classes) == self.grid.made_types)
        self.head_counts, self.tail_counts = np.zeros(heads.shape), np.zeros(tails.shape)
        self.relative = True

    def posteriors(self, bint climb, double least_gain):
        """Turn the cells into posteriors over the neighbours that gain more than `least_gain`.

        Return each pair's log-likelihood ratio, and the counts: of fertilities by given word, of
        null and other words, of heads, and of further words.
        """
        self.likelihoods, self.null_counts = np.empty(self.grid.pairs), np.zeros(2)
        self.fertility_counts = np.zeros((self.grid.given_types, FERTILITIES))
        with nogil:
            run_pairs(self, climb, least_gain)
        counts = [self.fertility_counts, self.null_counts, self.head_counts, self.tail_counts]
        return np.asarray(self.likelihoods), tuple(np.maximum(part, 0) for part in counts)

    def last_neighbours(self):
        """The last pair's neighbours (made word, new given word, swapped word or -1) and gains."""
        return np.array(self.neighbours)[:self.found], np.array(self.gains)[:self.found]

    cdef inline double fertility_score(self, int given, int count) noexcept nogil:
        if not given:
            return self.null_scores[count]
        cdef int kept = min(count, FERTILITIES - 1)
        return (
            self.fertilities[self.pair.given_words[given - 1], kept] - FURTHER_WORD * (count - kept)
        )

    cdef inline double cell(self, int made, int given) noexcept nogil:
        return self.logs[made * self.pair.width + given]

    cdef inline double distortion(self, int given, double weight) noexcept nogil:
        """A cept's part of Model 4's score. Its events are counted with `weight`."""
        cdef int made = self.cepts.first[given]
        if made == NONE:
            return 0
        cdef int previous = previous_cept(&self.cepts, given)
        cdef int row = self.given_classes[self.pair.given_words[previous - 1]] if previous else 0
        cdef int kind = self.made_classes[self.pair.made_words[made]]
        cdef int step = displacement(made + 1 - center(&self.cepts, previous))
        cdef double score = self.heads[row, kind, step]
        if weight:
            self.head_counts[row, kind, step] += weight
        while self.cepts.following[made] != NONE:
            step = displacement(self.cepts.following[made] - made)
            made = self.cepts.following[made]
            kind = self.made_classes[self.pair.made_words[made]]
            score += self.tails[kind, step]
            if weight:
                self.tail_counts[kind, step] += weight
        return score

    cdef inline void change(self, int made, int given, int swapped) noexcept nogil:
        """Making the same change with the word's old link undoes it."""
        if swapped != NONE:
            relink(&self.cepts, swapped, self.cepts.links[made])
        relink(&self.cepts, made, given)


cdef int __fastcall run_pairs(Climber self, bint climb, double least_gain) except -1 nogil:
    cdef Py_ssize_t index
    cdef int sweeps
    for index in range(self.grid.pairs):
        start_pair(self, index)
        sweeps = 0
        while sweep(self, climb and sweeps < MOST_SWEEPS, least_gain):
            sweeps += 1
        self.likelihoods[index] = score(self) + count_neighbourhood(self)
    return 0


cdef inline int start_pair(Climber self, Py_ssize_t index) except -1 nogil:
    find_pair(self.grid, index, &self.pair)
    cdef int k, nulls, made = self.pair.made
    for k in range(0, made * self.pair.width, 8):
        store(&self.logs[k], vec_log(load(self.pair.cells + k)))
        store(self.pair.cells + k, splat(0))
    for k in range(made + 1):
        nulls = min(k, made // 2)
        self.null_scores[k] = (
            self.log_factorials[made - nulls] - self.log_factorials[nulls]
            - self.log_factorials[made - 2 * nulls] - EXCESS_NULL * (k - nulls)
            + nulls * log(self.spurious) + (made - 2 * nulls) * log(1 - self.spurious)
        )
    self.cepts.given, self.cepts.made = self.pair.given, made
    self.cepts.links = &self.links[self.grid.made_offsets[index]]
    for k in range(self.pair.given + 1):
        self.cepts.fertility[k], self.cepts.place_sums[k], self.cepts.first[k] = 0, 0, NONE
    for k in range(made):
        attach(&self.cepts, k, self.cepts.links[k])
    return refresh(self)


cdef inline int refresh(Climber self) except -1 nogil:
    """Note each cept's distortion, and the most that a change to it could gain from distortion."""
    cdef int given
    if self.relative:
        for given in range(self.pair.given, 0, -1):
            self.distortions[given] = self.distortion(given, 0)
            self.slack[given] = (
                -self.distortions[given] - self.distortions[next_cept(&self.cepts, given, 0)]
            )
    return 0


cdef inline double score(Climber self) noexcept nogil:
    cdef double total = 0
    cdef int k
    for k in range(self.pair.made):
        total += self.cell(k, self.cepts.links[k])
    for k in range(self.pair.given + 1):
        total += self.fertility_score(k, self.cepts.fertility[k]) + self.distortions[k]
    return total


cdef inline int sweep(Climber self, bint climb, double least_gain) except -1 nogil:
    """Give each word in turn its best change, and say whether any was made.

    If none was, the neighbours that have been noted are those of the present alignment.
    """
    cdef int made, other, old, given, count
    cdef Py_ssize_t best, first
    cdef double leaving, gain
    cdef bint changed = False
    self.found = 0
    for made in range(self.pair.made):
        old, first = self.cepts.links[made], self.found
        count = self.cepts.fertility[old]
        leaving = self.fertility_score(old, count - 1) - self.fertility_score(old, count)
        for given in range(self.pair.given + 1):
            if given != old:
                count = self.cepts.fertility[given]
                gain = self.fertility_score(given, count + 1) - self.fertility_score(given, count)
                gain += leaving + self.cell(made, given) - self.cell(made, old)
                consider(self, made, given, NONE, gain, 0 if changed else least_gain)
        for other in range(made + 1, self.pair.made):
            given = self.cepts.links[other]
            if given != old:
                gain = self.cell(made, given) - self.cell(made, old)
                gain += self.cell(other, old) - self.cell(other, given)
                consider(self, made, given, other, gain, 0 if changed else least_gain)
        best = first
        for other in range(first, self.found):
            if self.gains[other] > self.gains[best]:
                best = other
        if climb and best < self.found and self.gains[best] > 1e-6:
            self.change(made, self.neighbours[best, 1], self.neighbours[best, 2])
            refresh(self)
            changed = True
    return changed


cdef inline int consider(
    Climber self, int made, int given, int swapped, double gain, double least_gain
) except -1 nogil:
    cdef int touched[4]
    cdef int k, count, old = self.cepts.links[made]
    if gain + self.slack[old] + self.slack[given] <= least_gain:
        return 0
    if self.relative:
        count = list_touched(&self.cepts, old, given, touched)
        self.change(made, given, swapped)
        for k in range(count):
            gain += self.distortion(touched[k], 0) - self.distortions[touched[k]]
        self.change(made, old, swapped)
    if gain > least_gain:
        self.neighbours[self.found, 0], self.neighbours[self.found, 1] = made, given
        self.neighbours[self.found, 2], self.gains[self.found] = swapped, gain
        self.found += 1
    return 0


cdef inline double count_neighbourhood(Climber self) except? -1 nogil:
    """Count the alignment whole, then each neighbour's differences from it by its share.

    Return the log of their total probability over the alignment's.
    """
    cdef Py_ssize_t index
    cdef int k, made, given, swapped, old
    cdef double share, largest = 0
    for index in range(self.found):
        largest = max(largest, self.gains[index])
    cdef double total = exp(-largest)
    for index in range(self.found):
        total += exp(self.gains[index] - largest)
    for k in range(self.pair.made):
        self.pair.cells[k * self.pair.width + self.cepts.links[k]] = 1
    for k in range(self.pair.given + 1):
        count_fertility(self, k, 1)
        if self.relative and k:
            self.distortion(k, 1)
    for index in range(self.found):
        made, given = self.neighbours[index, 0], self.neighbours[index, 1]
        swapped, old = self.neighbours[index, 2], self.cepts.links[made]
        share = exp(self.gains[index] - largest) / total
        count_change(self, made, given, swapped, -share)
        self.change(made, given, swapped)
        count_change(self, made, old, swapped, share)
        self.change(made, old, swapped)
    return largest + log(total)


cdef inline int count_change(
    Climber self, int made, int given, int swapped, double weight
) except -1 nogil:
    """Count the present state of all that this change would touch."""
    cdef int touched[4]
    cdef int k, old = self.cepts.links[made]
    self.pair.cells[made * self.pair.width + old] += weight
    if swapped != NONE:
        self.pair.cells[swapped * self.pair.width + given] += weight
    else:
        count_fertility(self, old, weight)
        count_fertility(self, given, weight)
    if self.relative:
        for k in range(list_touched(&self.cepts, old, given, touched)):
            self.distortion(touched[k], weight)
    return 0


cdef inline int count_fertility(Climber self, int given, double weight) except -1 nogil:
    cdef int count = self.cepts.fertility[given]
    if given:
        count = min(count, FERTILITIES - 1)
        self.fertility_counts[self.pair.given_words[given - 1], count] += weight
    else:
        self.null_counts[0] += weight * count
        self.null_counts[1] += weight * (self.pair.made - 2 * count)
    return 0
