"""The alignment HMM (Vogel et al. 1996), with null states (Och and Ney 2003) and jumps that
depend on the word that they leave (He 2007).

A target word comes from null with probability `null_share`, and the position stays. Otherwise the
position jumps, from r to s with weight `weights[1 + the word at r, s - r + WINDOW]`, normalised
over the sentence. All jumps past the window share the last weight, which is also the least. So a
step is one sum and a short convolution: linear in the window, not in the sentence's length.

Position 0 comes before the first word, and has row 0. With `ends`, position I + 1 can be jumped
to as well, and must be after the last target word.
"""

cimport cython

from unsupnlp._ext.shared.common cimport Product, aligned_table, log_of, multiply_by, require
from unsupnlp._ext.alignment.grid cimport Grid, Pair, find_pair, row_width
from unsupnlp._ext.shared.simd cimport (
    add_to, flush_denormals, lane_sum, load, one_at, restore_denormals, splat, store, vec,
)

import numpy as np


cdef enum:
    WINDOW = 7
    TAPS = 2 * WINDOW + 1
    MARGIN = 8  # zeros on each side of a row, for shifted loads to read

JUMPS = TAPS + 1


@cython.final
cdef class JumpChart:
    cdef Grid grid
    cdef const float[:, ::1] weights
    cdef float null_share
    cdef bint ends
    cdef double[:, :, ::1] counts
    cdef double[::1] likelihoods

    # Of the pair at hand. Its rows lie `stride` apart, so that each has a margin of zeros.
    cdef Pair pair
    cdef Py_ssize_t stride
    cdef object memory
    cdef float *near  # [tap, r]: the probability of that jump from r, less `far`
    cdef float *far  # [r]
    cdef float *inverse_totals  # [r]
    cdef float *flows  # [tap, r]: expected jumps over their probability; the last row is their sum
    cdef float *reached  # [target word + 1, r]: scaled forward probabilities, word and null state
    cdef float *arriving  # [s]
    cdef float *backward  # [r]
    cdef float *scales  # [target word]
    cdef float *linked  # as the grid's cells: forward probabilities of the word states

    def __init__(self, Grid grid, const float[:, ::1] weights, float null_share, bint ends):
        require(weights.shape[0] == 1 + grid.source_types and weights.shape[1] == TAPS + 1)
        self.grid, self.weights = grid, weights
        self.null_share, self.ends = null_share, ends
        cdef Py_ssize_t stride = row_width(grid.longest_source) + MARGIN
        cdef Py_ssize_t rows = grid.longest_target
        cdef float[:, ::1] memory = aligned_table(2 * TAPS + 2 * rows + 9 + rows // 8, stride)
        self.memory = memory
        self.linked, self.scales = &memory[0, 0], &memory[rows, 0]
        self.near = &memory[rows + 1 + rows // 8, MARGIN]

    def posteriors(self):
        """Turn the cells into posteriors, and return each pair's log-likelihood ratio.

        Also return, shaped as `weights`, the expected jumps and each one's chances to be taken.
        """
        likelihoods = self.likelihoods = np.empty(self.grid.pairs)
        counts = self.counts = np.zeros((2, self.weights.shape[0], TAPS + 1))
        cdef unsigned mode = flush_denormals()
        try:
            with nogil:
                run_pairs(self)
        finally:
            restore_denormals(mode)
        return likelihoods, counts

    cdef inline int row_at(self, Py_ssize_t position) except -1 nogil:
        return 1 + self.pair.source_words[position - 1] if position else 0


cdef int __fastcall run_pairs(JumpChart self) except -1 nogil:
    cdef Py_ssize_t index
    for index in range(self.grid.pairs):
        find_pair(self.grid, index, &self.pair)
        lay_out(self)
        weigh_jumps(self)
        self.likelihoods[index] = go_forward(self)
        go_backward(self)
        count_jumps(self)
    return 0


cdef inline void lay_out(JumpChart self) noexcept nogil:
    cdef Py_ssize_t k, stride = self.pair.width + MARGIN
    self.stride = stride
    self.far = self.near + TAPS * stride
    self.inverse_totals = self.far + stride
    self.arriving = self.inverse_totals + stride
    self.backward = self.arriving + stride
    self.flows = self.backward + stride
    self.reached = self.flows + (TAPS + 1) * stride
    for k in range(0, (2 * TAPS + 6) * stride + MARGIN, 8):
        store(self.near - MARGIN + k, splat(0))
    for k in range(self.pair.target_length + 1):
        store(self.reached + k * stride + self.pair.width, splat(0))


cdef inline int weigh_jumps(JumpChart self) except -1 nogil:
    cdef Py_ssize_t r, tap, first, stop, last = self.pair.source_length + self.ends
    cdef const float *weights
    cdef float total, scale
    for r in range(self.pair.source_length + 1):
        weights = &self.weights[self.row_at(r), 0]
        first, stop = max(0, 1 - r + WINDOW), min(TAPS, last + 1 - r + WINDOW)
        total = (last - (stop - first)) * weights[TAPS]
        for tap in range(first, stop):
            total += weights[tap]
        self.inverse_totals[r] = (<float> 1) / total
        scale = ((<float> 1) - self.null_share) * self.inverse_totals[r]
        self.far[r] = scale * weights[TAPS]
        for tap in range(first, stop):
            self.near[tap * self.stride + r] = scale * (weights[tap] - weights[TAPS])
    return 0


cdef inline vec jump_into(
    JumpChart self, const float *reached, Py_ssize_t k, vec far
) noexcept nogil:
    """The probability of arriving at positions k to k + 7."""
    cdef vec even = far, odd = splat(0)
    cdef const float *near = self.near + k + WINDOW
    cdef Py_ssize_t tap, step = self.stride - 1
    reached += k + WINDOW
    for tap in range(0, TAPS - 1, 2):
        even = even + load(reached - tap) * load(near + tap * step)
        odd = odd + load(reached - tap - 1) * load(near + (tap + 1) * step)
    return even + odd + load(reached - (TAPS - 1)) * load(near + (TAPS - 1) * step)


cdef inline float dot(const float *a, const float *b, Py_ssize_t width) noexcept nogil:
    cdef vec sums = splat(0)
    cdef Py_ssize_t k
    for k in range(0, width, 8):
        sums = sums + load(a + k) * load(b + k)
    return lane_sum(sums)


cdef inline double go_forward(JumpChart self) noexcept nogil:
    cdef Py_ssize_t row, k, width = self.pair.width, end = self.pair.source_length + 1
    cdef Product likelihood = Product(0, 1)
    cdef float *cells
    cdef float *reached = self.reached
    cdef float *linked
    cdef vec far, stays, sums, word, scale
    cdef float total
    reached[0] = 1
    for row in range(self.pair.target_length):
        cells, linked = self.pair.cells + row * width, self.linked + row * width
        far, stays = splat(dot(reached, self.far, width)), splat(cells[0] * self.null_share)
        sums = splat(0)
        for k in range(0, width, 8):
            word = load(cells + k)
            word = (word - word * one_at(0, k)) * jump_into(self, reached, k, far)
            store(linked + k, word)
            word = word + stays * load(reached + k)
            store(reached + self.stride + k, word)
            sums = sums + word
        reached += self.stride
        total = lane_sum(sums)
        multiply_by(&likelihood, total)
        self.scales[row] = (<float> 1) / total
        scale = splat(self.scales[row])
        for k in range(0, width, 8):
            store(reached + k, load(reached + k) * scale)
    if self.ends:
        word = jump_into(self, reached, end // 8 * 8, splat(dot(reached, self.far, width)))
        total = lane_sum(word * one_at(end % 8, 0))
        self.arriving[end] = (<float> 1) / total
        multiply_by(&likelihood, total)
    return log_of(&likelihood)


cdef inline void step_back(JumpChart self, const float *reached, float stays) noexcept nogil:
    """Take `backward` one word back through `arriving`, and count the jumps of that step."""
    cdef Py_ssize_t k, tap, width = self.pair.width, stride = self.stride
    cdef vec sums = splat(0), here, there, even, odd
    cdef const float *near = self.near
    cdef const float *arriving = self.arriving - WINDOW
    cdef float *flows = self.flows
    for k in range(0, width, 8):
        sums = sums + load(self.arriving + k)
    sums = splat(lane_sum(sums))
    for k in range(0, width, 8):
        here = load(reached + k)
        even, odd = splat(stays) * load(self.backward + k), sums * load(self.far + k)
        for tap in range(TAPS):
            there = load(arriving + k + tap)
            even, odd = odd, even + there * load(near + tap * stride + k)
            add_to(flows + tap * stride + k, here * there)
        add_to(flows + TAPS * stride + k, here * sums)
        store(self.backward + k, even + odd)


cdef inline void go_backward(JumpChart self) noexcept nogil:
    cdef Py_ssize_t row, k, width = self.pair.width
    cdef float *cells
    cdef const float *reached
    cdef vec backward, word
    cdef float stays, null
    if self.ends:
        step_back(self, self.reached + self.pair.target_length * self.stride, 0)
    else:
        for k in range(self.pair.source_length + 1):
            self.backward[k] = 1
    for row in range(self.pair.target_length - 1, -1, -1):
        cells, reached = self.pair.cells + row * width, self.reached + row * self.stride
        stays = cells[0] * self.null_share * self.scales[row]
        null = stays * dot(reached, self.backward, width)
        for k in range(0, width, 8):
            backward, word = load(self.backward + k) * splat(self.scales[row]), load(cells + k)
            store(self.arriving + k, backward * (word - word * one_at(0, k)))
            store(cells + k, backward * load(self.linked + row * width + k))
        cells[0] = null
        step_back(self, reached, stays)


cdef inline int count_jumps(JumpChart self) except -1 nogil:
    cdef Py_ssize_t r, tap, first, stop, last = self.pair.source_length + self.ends
    cdef double *jumps
    cdef double *chances
    cdef float flow, far_flow, taken, total
    for r in range(self.pair.source_length + 1):
        jumps, chances = &self.counts[0, self.row_at(r), 0], &self.counts[1, self.row_at(r), 0]
        first, stop = max(0, 1 - r + WINDOW), min(TAPS, last + 1 - r + WINDOW)
        far_flow, total = self.flows[TAPS * self.stride + r], 0
        for tap in range(first, stop):
            flow = self.flows[tap * self.stride + r]
            taken = flow * (self.near[tap * self.stride + r] + self.far[r])
            jumps[tap] += taken
            total += taken
            far_flow -= flow
        taken = max(far_flow, 0) * self.far[r] if last > stop - first else 0
        jumps[TAPS] += taken
        total = (total + taken) * self.inverse_totals[r]
        for tap in range(first, stop):
            chances[tap] += total
        chances[TAPS] += total * (last - (stop - first))
    return 0
