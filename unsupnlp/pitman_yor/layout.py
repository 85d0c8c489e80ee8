"""The structure of a Chinese restaurant franchise, as the kernel takes it.

A `histogram` is a seating: rows of a dish, a table size, and how many of the dish's tables have
that size. `settings` has a row of discount and strength for each level.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.pitman_yor.restaurant import Franchise
from unsupnlp.pitman_yor.seating import Level, Vector, value_counts

Numbers = NDArray[np.int32]

_NO_TABLES = np.zeros((0, 3), np.int32)


@dataclass(frozen=True)
class FranchiseLayout:
    """Each dish's restaurant, its level, and the parent dish that it backs off to, or -1."""

    restaurants: Numbers
    levels: Numbers
    parents: Numbers

    @classmethod
    def of(cls, levels: Sequence[tuple[NDArray[Any], NDArray[Any] | None]]) -> "FranchiseLayout":
        """Join levels, from the base up. Each has its dishes' restaurants and parents.

        Both are numbered from zero within their own level. The base level has None for parents.
        """
        restaurants, parents = [], []
        first_restaurant = first_parent = first_dish = 0
        for own, below in levels:
            restaurants.append(first_restaurant + own.astype(np.int32))
            parents.append(np.full(len(own), -1) if below is None else first_parent + below)
            first_restaurant += int(own.max(initial=0)) + 1
            first_parent = first_dish
            first_dish += len(own)
        numbers = np.arange(len(levels), dtype=np.int32).repeat([len(own) for own, _ in levels])
        return cls(np.concatenate(restaurants), numbers, np.concatenate(parents, dtype=np.int32))

    @cached_property
    def restaurant_levels(self) -> Numbers:
        levels = np.zeros(self.restaurants.max(initial=-1) + 1, np.int32)
        levels[self.restaurants] = self.levels
        return levels

    def franchise(self, settings: Vector, histogram: Numbers = _NO_TABLES) -> Franchise:
        """A kernel that starts from this seating, or from empty restaurants."""
        return Franchise(self.restaurants, self.levels, self.parents, settings, histogram)

    def statistics(self, histogram: Numbers, count: int) -> list[Level]:
        """The sufficient statistics of each of the first `count` levels."""
        dishes, sizes, tables = histogram.T
        restaurants, levels = self.restaurants[dishes], self.levels[dishes]
        total_customers = np.bincount(restaurants, sizes * tables, len(self.restaurant_levels))
        total_tables = np.bincount(restaurants, tables, len(self.restaurant_levels))
        return [
            Level(
                value_counts(total_customers[self.restaurant_levels == level]),
                value_counts(total_tables[self.restaurant_levels == level]),
                value_counts(sizes[levels == level], tables[levels == level]),
            )
            for level in range(count)
        ]

    def resampled(
        self, settings: Vector, histogram: Numbers, random: np.random.Generator
    ) -> tuple[Vector, float]:
        """Draw new settings, and return them with the seating's log-probability under them."""
        levels = self.statistics(histogram, len(settings))
        rows = [
            level.resampled(discount, strength, random)
            for level, (discount, strength) in zip(levels, settings, strict=True)
        ]
        total = sum(level.log_probability(*row) for level, row in zip(levels, rows, strict=True))
        return np.array(rows), total

    def base_draws(self, histogram: Numbers) -> int:
        """How many tables drew their dish from the base distribution."""
        dishes, _, tables = histogram.T
        return int(tables[self.parents[dishes] < 0].sum())


def table_counts(
    cells: Sequence[NDArray[Any]], base: Vector, strength: float, random: np.random.Generator
) -> tuple[Vector, Level]:
    """Seat the customers of Dirichlet processes that share a `base`.

    `cells` are three arrays: of a process, an outcome, and its customers there. Return the number
    of tables that serve each outcome, and the seating's statistics.
    """
    rows, columns, counts = cells
    layout = FranchiseLayout.of([(rows, None)])
    franchise = layout.franchise(np.array([[0, strength]]))
    dishes = np.arange(len(rows), dtype=np.int32)
    franchise.seat(dishes, counts.astype(np.int64), base[columns], random)
    _, tables_by_dish = franchise.tallies()[0]
    tables = np.bincount(columns, tables_by_dish, len(base))
    return np.asarray(tables, np.float64), layout.statistics(franchise.histogram(), 1)[0]
