"""Which subcategories a grammar has, where its values lie, and how they are split and merged.

`_ext/grammar/tensors.pyx` describes the rules' tensors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.tensors import RuleTable
from unsupnlp.grammar.rules import FIRST_TAG, Rules
from unsupnlp.training import State

Numbers = NDArray[np.int32]
Values = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Layout:
    rules: Rules
    sizes: Numbers
    """By symbol."""
    paths: Numbers
    """By subcategory, sorted within a symbol: a bit for each cycle, saying which half it was."""
    cycles: int
    support_offsets: NDArray[np.int64]
    supports: Numbers

    @classmethod
    def unsplit(cls, rules: Rules) -> "Layout":
        ones, lists = np.ones(len(rules.labels), np.int32), 2 * len(rules.parents)
        return cls(rules, ones, 0 * ones, 0, np.arange(lists + 1), np.zeros(lists, np.int32))

    @classmethod
    def from_state(cls, rules: Rules, state: State) -> "Layout":
        supports = state["support offsets"], state["supports"]
        return cls(rules, state["sizes"], state["paths"], int(state["cycles"][0]), *supports)

    def as_state(self) -> State:
        supports: State = {"support offsets": self.support_offsets, "supports": self.supports}
        cycles = np.array([self.cycles], np.int32)
        return {"sizes": self.sizes, "paths": self.paths, "cycles": cycles, **supports}

    @cached_property
    def firsts(self) -> Numbers:
        return np.append(0, self.sizes).cumsum(dtype=np.int32)

    @cached_property
    def symbols(self) -> NDArray[np.intp]:
        """Of each subcategory."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _widths(self) -> NDArray[np.int64]:
        return np.asarray((np.diff(self.support_offsets).reshape(-1, 2).prod(axis=1) + 7) // 8 * 8)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.append(0, self._widths * self.sizes[self.rules.parents]).cumsum()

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
        lists = np.repeat(np.arange(2 * len(self.rules.parents)), np.diff(self.support_offsets))
        return lists, np.column_stack([self.rules.lefts, self.rules.rights]).ravel()[lists]

    def split(
        self, counts: Values, random: np.random.Generator, noise: float
    ) -> tuple["Layout", Values]:
        """Each subcategory in two, but the root's. Counts are shared out, with some noise."""
        halves = np.where(np.arange(len(self.sizes)) < FIRST_TAG, 1, 2).astype(np.int32)
        lists, children = self.support_entries()
        by_subcategory, by_entry = halves[self.symbols], halves[children]
        own = np.arange(len(self.paths)) - self.firsts[self.symbols]
        places = np.arange(len(lists)) - self.support_offsets[lists]
        fine = Layout(
            self.rules,
            self.sizes * halves,
            np.repeat(2 * self.paths, by_subcategory) + _within(by_subcategory),
            self.cycles + 1,
            np.append(0, by_entry).cumsum()[self.support_offsets],
            np.repeat(self.supports * by_entry, by_entry) + _within(by_entry),
        )
        values = random.random(fine.starts[-1], np.float32)
        values *= np.float32(2 * noise)
        values += np.float32(1 - noise)
        shares = 1 / (halves[self.rules.parents] * halves[self.rules.lefts] * 2)
        shared = counts * np.repeat(shares.astype(np.float32), np.diff(self.starts))
        parents = np.repeat(own, by_subcategory).astype(np.int32)
        places = np.repeat(places, by_entry).astype(np.int32)
        fine.table(values).pour(self.table(shared), parents, places, False)
        return fine, values

    def merged(
        self, counts: Values, paths: Numbers, cycles: int, least_count: float = 0
    ) -> tuple["Layout", Values, NDArray[np.intp]]:
        """With the subcategories that have equal `paths` as one, and each one's first old number.

        A child's subcategory that a rule has with less than `least_count` leaves its support.
        """
        is_first = np.append(True, (np.diff(paths) != 0) | (np.diff(self.symbols) != 0))
        numbers, sizes = is_first.cumsum() - 1, np.bincount(self.symbols[is_first]).astype(np.int32)
        own = (numbers - (sizes.cumsum() - sizes)[self.symbols]).astype(np.int32)
        lists, children = self.support_entries()
        keys = lists * self.largest + own[self.firsts[children] + self.supports]
        keys, entries = np.unique(keys, return_inverse=True)
        kept = np.ones(len(keys), bool)
        if least_count:
            totals = np.bincount(entries, self.table(counts).support_totals())
            # No list is left empty: a rule's count is at least one, over at most 256 entries.
            kept = totals >= min(least_count, 1 / 512)
        lengths = np.bincount(keys[kept] // self.largest, minlength=len(self.support_offsets) - 1)
        offsets, supports = np.append(0, lengths).cumsum(), keys[kept] % self.largest
        coarse = Layout(
            self.rules, sizes, paths[is_first], cycles, offsets, supports.astype(np.int32)
        )
        places = np.where(kept[entries], (kept.cumsum() - 1)[entries] - offsets[lists], -1)
        values = np.zeros(coarse.starts[-1], np.float32)
        self.table(counts).pour(coarse.table(values), own, places.astype(np.int32), True)
        return coarse, values, np.flatnonzero(is_first)

    def projected(self, counts: Values, cycles: int) -> tuple["Layout", Values, NDArray[np.intp]]:
        """With only the splits of the first so many cycles."""
        return self.merged(counts, self.paths >> (self.cycles - cycles), cycles)


def _within(sizes: Numbers) -> Numbers:
    """Each member's place in its group, for groups of these sizes."""
    return np.asarray(np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes), np.int32)
