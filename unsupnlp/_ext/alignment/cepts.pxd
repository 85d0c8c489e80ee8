# One pair's alignment under Models 3 and 4, kept so that a change costs only what it touches.
# Target words are numbered from 0. Source words are numbered from 1, and null is 0.

cdef enum:
    NONE = -1
    FERTILITIES = 10  # 0 to 9; each further word costs FURTHER_WORD
    REACH = 24  # displacements run from -REACH to REACH, and longer ones count as those
    FURTHER_WORD = 5


cdef struct Cepts:
    int source_length, target_length
    int *links  # [target word]: its source word
    int *fertility  # [source word]
    int *place_sums  # [source word]: of its target words, counted from 1
    int *first  # [source word]: its first target word, or NONE
    int *following  # [target word]: the next of its cept, or NONE


cdef inline void attach(Cepts *cepts, int target, int source) noexcept nogil:
    cepts.links[target] = source
    cepts.fertility[source] += 1
    if not source:
        return
    cepts.place_sums[source] += target + 1
    cdef int *slot = &cepts.first[source]
    while slot[0] != NONE and slot[0] < target:
        slot = &cepts.following[slot[0]]
    cepts.following[target], slot[0] = slot[0], target


cdef inline void relink(Cepts *cepts, int target, int source) noexcept nogil:
    cdef int old = cepts.links[target]
    cdef int *slot = &cepts.first[old]
    cepts.fertility[old] -= 1
    if old:
        cepts.place_sums[old] -= target + 1
        while slot[0] != target:
            slot = &cepts.following[slot[0]]
        slot[0] = cepts.following[target]
    attach(cepts, target, source)


cdef inline int previous_cept(const Cepts *cepts, int source) noexcept nogil:
    """The last fertile word before this one, or 0."""
    source -= 1
    while source and not cepts.fertility[source]:
        source -= 1
    return source


cdef inline int next_cept(const Cepts *cepts, int source, int skipped) noexcept nogil:
    """The first fertile word after this one other than `skipped`, or 0."""
    source += 1
    while source <= cepts.source_length and (source == skipped or not cepts.fertility[source]):
        source += 1
    return source if source <= cepts.source_length else 0


cdef inline int center(const Cepts *cepts, int source) noexcept nogil:
    """The mean place of a cept's words, rounded up."""
    if not source:
        return 0
    if cepts.fertility[source] == 1:
        return cepts.place_sums[source]
    return (cepts.place_sums[source] + cepts.fertility[source] - 1) // cepts.fertility[source]


cdef inline int list_touched(const Cepts *cepts, int one, int other, int *touched) noexcept nogil:
    """The cepts whose distortion changes if these two trade words: they, and the next of each."""
    cdef int count = 0, after_one = 0, after_other = 0
    if one:
        after_one = next_cept(cepts, one, other)
        touched[count] = one
        count += 1
    if other:
        after_other = next_cept(cepts, other, one)
        touched[count] = other
        count += 1
    if after_one:
        touched[count] = after_one
        count += 1
    if after_other and after_other != after_one:
        touched[count] = after_other
        count += 1
    return count


cdef inline int displacement(int distance) noexcept nogil:
    """As an index."""
    return REACH + max(-REACH, min(REACH, distance))
