"""What each of the tagger's stages has learned.

The word stages end in `WordClasses`: one class for each word. The token stages end in counts of
transitions and emissions, and the samplers among them also in one label for each token.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.spool import Flat
from unsupnlp.training import Measures, State

Labels = NDArray[np.uint16]

Score = Callable[[Labels], Measures]
"""What the trace says of the tags of all the training tokens."""


@dataclass(frozen=True, eq=False)
class WordClasses(State):
    classes: Labels
    """Each word's class."""


@dataclass(frozen=True, eq=False)
class LexiconState(WordClasses):
    beliefs: NDArray[np.float32]
    """By word and class, the conditional probabilities summed over the last sweeps."""


@dataclass(frozen=True, eq=False)
class Seating(State):
    """One Pitman-Yor franchise."""

    histogram: NDArray[np.int32]
    settings: NDArray[np.float64]
    """Each level's discount and strength."""


@dataclass(frozen=True, eq=False)
class TypeState(WordClasses):
    seatings: tuple[Seating, ...]
    """The franchises of transitions, of emissions and of spellings, in that order."""


@dataclass(frozen=True, eq=False)
class CountTables(State):
    """The fields of a `Counts` without its text, which a checkpoint does not hold."""

    transitions: NDArray[Any]
    emissions: NDArray[Any]
    base: NDArray[np.float32]
    alpha: float
    beta: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class ExpectationState(State):
    counts: CountTables
    bias: NDArray[np.float32] | None = None
    """By word and tag, a fixed factor by which EM multiplies each emission."""


@dataclass(frozen=True, eq=False)
class MeanCounts(State):
    transitions: NDArray[np.float32]
    emissions: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class SamplerState(State):
    counts: CountTables
    labels: Flat
    """Each token's tag."""
    means: MeanCounts | None = None
    """The mean of the counts over the second half of the sweeps, once that has begun."""


@dataclass(frozen=True, eq=False)
class BeamState(State):
    counts: CountTables
    labels: Labels
    """Each token's tag. Every tag is in use."""
    sticks: NDArray[np.float64]
    """The weights of the tags, then of the sentence's end, then of all unused tags together."""
    alpha: float
    gamma: float


TaggerState = WordClasses | ExpectationState | SamplerState | BeamState
