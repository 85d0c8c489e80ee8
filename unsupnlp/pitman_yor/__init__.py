"""What the models that are built on `_ext/pitman_yor/restaurant.pyx` share: the seating as named arrays, its
probability, and inference of each level's discount and strength.

With (x)_n = x (x + 1) ... (x + n - 1), a restaurant seats C customers at T tables with probability

    (s + d) (s + 2 d) ... (s + (T - 1) d)  /  (s + 1)_(C - 1)  *  product of (1 - d)_(size - 1)

The prior is flat in the discount d, and flat in the logarithm of the strength s.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from unsupnlp._ext.pitman_yor.restaurant import Franchise

Numbers = NDArray[np.int32]
Vector = NDArray[np.float64]

STRENGTH_RANGE = 1e-3, 1e5
_DISCOUNT_RANGE = 1e-3, 1 - 1e-3
_NO_TABLES = np.zeros((0, 3), np.int32)


def slice_sample(
    log_density: Callable[[float], float],
    start: float,
    bounds: tuple[float, float],
    random: np.random.Generator,
) -> float:
    """One step of Neal's (2003) sampler, whose interval starts as all of `bounds` and shrinks."""
    low, high = bounds
    height = log_density(start) - random.standard_exponential()
    while log_density(point := random.uniform(low, high)) < height:
        low, high = (point, high) if point < start else (low, point)
    return point


def sample_scale(
    log_density: Callable[[float], float],
    start: float,
    bounds: tuple[float, float],
    random: np.random.Generator,
) -> float:
    """As `slice_sample`, under a prior that is flat in the logarithm."""
    low, high = map(math.log, bounds)
    start = min(max(math.log(start), low), high)
    return math.exp(slice_sample(lambda x: log_density(math.exp(x)), start, (low, high), random))


def _distinct(values: NDArray[Any], weights: NDArray[Any] | None = None) -> tuple[Any, Any]:
    """Each value above one, and how often it comes."""
    counts = np.bincount(values.astype(np.intp), weights)
    found = np.flatnonzero(counts[2:]) + 2
    return found, counts[found]


@dataclass(frozen=True)
class Level:
    """All that the probability of a level's seating depends on, each as values and their counts."""

    customers: tuple[Any, Any]
    tables: tuple[Any, Any]
    sizes: tuple[Any, Any]

    @classmethod
    def joined(cls, parts: Sequence["Level"]) -> "Level":
        fields = zip(*((part.customers, part.tables, part.sizes) for part in parts), strict=True)
        lists = (list(map(np.concatenate, zip(*field, strict=True))) for field in fields)
        return cls(*((values, counts) for values, counts in lists))

    def log_probability(self, discount: float, strength: float) -> float:
        def rising(start: float, lengths: tuple[Any, Any]) -> float:
            return float((lengths[1] * (gammaln(start + lengths[0] - 1) - gammaln(start))).sum())

        openings = float((self.tables[1] * (self.tables[0] - 1)).sum()) * math.log(
            discount or strength
        )
        if discount:
            openings += rising(strength / discount + 1, self.tables)
        return openings - rising(strength + 1, self.customers) + rising(1 - discount, self.sizes)

    def resampled(
        self, discount: float, strength: float, random: np.random.Generator
    ) -> tuple[float, float]:
        """A discount of zero stays so, for a Dirichlet process."""
        if discount:
            discount = slice_sample(
                lambda d: self.log_probability(d, strength),
                min(max(discount, _DISCOUNT_RANGE[0]), _DISCOUNT_RANGE[1]),
                _DISCOUNT_RANGE,
                random,
            )
        return discount, sample_scale(
            lambda s: self.log_probability(discount, s), strength, STRENGTH_RANGE, random
        )


@dataclass(frozen=True)
class Menu:
    """A franchise's shape: each dish's restaurant, level and parent."""

    restaurants: Numbers
    levels: Numbers
    parents: Numbers

    @classmethod
    def of(cls, levels: Sequence[tuple[NDArray[Any], NDArray[Any] | None]]) -> "Menu":
        """From the base up, each level's restaurants and parents, as numbered within levels."""
        restaurants, parents, first_restaurant, first_parent, first_dish = [], [], 0, 0, 0
        for own, below in levels:
            restaurants.append(first_restaurant + own.astype(np.int32))
            parents.append(np.full(len(own), -1) if below is None else first_parent + below)
            first_restaurant += int(own.max(initial=0)) + 1
            first_parent, first_dish = first_dish, first_dish + len(own)
        numbers = np.arange(len(levels), dtype=np.int32).repeat([len(own) for own, _ in levels])
        return cls(np.concatenate(restaurants), numbers, np.concatenate(parents, dtype=np.int32))

    @cached_property
    def restaurant_levels(self) -> Numbers:
        levels = np.zeros(self.restaurants.max(initial=-1) + 1, np.int32)
        levels[self.restaurants] = self.levels
        return levels

    def open(self, settings: Vector, histogram: Numbers = _NO_TABLES) -> Franchise:
        """`settings` has a row of discount and strength for each level."""
        return Franchise(self.restaurants, self.levels, self.parents, settings, histogram)

    def summaries(self, histogram: Numbers, count: int) -> list[Level]:
        """Of the first `count` levels."""
        dishes, sizes, tables = histogram.T
        restaurants, levels = self.restaurants[dishes], self.levels[dishes]
        totals = [
            np.bincount(restaurants, weights, len(self.restaurant_levels))
            for weights in (sizes * tables, tables)
        ]
        return [
            Level(
                _distinct(totals[0][self.restaurant_levels == level]),
                _distinct(totals[1][self.restaurant_levels == level]),
                _distinct(sizes[levels == level], tables[levels == level]),
            )
            for level in range(count)
        ]

    def resampled(
        self, settings: Vector, histogram: Numbers, random: np.random.Generator
    ) -> tuple[Vector, float]:
        """New settings, and the log-probability of the seating under them."""
        levels = self.summaries(histogram, len(settings))
        rows = [
            level.resampled(d, s, random) for level, (d, s) in zip(levels, settings, strict=True)
        ]
        total = sum(level.log_probability(*row) for level, row in zip(levels, rows, strict=True))
        return np.array(rows), total

    def base_draws(self, histogram: Numbers) -> int:
        return int(histogram[self.parents[histogram[:, 0]] < 0, 2].sum())


def log_arrangements(histogram: Numbers) -> float:
    """In how many ways the customers could sit at these tables."""
    dishes, sizes, tables = histogram.T
    customers = _distinct(np.bincount(dishes, sizes * tables))
    parts = customers, _distinct(sizes, tables), _distinct(tables)
    ways, within, among = ((counts * gammaln(values + 1)).sum() for values, counts in parts)
    return float(ways - within - among)


def table_counts(
    cells: Sequence[NDArray[Any]], base: Vector, strength: float, random: np.random.Generator
) -> tuple[Vector, Level]:
    """Seat the customers of Dirichlet processes that share a `base`.

    `cells` are three arrays: of a process, an outcome, and its customers there. Return the number
    of tables that serve each outcome, and the seating's summary.
    """
    rows, columns, counts = cells
    menu = Menu.of([(rows, None)])
    franchise = menu.open(np.array([[0, strength]]))
    dishes = np.arange(len(rows), dtype=np.int32)
    franchise.seat(dishes, counts.astype(np.int64), base[columns], random)
    tables = np.bincount(columns, franchise.tallies()[0][1], len(base))
    return np.asarray(tables, np.float64), menu.summaries(franchise.histogram(), 1)[0]
