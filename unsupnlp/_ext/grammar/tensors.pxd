from libc.stdint cimport int32_t, int64_t


cdef struct Rule:
    float *values
    Py_ssize_t parents, width, lefts, rights
    const int32_t *left
    const int32_t *right


cdef class RuleTable:
    cdef const int32_t[::1] parents, sizes, firsts, supports
    cdef const int64_t[::1] support_offsets, starts
    cdef float[::1] values
    cdef Py_ssize_t count, largest, widest


cdef inline int find_rule(RuleTable table, Py_ssize_t index, Rule *rule) except -1 nogil:
    cdef Py_ssize_t middle = table.support_offsets[2 * index + 1]
    rule.lefts = middle - table.support_offsets[2 * index]
    rule.rights = table.support_offsets[2 * index + 2] - middle
    rule.left, rule.right = &table.supports[middle - rule.lefts], &table.supports[middle]
    rule.parents = table.sizes[table.parents[index]]
    rule.width = (rule.lefts * rule.rights + 7) & ~7
    rule.values = &table.values[table.starts[index]]
    return 0
