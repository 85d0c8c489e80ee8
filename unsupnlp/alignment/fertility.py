"""Models 3 and 4 for one direction. `_ext/alignment/fertility.pyx` has their equations.

Each pair's climb starts from the posteriors of the best model below that has no fertility.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.distortion import by_offset, by_table
from unsupnlp._ext.alignment.fertility import DISPLACEMENTS, FERTILITY_COUNT, Climber
from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.models import Counts, Model, PartialCounts, Setting, best_without_fertility
from unsupnlp.alignment.parameters import (
    ByPosition,
    Fertility,
    Parameters,
    RelativeDistortion,
    Vector,
)
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.sides import Side

WORD_CLASSES = 50
MOST_SPURIOUS = 0.5

_LEAST_GAIN = -9.0  # a neighbour that is this much less likely, in logs, is not counted
_FERTILITY_STRENGTH = 10.0
_DISTORTION_STRENGTH = 30.0
_TEXTBOOK_STRENGTH = 0.01
_UNIFORM_STRENGTH = 0.1
_PLACES_PAST_REACH = 20
_LEAST_SPURIOUS = 1e-4
_LEAST_DISTORTION = 1e-12

# The first parameters fall off by these factors with each step from the likeliest value.
_FIRST_FERTILITY_DECAY = 0.2
_FIRST_MODEL3_DECAY = 0.8
_FIRST_MODEL4_DECAY = 0.6
_FIRST_PEAK_COUNT = 100
_FIRST_SPURIOUS = 0.05

_LOG_FACTORIALS = np.log(np.arange(FERTILITY_COUNT).clip(1)).cumsum().astype(np.float32)
_DISTANCES = np.arange(DISPLACEMENTS) - DISPLACEMENTS // 2


def _backed_off(counts: Vector, prior: NDArray[Any], strength: float | NDArray[Any]) -> Vector:
    """Distributions over the last axis, with `strength` more counts spread as in `prior`."""
    return np.asarray((counts + strength * prior) / (counts.sum(axis=-1, keepdims=True) + strength))


def _shares(counts: Vector) -> Vector:
    uniform = np.full(counts.shape[-1], 1 / counts.shape[-1])
    return _backed_off(counts, uniform, _UNIFORM_STRENGTH)


class FertilityModel(Model):
    """With `climbs` false, the alignments below are counted as they are, to give a first model."""

    def __init__(self, textbook: bool, climbs: bool = True) -> None:
        super().__init__(textbook)
        self._climbs = climbs

    @abstractmethod
    def _climb(
        self,
        parameters: Parameters,
        grid: Grid,
        source: Side,
        target: Side,
        links: NDArray[np.int32],
    ) -> tuple[Vector, PartialCounts]:
        """As `expect`, by hill-climbing from `links`."""

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        if parameters.fertility is not None:  # Model 4 goes on from Model 3's
            return parameters
        distances = np.abs(np.arange(FERTILITY_COUNT) - 1.0)
        weights = _shares(_FIRST_PEAK_COUNT * _FIRST_FERTILITY_DECAY**distances)
        probabilities = np.tile(weights.astype(np.float32), (setting.source_words + 1, 1))
        return replace(parameters, fertility=Fertility(probabilities, _FIRST_SPURIOUS))

    def expect(
        self, parameters: Parameters, grid: Grid, source: Side, target: Side
    ) -> tuple[Vector, PartialCounts]:
        cells = np.asarray(grid.cells)
        ratios = cells.copy()
        best_without_fertility(parameters, self.textbook).expect(parameters, grid, source, target)
        links = grid.best_columns()
        cells[:] = ratios
        return self._climb(parameters, grid, source, target, links)

    def _posteriors(self, climber: Climber, source: Side) -> tuple[Vector, PartialCounts]:
        least_gain = _LEAST_GAIN if self._climbs else np.inf
        likelihoods, found = climber.posteriors(self._climbs, least_gain)
        fertilities, nulls, heads, tails = found
        counts: PartialCounts = {
            "fertilities": (source.numbers, fertilities),
            "spurious": (..., nulls),
        }
        if heads.size:
            counts |= {"heads": (..., heads), "tails": (..., tails)}
        return likelihoods, counts

    def zeros(self, parameters: Parameters) -> Counts:
        assert parameters.fertility is not None
        shape = parameters.fertility.probabilities.shape
        return {"fertilities": np.zeros(shape), "spurious": np.zeros(2)}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        strength = _TEXTBOOK_STRENGTH if self.textbook else _FERTILITY_STRENGTH
        overall = _shares(counts["fertilities"].sum(axis=0))
        probabilities = _backed_off(counts["fertilities"], overall, strength).astype(np.float32)
        spurious = _shares(counts["spurious"].clip(0))[0].clip(_LEAST_SPURIOUS, MOST_SPURIOUS)
        return replace(parameters, fertility=Fertility(probabilities, float(spurious)))

    def adapt(self, parameters: Parameters, counts: Counts) -> Parameters:
        """A word's old probabilities stand for as many sightings as it had links."""
        assert parameters.fertility is not None
        old = parameters.fertility.probabilities
        strengths = parameters.translation.levels[0].totals[:, None] + _FERTILITY_STRENGTH
        new = _backed_off(counts["fertilities"], old, strengths).astype(np.float32)
        new = new.clip(old.min())
        return replace(parameters, fertility=replace(parameters.fertility, probabilities=new))


class Model3(FertilityModel):
    """Distortion is by distance from the diagonal, or in the textbook a table by position."""

    def has_started(self, parameters: Parameters) -> bool:
        return parameters.distortions is not None

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        distortions: ByPosition | Vector
        if self.textbook:
            table = PositionTable.of(setting.shapes)
            distortions = table.normalized(np.zeros(table.size), axis=0)
        else:
            distortions = _shares(_FIRST_MODEL3_DECAY ** np.abs(_DISTANCES))
        return replace(super().start(parameters, setting), distortions=distortions)

    def _climb(
        self,
        parameters: Parameters,
        grid: Grid,
        source: Side,
        target: Side,
        links: NDArray[np.int32],
    ) -> tuple[Vector, PartialCounts]:
        fertility, distortions = parameters.fertility, parameters.distortions
        assert fertility is not None
        assert distortions is not None
        _distort(distortions, grid, source, target, None)
        log_fertilities = np.log(fertility.probabilities[source.numbers]) + _LOG_FACTORIALS
        climber = Climber(grid, links, log_fertilities, fertility.spurious)
        likelihoods, counts = self._posteriors(climber, source)
        distortion_counts = _zeros_for(distortions)
        _distort(distortions, grid, source, target, distortion_counts)
        return likelihoods, counts | {"distortions": (..., distortion_counts)}

    def zeros(self, parameters: Parameters) -> Counts:
        assert parameters.distortions is not None
        return super().zeros(parameters) | {"distortions": _zeros_for(parameters.distortions)}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        distortions: ByPosition | Vector
        if isinstance(parameters.distortions, ByPosition):
            table = PositionTable(parameters.distortions.shapes)
            distortions = table.normalized(counts["distortions"], axis=0)
        else:
            distortions = _spread_past_reach(_shares(counts["distortions"].clip(0)))
        return replace(super().maximize(parameters, counts), distortions=distortions)


def _zeros_for(distortions: ByPosition | Vector) -> Vector:
    if isinstance(distortions, ByPosition):
        return np.zeros(len(distortions.probabilities))
    return np.zeros(len(distortions))


def _distort(
    distortions: ByPosition | Vector, grid: Grid, source: Side, target: Side, counts: Vector | None
) -> None:
    """Multiply the cells by their distortion in Model 3, or else add them to `counts`."""
    if isinstance(distortions, ByPosition):
        starts = PositionTable(distortions.shapes).starts(source, target)
        by_table(grid, distortions.probabilities, starts, counts)
    elif counts is None:
        by_offset(grid, distortions, count=False)
    else:
        by_offset(grid, counts, count=True)


class Model4(FertilityModel):
    """Distortion is relative to the previous cept, and depends on the words' classes."""

    def has_started(self, parameters: Parameters) -> bool:
        return parameters.relative_distortion is not None

    def start(self, parameters: Parameters, setting: Setting) -> Parameters:
        assert setting.classes is not None
        weights = _FIRST_PEAK_COUNT * _FIRST_MODEL4_DECAY ** np.abs(_DISTANCES - 1)
        steps = _shares(weights).astype(np.float32)
        tails = np.tile(steps, (WORD_CLASSES + 1, 1))
        heads = np.tile(steps, (WORD_CLASSES + 1, WORD_CLASSES + 1, 1))
        distortion = RelativeDistortion(heads, tails, *setting.classes)
        return replace(super().start(parameters, setting), relative_distortion=distortion)

    def _climb(
        self,
        parameters: Parameters,
        grid: Grid,
        source: Side,
        target: Side,
        links: NDArray[np.int32],
    ) -> tuple[Vector, PartialCounts]:
        fertility, distortion = parameters.fertility, parameters.relative_distortion
        assert fertility is not None
        assert distortion is not None
        log_fertilities = np.log(fertility.probabilities[source.numbers])
        climber = Climber(grid, links, log_fertilities, fertility.spurious)
        climber.use_model4(
            np.log(distortion.heads),
            np.log(distortion.tails),
            distortion.source_classes[source.numbers],
            distortion.target_classes[target.numbers],
        )
        return self._posteriors(climber, source)

    def zeros(self, parameters: Parameters) -> Counts:
        distortion = parameters.relative_distortion
        assert distortion is not None
        heads, tails = np.zeros(distortion.heads.shape), np.zeros(distortion.tails.shape)
        return super().zeros(parameters) | {"heads": heads, "tails": tails}

    def maximize(self, parameters: Parameters, counts: Counts) -> Parameters:
        """Heads back off to the product of what each of their two classes says alone."""
        assert parameters.relative_distortion is not None
        strength = _TEXTBOOK_STRENGTH if self.textbook else _DISTORTION_STRENGTH
        heads, tails = counts["heads"], counts["tails"]
        overall = _shares(heads.sum(axis=(0, 1)))
        by_source = _backed_off(heads.sum(axis=1, keepdims=True), overall, _DISTORTION_STRENGTH)
        by_target = _backed_off(heads.sum(axis=0, keepdims=True), overall, _DISTORTION_STRENGTH)
        by_both = by_source * by_target / overall
        heads = _backed_off(heads, by_both / by_both.sum(axis=2, keepdims=True), strength)
        tails = _backed_off(tails, _shares(tails.sum(axis=0)), strength)
        distortion = replace(
            parameters.relative_distortion,
            heads=_spread_past_reach(heads).clip(_LEAST_DISTORTION).astype(np.float32),
            tails=_spread_past_reach(tails).clip(_LEAST_DISTORTION).astype(np.float32),
        )
        return replace(super().maximize(parameters, counts), relative_distortion=distortion)


def _spread_past_reach(table: Vector) -> Vector:
    """The two outermost displacements stand for all that lie past them."""
    table[..., [0, -1]] /= _PLACES_PAST_REACH
    return table
