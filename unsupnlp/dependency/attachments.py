"""How the classes attach to each other, which is what `show` and the report say of a parser."""

from dataclasses import dataclass

import numpy as np

from unsupnlp.dependency.tables import Table, Tables
from unsupnlp.dependency.units import Units

_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Attachments:
    nearest: Table
    """By side, head and child, the chance that a head's nearest child there is of that class."""
    roots: Table
    """Each class's share of the roots."""

    @classmethod
    def of_counts(cls, counts: Tables, units: Units) -> "Attachments":
        """As they are in the trees that were counted."""
        first = units.by_class(units.by_class(counts.arcs[:, 0], 1), 2)
        heads = first.sum(axis=2) + units.by_class(counts.stops[:, 0], 1)
        roots = units.by_class(counts.roots, 0)
        return cls(first / (heads[..., None] + _TINY), roots / (roots.sum() + _TINY))

    @classmethod
    def of_weights(cls, weights: Tables, units: Units) -> "Attachments":
        """For a parser that kept no counts, and whose weights of stopping are probabilities."""
        count = len(units.classes)
        first = units.by_class(weights.arcs[:, 0, :count], 2)
        has_child = np.clip(1 - weights.stops[:, 0, :count], 0, 1)
        roots = units.by_class(weights.roots, 0)
        return cls(first * (has_child / first.sum(axis=2))[..., None], roots / roots.sum())
