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
    int32_t first_bar


# So many of a dish's tables have this size. Bar 0 ends a list.
cdef struct Bar:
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
    cdef Bar *bars
    cdef int32_t bar_count, bar_room, spare_bar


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


cdef inline double count_along(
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
        if not count_along(self, dish, 1, size == 0):
            return False
    return True


cdef inline int remove(Franchise self, int32_t dish, bitgen_t *bits) except -1 nogil:
    """Send away one of the dish's customers, and say whether that undid a draw from the base."""
    cdef int size
    while dish >= 0:
        size = take_table(self, dish, 0, bits)
        if size > 1:
            put_tables(self, dish, size - 1, 1)
        if not count_along(self, dish, -1, -(size == 1)):
            return False
        dish = self.dishes[dish].parent
    return True


cdef inline double add_expected(Franchise self, const Path *path, double share) except -1 nogil:
    """Count `share` of a customer and the tables that it expects, with no seating. Return the
    expected draws from the base. The tallies must be put back before any real move."""
    cdef int index
    for index in range(path.length):
        share = count_along(self, path.dishes[index], share, share * path.opening[index])
    return share


cdef inline int take_table(
    Franchise self, int32_t dish, double discount, bitgen_t *bits
) except -1 nogil:
    """Draw a table by its size less `discount`, take it out of its bar, and return its size."""
    cdef Dish *own = &self.dishes[dish]
    cdef int32_t *link = &own.first_bar
    cdef Bar *bar = &self.bars[link[0]]
    cdef double left = own.tally.customers - discount * own.tally.tables
    if not link[0]:
        with gil:
            raise ValueError("this dish has no customer")
    if bar.next:
        left *= bits.next_double(bits.state)
    while bar.next:
        left -= bar.count * (bar.size - discount)
        if left < 0:
            break
        link, bar = &bar.next, &self.bars[bar.next]
    bar.count -= 1
    if not bar.count:
        link[0], bar.next, self.spare_bar = bar.next, self.spare_bar, link[0]
    return bar.size


cdef inline int put_tables(Franchise self, int32_t dish, int size, int count) except -1 nogil:
    cdef int32_t index = self.dishes[dish].first_bar
    cdef Bar *more
    while index and self.bars[index].size != size:
        index = self.bars[index].next
    if index:
        self.bars[index].count += count
        return 0
    if self.spare_bar:
        index, self.spare_bar = self.spare_bar, self.bars[self.spare_bar].next
    else:
        if self.bar_count == self.bar_room:
            more = NULL
            if self.bar_room < 1 << 30:
                more = <Bar *> realloc(self.bars, 2 * sizeof(Bar) * self.bar_room)
            if not more:
                with gil:
                    raise MemoryError
            self.bars, self.bar_room = more, 2 * self.bar_room
        index, self.bar_count = self.bar_count, self.bar_count + 1
    self.bars[index] = Bar(size, count, self.dishes[dish].first_bar)
    self.dishes[dish].first_bar = index
    return 0
