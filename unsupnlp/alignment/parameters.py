"""What an aligner has learned: the state of each of its stages."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.training import State

Vector = NDArray[np.float64]
Table = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]
"""Sparse counts with a row for each target word: the rows' offsets, source words, and counts."""


@dataclass(frozen=True, eq=False)
class Level(State):
    """The counts of pairs of words, or of pairs of their prefixes of one length."""

    table: Table
    totals: NDArray[np.float32]
    """By source word or prefix. The last is for an unseen one."""


@dataclass(frozen=True, eq=False)
class TranslationCounts(State):
    """The expected counts from which `translation.Translation` computes t(target | source)."""

    levels: tuple[Level, ...]
    """Words first, and then ever shorter prefixes."""
    nulls: NDArray[np.float32]
    """How often each target word came from the null word. The last is for an unseen one."""
    null_total: float
    smoothing: float
    """The n of the textbook's add-n smoothing."""


@dataclass(frozen=True, eq=False)
class Diagonal(State):
    """Model 2's preference for links near the diagonal."""

    tension: float
    is_learned: bool


@dataclass(frozen=True, eq=False)
class ByPosition(State):
    """The textbook's probabilities for each pair of lengths, laid out as in `PositionTable`."""

    shapes: NDArray[np.int64]
    probabilities: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Fertility(State):
    """How many target words each source word generates, in Models 3 and 4."""

    probabilities: NDArray[np.float32]
    """By source word and fertility. The last row is for an unseen word."""
    spurious: float
    """The probability that a generated word brings one more from the null word."""


@dataclass(frozen=True, eq=False)
class RelativeDistortion(State):
    """Where Model 4 puts a cept's words. Class 0 is for the sentence's start and unseen words."""

    heads: NDArray[np.float32]
    """For a cept's first word: by the previous cept's class, its own class, and displacement."""
    tails: NDArray[np.float32]
    """For each further word: by its class and displacement."""
    source_classes: NDArray[np.int32]
    target_classes: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Parameters(State):
    """One direction's parameters. Those of a model that has not been trained are None."""

    translation: TranslationCounts
    null_words: float
    """How many null words Model 1 adds to a source sentence."""
    positions: Diagonal | ByPosition | None = None
    """Model 2's."""
    jumps: NDArray[np.float32] | None = None
    """The HMM's. Row 0 is for the start, then comes each word's, and last an unseen word's."""
    fertility: Fertility | None = None
    distortions: Vector | ByPosition | None = None
    """Model 3's. A vector is by distance from the diagonal."""
    relative_distortion: RelativeDistortion | None = None
    """Model 4's."""


@dataclass(frozen=True, eq=False)
class AlignmentState(State):
    directions: tuple[Parameters, ...]
    """Forward, then reverse."""
