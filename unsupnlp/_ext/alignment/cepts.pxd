# One pair's alignment under Models 3 and 4, kept so that a change costs only what it touches.
# Made words are numbered from 0. Given words are numbered from 1, and null is 0.

cdef enum:
    NONE = -1
    FERTILITIES = 10  # 0 to 9; each further word costs FURTHER_WORD
    REACH = 24  # displacements run from -REACH to REACH, and longer ones count as those
    FURTHER_WORD = 5


cdef struct Cepts:
    int given, made
    int *links  # [made word]: its given word
    int *fertility  # [given word]
    int *place_sums  # [given word]: of its made words, counted from 1
    int *first  # [given word]: its first made word, or NONE
    int *following  # [made word]: the next of its cept, or NONE


cdef inline void attach(Cepts *cepts, int made, int given) noexcept nogil:
    cepts.links[made] = given
    cepts.fertility[given] += 1
    if not given:
        return
    cepts.place_sums[given] += made + 1
    cdef int *slot = &cepts.first[given]
    while slot[0] != NONE and slot[0] < made:
        slot = &cepts.following[slot[0]]
    cepts.following[made], slot[0] = slot[0], made


cdef inline void relink(Cepts *cepts, int made, int given) noexcept nogil:
    cdef int old = cepts.links[made]
    cdef int *slot = &cepts.first[old]
    cepts.fertility[old] -= 1
    if old:
        cepts.place_sums[old] -= made + 1
        while slot[0] != made:
            slot = &cepts.following[slot[0]]
        slot[0] = cepts.following[made]
    attach(cepts, made, given)


cdef inline int previous_cept(const Cepts *cepts, int given) noexcept nogil:
    """The last fertile word before this one, or 0."""
    given -= 1
    while given and not cepts.fertility[given]:
        given -= 1
    return given


cdef inline int next_cept(const Cepts *cepts, int given, int skipped) noexcept nogil:
    """The first fertile word after this one other than `skipped`, or 0."""
    given += 1
    while given <= cepts.given and (given == skipped or not cepts.fertility[given]):
        given += 1
    return given if given <= cepts.given else 0


cdef inline int center(const Cepts *cepts, int given) noexcept nogil:
    """The mean place of a cept's words, rounded up."""
    if not given:
        return 0
    if cepts.fertility[given] == 1:
        return cepts.place_sums[given]
    return (cepts.place_sums[given] + cepts.fertility[given] - 1) // cepts.fertility[given]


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
