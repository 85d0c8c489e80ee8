from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef enum:
    NONE = -1  # ends a list of fragments


cdef struct Fragment:
    int32_t rule, root, left, right
    int32_t next  # in the list of those with the same key
    uint32_t keys  # a bit for each key that has this fragment as its child; keys may share a bit
    double weight


cdef struct Slot:
    int64_t key
    int32_t first


cdef class FragmentTable:
    cdef Fragment[::1] fragments
    cdef Slot[::1] slots
    cdef readonly int32_t sites, count

    cdef int32_t number_of(self, int rule, int root, int left, int right) except -1 nogil
    cdef int grow(self) except -1


cdef inline int64_t key_of(int rule, int child, bint on_right) noexcept nogil:
    """Child 0 stands for none. No key is 0, which marks an empty slot."""
    return (<int64_t> child + 1) << 32 | 2 * <int64_t> rule + on_right


cdef inline uint32_t bit_of(int64_t key) noexcept nogil:
    return <uint32_t> 1 << (key & 31)


cdef inline Py_ssize_t slot_of(FragmentTable self, int64_t key) except -1 nogil:
    cdef Py_ssize_t mask = self.slots.shape[0] - 1
    cdef Py_ssize_t slot = (<uint64_t> key * 0x9E3779B97F4A7C15ULL) >> 32 & mask
    while self.slots[slot].key and self.slots[slot].key != key:
        slot = (slot + 1) & mask
    return slot


cdef inline int32_t first_with(
    FragmentTable self, int rule, int child, bint on_right
) except -2 nogil:
    """The first fragment that is listed under this rule and child, or NONE."""
    cdef int64_t key = key_of(rule, child, on_right)
    if not self.fragments[child].keys & bit_of(key):
        return NONE
    return self.slots[slot_of(self, key)].first
