from libc.stdint cimport int32_t, int64_t

from unsupnlp._ext.shared.common cimport require


cdef struct Pair:
    float *cells
    Py_ssize_t width, given, made
    const int32_t *given_words
    const int32_t *made_words


cdef class Grid:
    cdef readonly float[::1] cells
    cdef readonly Py_ssize_t pairs, longest_given, longest_made, given_types, made_types
    cdef const int32_t[::1] given_tokens, made_tokens
    cdef const int64_t[::1] given_offsets, made_offsets
    cdef int64_t[::1] starts
    # The rows of each made word: entries `word_offsets[word]` on, of `row_starts` and `row_pairs`.
    cdef int64_t[::1] word_offsets, row_starts
    cdef int32_t[::1] row_pairs


cdef inline Py_ssize_t row_width(Py_ssize_t given) noexcept nogil:
    return (given + 9) // 8 * 8


cdef inline int find_pair(Grid grid, Py_ssize_t index, Pair *pair) except -1 nogil:
    pair.given = grid.given_offsets[index + 1] - grid.given_offsets[index]
    pair.made = grid.made_offsets[index + 1] - grid.made_offsets[index]
    pair.width = row_width(pair.given)
    pair.cells = &grid.cells[grid.starts[index]]
    pair.given_words = &grid.given_tokens[grid.given_offsets[index]]
    pair.made_words = &grid.made_tokens[grid.made_offsets[index]]
    return 0


cdef inline int require_opposite(Grid forward, Grid reverse) except -1:
    require(forward.given_tokens.shape[0] == reverse.made_tokens.shape[0])
    require(forward.made_tokens.shape[0] == reverse.given_tokens.shape[0])
    return require(forward.pairs == reverse.pairs)


cdef inline int best_column(const Pair *pair, Py_ssize_t row) noexcept nogil:
    cdef const float *cells = pair.cells + row * pair.width
    cdef int column, best = 0
    for column in range(1, pair.given + 1):
        if cells[column] > cells[best]:
            best = column
    return best
