"""Counts shards, and sums them in order, in memory that follows the table and not the text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import agree
from unsupnlp.alignment.models import Model, Tally
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.translation import Table, Translation
from unsupnlp.training import State, Step

# Shards' tables wait until they have this many rows and entries, or half as many as the sum so far.
_ENTRIES_TO_MERGE = 1 << 22


@dataclass
class Total:
    """One direction's counts: of word pairs, and the `others` that are dense."""

    translation: Translation
    others: State
    tables: list[Table] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.others["nulls"] = np.zeros(len(self.translation.made.words))
        self.others["likelihood"] = np.zeros(1)

    def add(self, table: Table, tally: Tally) -> None:
        self.tables.append(table)
        for name, (rows, counts) in tally.items():
            self.others[name][rows] += counts

    @property
    def is_crowded(self) -> bool:
        summed, *waiting = (len(offsets) + len(columns) for offsets, columns, _ in self.tables)
        return sum(waiting) > max(_ENTRIES_TO_MERGE, summed // 2)

    def merge(self) -> tuple[Table, NDArray[np.float64]]:
        """The sum of the tables so far, and its totals by given word."""
        builder = self.translation.builder()
        self.tables = [builder.from_sum(self.tables)]
        return self.tables[0], builder.totals


ShardCounts = Sequence[tuple[Table, Tally]]


@dataclass(frozen=True, eq=False)
class ShardCounter:
    """The E-step of one shard, in both directions."""

    translations: list[Translation]

    def __call__(self, sides: list[Side], model: Model, states: list[State]) -> ShardCounts:
        grids, tallies = [], []
        for d, translation in enumerate(self.translations):
            grids.append(translation.grid(states[d], sides[d], sides[1 - d]))
            likelihoods, tally = model.expect(states[d], grids[d], sides[d], sides[1 - d])
            tallies.append(tally | {"likelihood": (..., likelihoods.sum(keepdims=True))})
        if not model.textbook:
            agree(*grids)
        counts = []
        for d, translation in enumerate(self.translations):
            table, nulls = translation.count(grids[d], sides[d], sides[1 - d])
            counts.append((table, tallies[d] | {"nulls": (sides[1 - d].numbers, nulls)}))
        return counts


def add_up(totals: Sequence[Total], shards: Iterable[ShardCounts], step: Step) -> None:
    for counts in shards:
        for total, (table, tally) in zip(totals, counts, strict=True):
            total.add(table, tally)
        if any(total.is_crowded for total in totals):
            list(step.map(Total.merge, totals))
