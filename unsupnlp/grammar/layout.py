"""Which subcategories a grammar has, where its values lie, and how they are split and merged.

`_ext/grammar/tensors.pyx` describes the rules' tensors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.tensors import RuleTable
from unsupnlp.formats.columns import owners_of
from unsupnlp.grammar.rules import FIRST_TAG, Rules

Numbers = NDArray[np.int32]
Values = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Layout:
    rules: Rules
    sizes: Numbers
    """How many subcategories each symbol has."""
    paths: Numbers
    """By subcategory, sorted within a symbol: a bit for each cycle, saying which half it was."""
    cycles: int
    support_offsets: NDArray[np.int64]
    supports: Numbers
    """Two lists for each rule: the subcategories that it allows of its left and right child."""

    @classmethod
    def unsplit(cls, rules: Rules) -> "Layout":
        """The layout in which each symbol has one subcategory."""
        lists = 2 * len(rules.parents)
        return cls(
            rules,
            sizes=np.ones(len(rules.labels), np.int32),
            paths=np.zeros(len(rules.labels), np.int32),
            cycles=0,
            support_offsets=np.arange(lists + 1),
            supports=np.zeros(lists, np.int32),
        )

    @cached_property
    def firsts(self) -> Numbers:
        """The number of each symbol's first subcategory, and then how many there are in all."""
        return np.hstack([0, self.sizes]).cumsum(dtype=np.int32)

    @cached_property
    def symbols(self) -> NDArray[np.intp]:
        """The symbol of each subcategory."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _widths(self) -> NDArray[np.int64]:
        """The length of a row of each rule's tensor, padded to a multiple of eight."""
        pairs = np.diff(self.support_offsets).reshape(-1, 2).prod(axis=1)
        return np.asarray((pairs + 7) // 8 * 8)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """Where each rule's tensor starts among the values, and then where the last ends."""
        return np.hstack([0, self._widths * self.sizes[self.rules.parents]]).cumsum()

    @cached_property
    def largest(self) -> int:
        return int(self.sizes.max())

    @cached_property
    def widest(self) -> int:
        return int(self._widths.max())

    def span(self, symbol: int) -> slice:
        """The numbers of a symbol's subcategories."""
        return slice(int(self.firsts[symbol]), int(self.firsts[symbol + 1]))

    def table(self, values: Values) -> RuleTable:
        return RuleTable(self, values)

    def support_entries(self) -> tuple[NDArray[np.intp], Numbers]:
        """For each entry of the supports, which list it is in, and that child's symbol."""
        lists = owners_of(self.support_offsets)
        return lists, np.column_stack([self.rules.lefts, self.rules.rights]).ravel()[lists]

    def split(
        self, counts: Values, random: np.random.Generator, noise: float
    ) -> tuple["Layout", Values]:
        """Split each subcategory but the root's in two, and share out counts with some noise."""
        halves = np.where(np.arange(len(self.sizes)) < FIRST_TAG, 1, 2).astype(np.int32)
        lists, children = self.support_entries()
        by_subcategory = halves[self.symbols]
        by_entry = halves[children]
        own = np.arange(len(self.paths)) - self.firsts[self.symbols]
        places = np.arange(len(lists)) - self.support_offsets[lists]
        fine = Layout(
            self.rules,
            sizes=self.sizes * halves,
            paths=np.repeat(2 * self.paths, by_subcategory) + _within(by_subcategory),
            cycles=self.cycles + 1,
            support_offsets=np.hstack([0, by_entry]).cumsum()[self.support_offsets],
            supports=np.repeat(self.supports * by_entry, by_entry) + _within(by_entry),
        )
        values = random.random(fine.starts[-1], np.float32)
        values *= np.float32(2 * noise)
        values += np.float32(1 - noise)
        shares = 1 / (halves[self.rules.parents] * halves[self.rules.lefts] * 2)
        shared = counts * np.repeat(shares.astype(np.float32), np.diff(self.starts))
        parents = np.repeat(own, by_subcategory).astype(np.int32)
        places = np.repeat(places, by_entry).astype(np.int32)
        fine.table(values).transfer(self.table(shared), parents, places, up=False)
        return fine, values

    def merged(
        self, counts: Values, paths: Numbers, cycles: int, min_count: float = 0
    ) -> tuple["Layout", Values, NDArray[np.intp]]:
        """Merge the subcategories of a symbol that have equal `paths`.

        Returns the new layout, its counts, and the first old number of each new subcategory. A
        child's subcategory that a rule has with less than `min_count` leaves its support.
        """
        is_first = np.hstack([True, (np.diff(paths) != 0) | (np.diff(self.symbols) != 0)])
        numbers = is_first.cumsum() - 1
        sizes = np.bincount(self.symbols[is_first]).astype(np.int32)
        own = (numbers - (sizes.cumsum() - sizes)[self.symbols]).astype(np.int32)
        lists, children = self.support_entries()
        keys = lists * self.largest + own[self.firsts[children] + self.supports]
        keys, entries = np.unique(keys, return_inverse=True)
        kept = np.ones(len(keys), bool)
        if min_count:
            totals = np.bincount(entries, self.table(counts).support_totals())
            # No list is left empty: a rule's count is at least one, over at most 256 entries.
            kept = totals >= min(min_count, 1 / 512)
        lengths = np.bincount(keys[kept] // self.largest, minlength=len(self.support_offsets) - 1)
        offsets = np.hstack([0, lengths]).cumsum()
        supports = (keys[kept] % self.largest).astype(np.int32)
        coarse = Layout(self.rules, sizes, paths[is_first], cycles, offsets, supports)
        places = np.where(kept[entries], (kept.cumsum() - 1)[entries] - offsets[lists], -1)
        values = np.zeros(coarse.starts[-1], np.float32)
        self.table(counts).transfer(coarse.table(values), own, places.astype(np.int32), up=True)
        return coarse, values, np.flatnonzero(is_first)

    def projected(self, counts: Values, cycles: int) -> tuple["Layout", Values, NDArray[np.intp]]:
        """Undo the splits of all but the first `cycles`, and return what `merged` does."""
        return self.merged(counts, self.paths >> (self.cycles - cycles), cycles)


def _within(sizes: Numbers) -> Numbers:
    """Each member's place in its group, for groups of these sizes."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes), np.int32)
