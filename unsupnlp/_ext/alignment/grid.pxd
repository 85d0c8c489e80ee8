from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.common cimport require


cdef struct Pair:
    float *cells
    Py_ssize_t width, source_length, target_length
    const int32_t *source_words
    const int32_t *target_words


cdef class Grid:
    cdef readonly float[::1] cells
    cdef readonly Py_ssize_t pairs, longest_source, longest_target, source_types, target_types
    cdef const int32_t[::1] source_tokens, target_tokens
    cdef const int64_t[::1] source_offsets, target_offsets
    cdef int64_t[::1] starts
    # Each target word's rows: entries `word_offsets[word]` on, of `row_starts` and `row_pairs`.
    cdef int64_t[::1] word_offsets, row_starts
    cdef int32_t[::1] row_pairs


cdef inline Py_ssize_t row_width(Py_ssize_t source) noexcept nogil:
    return (source + 9) // 8 * 8


cdef inline int find_pair(Grid grid, Py_ssize_t index, Pair *pair) except -1 nogil:
    pair.source_length = grid.source_offsets[index + 1] - grid.source_offsets[index]
    pair.target_length = grid.target_offsets[index + 1] - grid.target_offsets[index]
    pair.width = row_width(pair.source_length)
    pair.cells = &grid.cells[grid.starts[index]]
    pair.source_words = &grid.source_tokens[grid.source_offsets[index]]
    pair.target_words = &grid.target_tokens[grid.target_offsets[index]]
    return 0


cdef inline int require_opposite(Grid forward, Grid reverse) except -1:
    require(forward.source_tokens.shape[0] == reverse.target_tokens.shape[0])
    require(forward.target_tokens.shape[0] == reverse.source_tokens.shape[0])
    return require(forward.pairs == reverse.pairs)


cdef inline int best_column(const Pair *pair, Py_ssize_t row) noexcept nogil:
    cdef const float *cells = pair.cells + row * pair.width
    cdef int column, best = 0
    for column in range(1, pair.source_length + 1):
        if cells[column] > cells[best]:
            best = column
    return best
