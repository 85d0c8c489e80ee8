"""The probability of a seating, and inference of the discount and strength behind it.

With (x)_n = x (x + 1) ... (x + n - 1), a restaurant seats C customers at T tables with probability

    (s + d) (s + 2 d) ... (s + (T - 1) d)  /  (s + 1)_(C - 1)  *  product of (1 - d)_(size - 1)

The prior is flat in the discount d, and flat in the logarithm of the strength s.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from unsupnlp.pitman_yor.slice_sampling import sample_scale, slice_sample

Vector = NDArray[np.float64]
# Distinct values, and how often each occurs.
ValueCounts = tuple[NDArray[Any], NDArray[Any]]

STRENGTH_RANGE = 1e-3, 1e5
_DISCOUNT_RANGE = 1e-3, 1 - 1e-3


def value_counts(values: NDArray[Any], weights: NDArray[Any] | None = None) -> ValueCounts:
    """Count the values above one. Zero and one add nothing to any probability here."""
    counts = np.bincount(values.astype(np.intp), weights)
    found = np.flatnonzero(counts[2:] > 0) + 2
    return found, counts[found]


@dataclass(frozen=True)
class Level:
    """The sufficient statistics of restaurants that share a discount and a strength."""

    customers: ValueCounts
    """How many restaurants have each number of customers."""
    tables: ValueCounts
    """How many restaurants have each number of tables."""
    sizes: ValueCounts
    """How many tables have each number of customers."""

    @classmethod
    def joined(cls, parts: Sequence["Level"]) -> "Level":
        """One level with the restaurants of all the parts."""
        return cls(
            _concatenated([part.customers for part in parts]),
            _concatenated([part.tables for part in parts]),
            _concatenated([part.sizes for part in parts]),
        )

    def log_probability(self, discount: float, strength: float) -> float:
        """The log-probability of this seating under the given hyperparameters."""
        tables, restaurants = self.tables
        later_tables = float((restaurants * (tables - 1)).sum())
        if discount:
            total = later_tables * math.log(discount)
            total += _log_rising(strength / discount + 1, self.tables)
        else:
            total = later_tables * math.log(strength)
        total -= _log_rising(strength + 1, self.customers)
        return total + _log_rising(1 - discount, self.sizes)

    def resampled(
        self, discount: float, strength: float, random: np.random.Generator
    ) -> tuple[float, float]:
        """Draw a new discount and strength. A discount of zero stays so: a Dirichlet process."""
        if discount:
            start = min(max(discount, _DISCOUNT_RANGE[0]), _DISCOUNT_RANGE[1])
            discount = slice_sample(
                lambda d: self.log_probability(d, strength), start, _DISCOUNT_RANGE, random
            )
        new_strength = sample_scale(
            lambda s: self.log_probability(discount, s), strength, STRENGTH_RANGE, random
        )
        return discount, new_strength


def _concatenated(parts: Sequence[ValueCounts]) -> ValueCounts:
    values, counts = zip(*parts, strict=True)
    return np.concatenate(values), np.concatenate(counts)


def _log_rising(start: float, lengths: ValueCounts) -> float:
    """The sum of ln (start)_(n - 1) over the counted values n."""
    values, counts = lengths
    return float((counts * (gammaln(start + values - 1) - gammaln(start))).sum())


def _log_factorials(numbers: ValueCounts) -> float:
    values, counts = numbers
    return float((counts * gammaln(values + 1)).sum())


def log_arrangements(histogram: NDArray[np.int32]) -> float:
    """The log of the number of seatings that have this histogram of table sizes."""
    dishes, sizes, tables = histogram.T
    orderings = _log_factorials(value_counts(np.bincount(dishes, sizes * tables)))
    within_tables = _log_factorials(value_counts(sizes, tables))
    among_equal_tables = _log_factorials(value_counts(tables))
    return orderings - within_tables - among_equal_tables
