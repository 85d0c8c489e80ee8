"""The model's parameters, in the shapes that `_ext/dependency/dependencies.pyx` takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.training import State

Table = NDArray[np.float64]

MAX_BARRIERS = 32  # each has a bit of one integer


@dataclass(frozen=True, eq=False)
class Tables(State):
    """A weight or an expected count for each event. Side 0 is the left; valence 0, no child yet."""

    arcs: Table
    """By side, valence, head and child. An arc includes the decision not to stop."""
    stops: Table
    """By side, valence and head."""
    roots: Table

    @classmethod
    def zeros(cls, units: int) -> "Tables":
        return cls(np.zeros((2, 2, units, units)), np.zeros((2, 2, units)), np.zeros(units))

    def arrays(self) -> tuple[Table, Table, Table]:
        return self.arcs, self.stops, self.roots


@dataclass(frozen=True)
class Bias:
    """What an arc's weight is multiplied by, for its length and for crossing punctuation."""

    lengths: Table
    crossing: float


@dataclass(frozen=True, eq=False)
class Barriers:
    """What an arc's weight is multiplied by for passing certain words. The first is punctuation."""

    bits: NDArray[np.uint32]
    """For each class, a bit for each barrier that its words are."""
    factors: Table
    """By barrier, side, the head's class and the child's."""

    @classmethod
    def none(cls, classes: int) -> "Barriers":
        return cls(np.zeros(classes, np.uint32), np.zeros((0, 2, classes, classes)))

    @classmethod
    def of(cls, punctuation: Table, words: Sequence[tuple[NDArray[np.bool_], Table]]) -> "Barriers":
        """From the factors for punctuation, and for each other barrier its classes and factors."""
        bits = np.zeros(punctuation.shape[-1], np.uint32)
        for barrier, (is_member, _) in enumerate(words, 1):
            bits[is_member] |= 1 << barrier
        return cls(bits, np.array([punctuation, *(factors for _, factors in words)]))


@dataclass(frozen=True, eq=False)
class Preferences:
    """Fixed factors on the model's weights."""

    arcs: Table
    """By side, head and child."""
    roots: Table
    barriers: Barriers
