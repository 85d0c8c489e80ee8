"""The fragments of one sample, or of the average of several, with their probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from unsupnlp._ext.grammar.fragments import FragmentTable
from unsupnlp.grammar.layout import Numbers
from unsupnlp.pitman_yor import Vector
from unsupnlp.training import State


@dataclass(frozen=True, eq=False)
class Fragments(State):
    """P(fragment) is its weight, plus its root's backoff times its probability under the base."""

    rows: Numbers
    """Fragments and their parts, as `_ext/grammar/fragments.pyx` describes."""
    weights: Vector
    """By number, sites first. A site, or what is only a part of other fragments, has none."""
    counts: Vector
    """By number, how often the treebank uses it as a whole fragment."""
    backoffs: Vector
    stops: Vector
    samples: int = 1
    """How many this is the average of."""

    def table(self) -> FragmentTable:
        table = table_of(self.rows, len(self.stops))
        table.weigh(self.weights)
        return table

    def averaged_with(self, sample: "Fragments") -> "Fragments":
        """The average of this one's samples and one more."""
        table = table_of(self.rows, len(self.stops))
        numbers = table.add(sample.rows)
        share = 1 / (self.samples + 1)

        def mean(old: Vector, new: Vector) -> Vector:
            padded = np.pad(old, (0, table.count - len(old)))
            return (1 - share) * padded + share * np.bincount(numbers, new, table.count)

        return Fragments(
            table.rows(),
            mean(self.weights, sample.weights),
            mean(self.counts, sample.counts),
            (1 - share) * self.backoffs + share * sample.backoffs,
            (1 - share) * self.stops + share * sample.stops,
            self.samples + 1,
        )

    def without_rare(self, least_count: float) -> "Fragments":
        """Drop the fragments that are used less, and give their probability to the base."""
        table, kept = self.table(), self.counts >= least_count
        rows, numbers = in_use(table, self.counts * kept)
        lost = np.bincount(roots_of(self.rows, table.sites), self.weights * ~kept)

        def renumbered(values: Vector) -> Vector:
            return np.asarray(np.bincount(numbers, values * kept), np.float64)

        weights, counts = renumbered(self.weights), renumbered(self.counts)
        return replace(
            self, rows=rows, weights=weights, counts=counts, backoffs=self.backoffs + lost
        )


def table_of(rows: Numbers, sites: int) -> FragmentTable:
    table = FragmentTable(sites, len(rows))
    table.add(rows)
    return table


def roots_of(rows: Numbers, sites: int) -> Numbers:
    """The subcategory at the top of each number."""
    return np.concatenate([np.arange(sites), rows[:, 1]], dtype=np.int32)


def in_use(table: FragmentTable, counts: Vector) -> tuple[Numbers, Numbers]:
    """The rows of the fragments that have counts and of their parts, and their new numbers."""
    kept = counts + table.as_parts(counts) > 0
    kept[: table.sites] = True
    numbers = kept.cumsum(dtype=np.int32) - 1
    rows = table.rows()[kept[table.sites :]]
    rows[:, 2:] = numbers[rows[:, 2:]]
    return rows, numbers
