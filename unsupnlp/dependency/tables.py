"""The model's parameters, in the shapes that `_ext/dependency/dependencies.pyx` takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.training import State

Table = NDArray[np.float64]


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
