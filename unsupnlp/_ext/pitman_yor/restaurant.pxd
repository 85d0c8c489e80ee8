# The moves of restaurant.pyx. They are here so that each model's kernel can inline them.

from libc.stdint cimport int32_t
from libc.stdlib cimport realloc
from numpy.random cimport bitgen_t


cdef enum:
    MAX_LEVELS = 32


cdef struct Tally:
    double customers
    double tables


cdef struct Dish:
    Tally tally
    int32_t restaurant
    int32_t level
    int32_t parent
    int32_t first_bin


# A bin of a dish's histogram: `count` of its tables have this size. Bin 0 ends a list.
cdef struct Bin:
    int32_t size
    int32_t count
    int32_t next


# A dish and those that it backs off to, with the chance that a customer opens a table at each.
cdef struct Path:
    int length
    int32_t dishes[MAX_LEVELS]
    double opening[MAX_LEVELS]


cdef class Franchise:
    cdef Dish[::1] dishes
    cdef Tally[::1] totals
    cdef double[:, ::1] settings
    cdef Bin *bins
    cdef int32_t bin_count, bin_capacity, spare_bin


cdef inline double probability(
    Franchise self, int32_t dish, double base, Path *path
) except -1 nogil:
    """That the next customer of the dish's restaurant orders it. `base` is below the last level."""
    cdef int index
    cdef double discount, strength, opened, weight
    cdef Dish *own
    cdef Tally *total
    path.length = 0
    while dish >= 0:
        path.dishes[path.length], dish = dish, self.dishes[dish].parent
        path.length += 1
    for index in range(path.length - 1, -1, -1):
        own = &self.dishes[path.dishes[index]]
        total = &self.totals[own.restaurant]
        discount, strength = self.settings[own.level, 0], self.settings[own.level, 1]
        opened = (strength + discount * total.tables) * base
        weight = own.tally.customers - discount * own.tally.tables + opened
        path.opening[index] = opened / weight if own.tally.customers else 1
        base = weight / (strength + total.customers)
    return base


cdef inline double add_to_tallies(
    Franchise self, int32_t dish, double customers, double tables
) except? -1 nogil:
    cdef Dish *own = &self.dishes[dish]
    cdef Tally *total = &self.totals[own.restaurant]
    own.tally.customers += customers
    own.tally.tables += tables
    total.customers += customers
    total.tables += tables
    return tables


cdef inline int add(Franchise self, int32_t dish, double base, bitgen_t *bits) except -1 nogil:
    """Seat a customer, and say whether that took a draw from the base."""
    cdef Path path
    cdef int index, size
    probability(self, dish, base, &path)
    for index in range(path.length):
        dish, size = path.dishes[index], 0
        if path.opening[index] < 1 and bits.next_double(bits.state) >= path.opening[index]:
            size = take_table(self, dish, self.settings[self.dishes[dish].level, 0], bits)
        put_tables(self, dish, size + 1, 1)
        if not add_to_tallies(self, dish, 1, size == 0):
            return False
    return True


cdef inline int remove(Franchise self, int32_t dish, bitgen_t *bits) except -1 nogil:
    """Send away one of the dish's customers, and say whether that undid a draw from the base."""
    cdef int size
    while dish >= 0:
        size = take_table(self, dish, 0, bits)
        if size > 1:
            put_tables(self, dish, size - 1, 1)
        if not add_to_tallies(self, dish, -1, -(size == 1)):
            return False
        dish = self.dishes[dish].parent
    return True


cdef inline double add_expected(Franchise self, const Path *path, double share) except -1 nogil:
    """Count `share` of a customer and the tables that it expects, with no seating. Return the
    expected draws from the base. The tallies must be put back before any real move."""
    cdef int index
    for index in range(path.length):
        share = add_to_tallies(self, path.dishes[index], share, share * path.opening[index])
    return share


cdef inline int take_table(
    Franchise self, int32_t dish, double discount, bitgen_t *bits
) except -1 nogil:
    """Draw a table by its size less `discount`, take it out of its bin, and return its size."""
    cdef Dish *own = &self.dishes[dish]
    cdef int32_t *link = &own.first_bin
    cdef Bin *entry = &self.bins[link[0]]
    cdef double left = own.tally.customers - discount * own.tally.tables
    if not link[0]:
        with gil:
            raise ValueError("this dish has no customer")
    if entry.next:
        left *= bits.next_double(bits.state)
    while entry.next:
        left -= entry.count * (entry.size - discount)
        if left < 0:
            break
        link, entry = &entry.next, &self.bins[entry.next]
    entry.count -= 1
    if not entry.count:
        link[0], entry.next, self.spare_bin = entry.next, self.spare_bin, link[0]
    return entry.size


cdef inline int put_tables(Franchise self, int32_t dish, int size, int count) except -1 nogil:
    cdef int32_t index = self.dishes[dish].first_bin
    cdef Bin *more
    while index and self.bins[index].size != size:
        index = self.bins[index].next
    if index:
        self.bins[index].count += count
        return 0
    if self.spare_bin:
        index, self.spare_bin = self.spare_bin, self.bins[self.spare_bin].next
    else:
        if self.bin_count == self.bin_capacity:
            more = NULL
            if self.bin_capacity < 1 << 30:
                more = <Bin *> realloc(self.bins, 2 * sizeof(Bin) * self.bin_capacity)
            if not more:
                with gil:
                    raise MemoryError
            self.bins, self.bin_capacity = more, 2 * self.bin_capacity
        index, self.bin_count = self.bin_count, self.bin_count + 1
    self.bins[index] = Bin(size, count, self.dishes[dish].first_bin)
    self.dishes[dish].first_bin = index
    return 0
