"""Models 3 and 4 for one direction. `_ext/alignment/fertility.pyx` has their equations.

Each pair's climb starts from the posteriors of the best model below that has no fertility.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.distortion import by_offset, by_table
from unsupnlp._ext.alignment.fertility import DISPLACEMENTS, FERTILITY_COUNT, Climber
from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.models import Model, Setting, Tally, Vector, best_without_fertility
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.sides import Side
from unsupnlp.training import State

WORD_CLASSES = 50

_LEAST_GAIN = -9.0  # a neighbour that is this much less likely, in logs, is not counted
_FERTILITY_STRENGTH = 10.0
_DISTORTION_STRENGTH = 30.0
_TEXTBOOK_STRENGTH = 0.01
_PLACES_PAST_REACH = 20
_LOG_FACTORIALS = np.log(np.arange(FERTILITY_COUNT).clip(1)).cumsum().astype(np.float32)
_DISTANCES = np.arange(DISPLACEMENTS) - DISPLACEMENTS // 2


def _backed_off(counts: Vector, prior: Vector, strength: float) -> Vector:
    return np.asarray((counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength))


def _shares(counts: Vector) -> Vector:
    return _backed_off(counts, np.full(counts.shape[-1], 1 / counts.shape[-1]), 0.1)


class FertilityModel(Model):
    """With `climbs` false, the alignments below are counted as they are, to give a first model."""

    def __init__(self, textbook: bool, climbs: bool = True) -> None:
        super().__init__(textbook)
        self._climbs = climbs

    @abstractmethod
    def _climb(
        self, state: State, grid: Grid, given: Side, made: Side, links: NDArray[np.int32]
    ) -> tuple[Vector, Tally]: ...

    def start(self, state: State, setting: Setting) -> State:
        if "fertilities" in state:
            return {}
        weights = _shares(100 * 0.2 ** np.abs(np.arange(FERTILITY_COUNT) - 1.0))
        fertilities = np.tile(weights.astype(np.float32), (setting.given_words + 1, 1))
        return {"fertilities": fertilities, "spurious": np.array([0.05])}

    def expect(self, state: State, grid: Grid, given: Side, made: Side) -> tuple[Vector, Tally]:
        cells = np.asarray(grid.cells)
        ratios = cells.copy()
        best_without_fertility(state, self.textbook).expect(state, grid, given, made)
        links = grid.best_columns()
        cells[:] = ratios
        return self._climb(state, grid, given, made, links)

    def _posteriors(self, climber: Climber, given: Side) -> tuple[Vector, Tally]:
        least_gain = _LEAST_GAIN if self._climbs else np.inf
        likelihoods, (fertilities, nulls, heads, tails) = climber.posteriors(
            self._climbs, least_gain
        )
        tally: Tally = {"fertilities": (given.numbers, fertilities), "spurious": (..., nulls)}
        if heads.size:
            tally |= {"heads": (..., heads), "tails": (..., tails)}
        return likelihoods, tally

    def zeros(self, state: State) -> State:
        return {"fertilities": np.zeros(state["fertilities"].shape), "spurious": np.zeros(2)}

    def maximize(self, state: State, counts: State) -> State:
        strength = _TEXTBOOK_STRENGTH if self.textbook else _FERTILITY_STRENGTH
        fertilities = counts["fertilities"]
        fertilities = _backed_off(fertilities, _shares(fertilities.sum(axis=0)), strength)
        spurious = _shares(counts["spurious"].clip(0))[:1].clip(1e-4, 0.5)
        return {"fertilities": fertilities.astype(np.float32), "spurious": spurious}


class Model3(FertilityModel):
    """Distortion is by distance from the diagonal, or in the textbook a table by position."""

    def start(self, state: State, setting: Setting) -> State:
        if not self.textbook:
            return super().start(state, setting) | {
                "distortions": _shares(0.8 ** np.abs(_DISTANCES))
            }
        table = PositionTable.of(setting.shapes)
        distortions = table.normalized(np.zeros(table.size), axis=0)
        return super().start(state, setting) | {"shapes": table.shapes, "distortions": distortions}

    def _climb(
        self, state: State, grid: Grid, given: Side, made: Side, links: NDArray[np.int32]
    ) -> tuple[Vector, Tally]:
        self._distort(state, grid, given, made, None)
        fertilities = np.log(state["fertilities"][given.numbers]) + _LOG_FACTORIALS
        climber = Climber(grid, links, fertilities, state["spurious"][0])
        likelihoods, tally = self._posteriors(climber, given)
        counts = np.zeros(len(state["distortions"]))
        self._distort(state, grid, given, made, counts)
        return likelihoods, tally | {"distortions": (..., counts)}

    def _distort(
        self, state: State, grid: Grid, given: Side, made: Side, counts: Vector | None
    ) -> None:
        """Multiply the cells by their distortion, or else add them to `counts`."""
        if self.textbook:
            starts = PositionTable(state["shapes"]).starts(given, made)
            by_table(grid, state["distortions"], starts, counts)
        else:
            by_offset(grid, state["distortions"] if counts is None else counts, counts is not None)

    def zeros(self, state: State) -> State:
        return super().zeros(state) | {"distortions": np.zeros(len(state["distortions"]))}

    def maximize(self, state: State, counts: State) -> State:
        distortions: NDArray[np.float32] | Vector
        if self.textbook:
            distortions = PositionTable(state["shapes"]).normalized(counts["distortions"], axis=0)
        else:
            distortions = _spread_past_reach(_shares(counts["distortions"].clip(0)))
        return super().maximize(state, counts) | {"distortions": distortions}


class Model4(FertilityModel):
    """Words' classes run from 1. Class 0 is of the sentence's start, and of unseen words."""

    def start(self, state: State, setting: Setting) -> State:
        steps = _shares(100 * 0.6 ** np.abs(_DISTANCES - 1)).astype(np.float32)
        tails = np.tile(steps, (WORD_CLASSES + 1, 1))
        heads = np.tile(steps, (WORD_CLASSES + 1, WORD_CLASSES + 1, 1))
        return super().start(state, setting) | {"heads": heads, "tails": tails}

    def _climb(
        self, state: State, grid: Grid, given: Side, made: Side, links: NDArray[np.int32]
    ) -> tuple[Vector, Tally]:
        fertilities = np.log(state["fertilities"][given.numbers])
        climber = Climber(grid, links, fertilities, state["spurious"][0])
        classes = state["given classes"][given.numbers], state["made classes"][made.numbers]
        climber.use_model4(np.log(state["heads"]), np.log(state["tails"]), *classes)
        return self._posteriors(climber, given)

    def zeros(self, state: State) -> State:
        return super().zeros(state) | {
            key: np.zeros(state[key].shape) for key in ("heads", "tails")
        }

    def maximize(self, state: State, counts: State) -> State:
        strength = _TEXTBOOK_STRENGTH if self.textbook else _DISTORTION_STRENGTH
        heads, tails = counts["heads"], counts["tails"]
        overall = _shares(heads.sum(axis=(0, 1)))
        by_given = _backed_off(heads.sum(axis=1, keepdims=True), overall, _DISTORTION_STRENGTH)
        by_made = _backed_off(heads.sum(axis=0, keepdims=True), overall, _DISTORTION_STRENGTH)
        by_both = by_given * by_made / overall
        tables = {
            "heads": _backed_off(heads, by_both / by_both.sum(axis=2, keepdims=True), strength),
            "tails": _backed_off(tails, _shares(tails.sum(axis=0)), strength),
        }
        return super().maximize(state, counts) | {
            name: _spread_past_reach(table).clip(1e-12).astype(np.float32)
            for name, table in tables.items()
        }


def _spread_past_reach(table: Vector) -> Vector:
    """The two outermost displacements stand for all that lie past them."""
    table[..., [0, -1]] /= _PLACES_PAST_REACH
    return table
