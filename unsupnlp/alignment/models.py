"""Models 1 and 2 and the HMM: for one direction, each one's start, E-step and M-step."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.jumps import JUMPS, JumpChart
from unsupnlp._ext.alignment.positions import (
    diagonal_posteriors,
    table_posteriors,
    uniform_posteriors,
)
from unsupnlp.alignment.parameters import ByPosition, Diagonal, Parameters, Vector
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.sides import Side

Counts = dict[str, Vector]
"""A model's expected counts over the whole text, by the name of what is counted."""
SomeRows = tuple[NDArray[Any] | EllipsisType, NDArray[Any]]
"""A shard's share of a table: the distinct rows it adds to (`...` for all), and what it adds."""
PartialCounts = dict[str, SomeRows]

NULL_SHARE = 0.07
HMM_NULL_SHARE = 0.2
LOOSE_TENSION = 3.0
MOST_TENSION = 50.0
_JUMP_STRENGTH = 7.0
_LINKS_PER_PAIR = 15  # about; it weighs an old model's first jumps against those of new pairs
# At the start, each place further from a step of one makes a jump this much less likely.
_FIRST_JUMP_DECAY = 0.6
_FIRST_FAR_JUMP = 0.01

_LEAST_CURVATURE = 1e-3
_JUMP_PSEUDO_COUNT = 1e-3
_LEAST_JUMP_WEIGHT = 1e-6


@dataclass(frozen=True)
class Setting:
    """What a model may know of its training when it starts."""

    source_words: int
    shapes: Collection[tuple[int, int]]
    """The lengths of each pair's source and target sentence."""
    is_last: bool
    classes: tuple[NDArray[np.int32], NDArray[np.int32]] | None
    """The class of each source word and of each target word. Only Model 4 gets them."""


class Model(ABC):
    """A model reads and replaces its own part of the parameters, and leaves the rest alone."""

    def __init__(self, textbook: bool) -> None:
        self.textbook = textbook

    @abstractmethod
    def has_started(self, parameters: Parameters) -> bool:
        """Whether this model's own parameters are there already."""

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        """Add this model's first parameters."""
        return parameters

    @abstractmethod
    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        """Turn the cells into posteriors. Return each pair's log-likelihood ratio, and counts."""

    def zeros(self, parameters: Parameters) -> Counts:
        """The tables in which the counts of all shards are summed."""
        return {}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        """Replace this model's parameters by those that fit the counts."""
        return parameters

    def adapt(self, parameters: Parameters, counts: Counts) -> Parameters:
        """As `maximize`, for the counts of more pairs. Only each word's own parameters move."""
        return parameters


class Model1(Model):
    def has_started(self, parameters: Parameters) -> bool:
        return True

    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        null_share = 0 if self.textbook else NULL_SHARE
        return uniform_posteriors(grid, parameters.null_words, null_share), {}


class DiagonalModel2(Model):
    """Below another model its diagonal stays loose, since a tight one would lock in errors."""

    def has_started(self, parameters: Parameters) -> bool:
        return parameters.positions is not None

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        return replace(parameters, positions=Diagonal(LOOSE_TENSION, is_learned=setting.is_last))

    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        assert isinstance(parameters.positions, Diagonal)
        likelihoods, moments = diagonal_posteriors(grid, parameters.positions.tension, NULL_SHARE)
        return likelihoods, {"moments": (..., moments)}

    def zeros(self, parameters: Parameters) -> Counts:
        return {"moments": np.zeros(2)}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        """Move the tension by one step of Newton's method."""
        diagonal = parameters.positions
        assert isinstance(diagonal, Diagonal)
        slope, curvature = counts["moments"]
        if not diagonal.is_learned or curvature < _LEAST_CURVATURE:
            return parameters
        tension = float(np.clip(diagonal.tension + slope / curvature, 0, MOST_TENSION))
        return replace(parameters, positions=replace(diagonal, tension=tension))


class TableModel2(Model):
    """The textbook's Model 2, with a probability for each link of each pair of lengths."""

    def has_started(self, parameters: Parameters) -> bool:
        return parameters.positions is not None

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        table = PositionTable.of(setting.shapes)
        return replace(parameters, positions=table.normalized(np.zeros(table.size), axis=1))

    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        positions = parameters.positions
        assert isinstance(positions, ByPosition)
        counts = np.zeros(len(positions.probabilities))
        starts = PositionTable(positions.shapes).starts(source, target)
        likelihoods = table_posteriors(grid, positions.probabilities, starts, counts)
        return likelihoods, {"positions": (..., counts)}

    def zeros(self, parameters: Parameters) -> Counts:
        assert isinstance(parameters.positions, ByPosition)
        return {"positions": np.zeros(len(parameters.positions.probabilities))}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        assert isinstance(parameters.positions, ByPosition)
        table = PositionTable(parameters.positions.shapes)
        return replace(parameters, positions=table.normalized(counts["positions"], axis=1))


class Hmm(Model):
    """Each link is a jump from the one before. `_ext/alignment/jumps.pyx` has the details."""

    def has_started(self, parameters: Parameters) -> bool:
        return parameters.jumps is not None

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        distances = np.abs(np.arange(JUMPS - 1) - JUMPS // 2)  # from a step of one
        weights = np.hstack([_FIRST_JUMP_DECAY**distances, _FIRST_FAR_JUMP]).astype(np.float32)
        return replace(parameters, jumps=np.tile(weights, (setting.source_words + 2, 1)))

    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        assert parameters.jumps is not None
        rows = np.hstack([0, source.numbers + 1])
        chart = JumpChart(grid, parameters.jumps[rows], HMM_NULL_SHARE, not self.textbook)
        likelihoods, (jumps, chances) = chart.posteriors()
        return likelihoods, {"jumps": (rows, jumps), "chances": (rows, chances)}

    def zeros(self, parameters: Parameters) -> Counts:
        assert parameters.jumps is not None
        shape = parameters.jumps.shape
        return {"jumps": np.zeros(shape), "chances": np.zeros(shape)}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        """A jump's weight is its count over its chances, since not every jump fits every place."""
        jumps, chances = counts["jumps"], counts["chances"]
        # The start is much unlike any word, but the textbook has one distribution for all.
        pooled = slice(0 if self.textbook else 1, None)
        all_jumps = jumps[pooled].sum(axis=0) + _JUMP_PSEUDO_COUNT
        all_chances = chances[pooled].sum(axis=0) + _JUMP_PSEUDO_COUNT
        if self.textbook:
            weights = np.tile(all_jumps / all_chances, (len(jumps), 1))
        else:
            share = _JUMP_STRENGTH / all_jumps.sum()
            weights = (jumps + share * all_jumps) / (chances + share * all_chances)
        return replace(parameters, jumps=_as_jumps(weights))

    def adapt(self, parameters: Parameters, counts: Counts) -> Parameters:
        """Old weights stand for as many chances as there were links: a word's, or all words'."""
        assert parameters.jumps is not None
        old, jumps, chances = parameters.jumps, counts["jumps"], counts["chances"]
        links = parameters.translation.levels[0].totals.astype(np.float64)
        strength = links.sum() + _JUMP_STRENGTH
        pooled = (jumps[1:].sum(axis=0) + strength * old[-1]) / (chances[1:].sum(axis=0) + strength)
        if self.textbook:
            return replace(parameters, jumps=_as_jumps(np.tile(pooled, (len(old), 1))))
        rows = np.hstack([np.flatnonzero(chances.any(axis=1)), len(old) - 1])
        earlier = np.hstack([strength / _LINKS_PER_PAIR, links])[rows, None]
        weights = jumps[rows] + earlier * old[rows] + _JUMP_STRENGTH * pooled
        new = old.copy()
        new[rows] = _as_jumps(weights / (chances[rows] + earlier + _JUMP_STRENGTH))
        return replace(parameters, jumps=new)


def _as_jumps(weights: Vector) -> NDArray[np.float32]:
    weights = np.maximum(weights / weights.sum(axis=1, keepdims=True), _LEAST_JUMP_WEIGHT)
    far_jumps = weights[:, -1:]
    return np.asarray(np.maximum(weights, far_jumps), np.float32)


def model2(textbook: bool) -> Model:
    return TableModel2(textbook) if textbook else DiagonalModel2(textbook)


def best_without_fertility(parameters: Parameters, textbook: bool) -> Model:
    """The highest of these models that has been trained."""
    if parameters.jumps is not None:
        return Hmm(textbook)
    if parameters.positions is not None:
        return model2(textbook)
    return Model1(textbook)
