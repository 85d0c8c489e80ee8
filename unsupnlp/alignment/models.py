"""Models 1 and 2 and the HMM: for one direction, each one's start, E-step and M-step.

A direction's state holds the translation tables, and the parameters of every model so far.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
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
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.sides import Side
from unsupnlp.training import State

Vector = NDArray[np.float64]
# Each name's counts, with the rows of the whole table that they belong to.
Tally = dict[str, tuple[Any, NDArray[Any]]]

NULL_SHARE = 0.07
HMM_NULL_SHARE = 0.2
LOOSE_TENSION = 3.0
MOST_TENSION = 50.0
_JUMP_STRENGTH = 7.0


@dataclass(frozen=True)
class Setting:
    """What a model may know of its training when it starts."""

    given_words: int
    shapes: Collection[tuple[int, int]]
    """The lengths of each pair's given and made sentence."""
    is_last: bool


class Model(ABC):
    def __init__(self, textbook: bool) -> None:
        self.textbook = textbook

    @abstractmethod
    def start(self, state: State, setting: Setting) -> State:
        """The parameters that this model adds to `state`."""

    @abstractmethod
    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        """Turn the cells into posteriors. Return each pair's log-likelihood ratio, and counts."""

    def zeros(self, state: State) -> State:
        """The tables in which the counts of all shards are summed."""
        return {}

    def maximize(self, state: State, counts: State) -> State:
        return {}


class Model1(Model):
    def start(self, state: State, setting: Setting) -> State:
        return {}

    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        null_words = float(state["null words"][0])
        return uniform_posteriors(grid, null_words, 0 if self.textbook else NULL_SHARE), {}


class DiagonalModel2(Model):
    """Below another model its diagonal stays loose, since a tight one would lock in errors."""

    def start(self, state: State, setting: Setting) -> State:
        return {"tension": np.array([LOOSE_TENSION]), "fits tension": np.array([setting.is_last])}

    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        likelihoods, moments = diagonal_posteriors(grid, state["tension"][0], NULL_SHARE)
        return likelihoods, {"moments": (..., moments)}

    def zeros(self, state: State) -> State:
        return {"moments": np.zeros(2)}

    def maximize(self, state: State, counts: State) -> State:
        slope, curvature = counts["moments"]
        if not state["fits tension"][0] or curvature < 1e-3:
            return {}
        return {"tension": np.clip(state["tension"] + slope / curvature, 0, MOST_TENSION)}


class TableModel2(Model):
    def start(self, state: State, setting: Setting) -> State:
        table = PositionTable.of(setting.shapes)
        return {"shapes": table.shapes, "positions": table.normalized(np.zeros(table.size), axis=1)}

    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        counts = np.zeros(len(state["positions"]))
        starts = PositionTable(state["shapes"]).starts(given, made)
        return table_posteriors(grid, state["positions"], starts, counts), {
            "positions": (..., counts)
        }

    def zeros(self, state: State) -> State:
        return {"positions": np.zeros(len(state["positions"]))}

    def maximize(self, state: State, counts: State) -> State:
        return {"positions": PositionTable(state["shapes"]).normalized(counts["positions"], axis=1)}


class Hmm(Model):
    """Row 0 of `jumps` is for the start, then comes each word's, and last an unseen word's."""

    def start(self, state: State, setting: Setting) -> State:
        distances = np.abs(np.arange(JUMPS - 1) - JUMPS // 2)  # from a step of one
        weights = np.append(0.6**distances, 0.01).astype(np.float32)
        return {"jumps": np.tile(weights, (setting.given_words + 2, 1))}

    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        rows = np.append(0, given.numbers + 1)
        chart = JumpChart(grid, state["jumps"][rows], HMM_NULL_SHARE, not self.textbook)
        likelihoods, (jumps, chances) = chart.posteriors()
        return likelihoods, {"jumps": (rows, jumps), "chances": (rows, chances)}

    def zeros(self, state: State) -> State:
        return {name: np.zeros(state["jumps"].shape) for name in ("jumps", "chances")}

    def maximize(self, state: State, counts: State) -> State:
        """A jump's weight is its count over its chances, since not every jump fits every place."""
        jumps, chances = counts["jumps"], counts["chances"]
        # The start is much unlike any word, but the textbook has one distribution for all.
        pooled = slice(0 if self.textbook else 1, None)
        all_jumps, all_chances = (
            jumps[pooled].sum(axis=0) + 1e-3,
            chances[pooled].sum(axis=0) + 1e-3,
        )
        if self.textbook:
            weights = np.tile(all_jumps / all_chances, (len(jumps), 1))
        else:
            share = _JUMP_STRENGTH / all_jumps.sum()
            weights = (jumps + share * all_jumps) / (chances + share * all_chances)
        weights = np.maximum(weights / weights.sum(axis=1, keepdims=True), 1e-6)
        return {"jumps": np.maximum(weights, weights[:, -1:]).astype(np.float32)}


def model2(textbook: bool) -> Model:
    return TableModel2(textbook) if textbook else DiagonalModel2(textbook)


def best_without_fertility(state: State, textbook: bool) -> Model:
    """The highest of these models that has been trained."""
    if "jumps" in state:
        return Hmm(textbook)
    return model2(textbook) if "tension" in state or "positions" in state else Model1(textbook)
