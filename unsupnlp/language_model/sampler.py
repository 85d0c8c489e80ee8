"""The hierarchical Pitman-Yor language model (Teh 2006), by Gibbs sampling.

Each context is a restaurant, and each gram a dish whose parent is its suffix. Kneser-Ney is the
seating that has one table for each dish, so the sampler starts where that stage ends.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.language_model.dishes import Dishes
from unsupnlp.language_model.grams import Grams, Interpolated
from unsupnlp.language_model.kneser_ney import KneserNeyState, continuations
from unsupnlp.pitman_yor import Vector, log_arrangements
from unsupnlp.training import Measures, Stage, State, Step

_FIRST_SETTINGS = 0.5, 1.0
_FIRST_DISCOUNT_RANGE = 0.01, 0.99
_CUSTOMERS_PER_CALL = 1 << 20


@dataclass(frozen=True, eq=False)
class SampleSums(State):
    """Sums over samples of the seating, from which the model takes its posterior means."""

    tallies: Vector
    """Two rows: each dish's customers, and its tables."""
    settings: Vector
    samples: int

    @classmethod
    def of_one(cls, histogram: NDArray[np.int32], settings: Vector, count: int) -> "SampleSums":
        """`count` is the number of dishes."""
        dishes, sizes, tables = histogram.T
        tallies = [np.bincount(dishes, weights, count) for weights in (sizes * tables, tables)]
        return cls(np.array(tallies), settings, 1)

    def __add__(self, other: "SampleSums") -> "SampleSums":
        samples = self.samples + other.samples
        return SampleSums(self.tallies + other.tallies, self.settings + other.settings, samples)


@dataclass(frozen=True, eq=False)
class PitmanYorState(State):
    histogram: NDArray[np.int32]
    """The seating, as `Franchise.histogram` gives it."""
    settings: Vector
    """Each level's discount and strength."""
    sums: SampleSums | None = None
    """The sums over the second half of the sweeps, once that has begun."""


class PitmanYorStage(Stage[KneserNeyState | PitmanYorState, PitmanYorState]):
    """Reseats every token in each sweep. Its `log_likelihood` is ln P(text, histogram)."""

    name = "pitman-yor"

    def __init__(self, grams: Grams) -> None:
        self._grams = grams

    @cached_property
    def _dishes(self) -> Dishes:
        return Dishes.of(self._grams)

    def interpolated(self, state: PitmanYorState) -> Interpolated:
        """The model that has the state's posterior means."""
        sums = state.sums or self._sample(state.histogram, state.settings)
        customers, tables = map(self._dishes.by_gram, sums.tallies / sums.samples)
        discounts, strengths = sums.settings.T / sums.samples
        kept = [
            own_customers - discount * own_tables
            for own_customers, discount, own_tables in zip(
                customers, discounts, tables, strict=True
            )
        ]
        return self._grams.interpolated(customers, kept, strengths.tolist())

    def _sample(self, histogram: NDArray[np.int32], settings: Vector) -> SampleSums:
        return SampleSums.of_one(histogram, settings, len(self._dishes.singles))

    def start(self, below: KneserNeyState | PitmanYorState | None, step: Step) -> PitmanYorState:
        if isinstance(below, PitmanYorState):
            return PitmanYorState(below.histogram, below.settings)
        settings = np.tile(_FIRST_SETTINGS, (len(self._grams.keys), 1))
        if below is None:
            return PitmanYorState(self._random_seating(settings, step.random()), settings)
        settings[:, 0] = below.discounts[:, 0].clip(*_FIRST_DISCOUNT_RANGE)
        return PitmanYorState(self._one_table_each(), settings)

    def _random_seating(self, settings: Vector, random: np.random.Generator) -> NDArray[np.int32]:
        franchise = self._dishes.layout.franchise(settings, self._dishes.lump_tables())
        for dishes in self._dishes.customers(_CUSTOMERS_PER_CALL):
            bases = np.full(len(dishes), 1 / self._grams.outcomes)
            franchise.seat(dishes, np.ones(len(dishes), np.int64), bases, random)
        return franchise.histogram()

    def _one_table_each(self) -> NDArray[np.int32]:
        counts = self._dishes.by_dish(continuations(self._grams))
        served = np.flatnonzero(counts)
        rows = np.column_stack([served, counts[served], np.ones_like(served)])
        return np.concatenate([rows, self._dishes.lump_tables()], dtype=np.int32)

    def iterate(self, state: PitmanYorState, step: Step) -> tuple[PitmanYorState, Measures]:
        random = step.random()
        histogram = self._reseated(state, random)
        settings, likelihood = self._dishes.layout.resampled(state.settings, histogram, random)
        sums = None
        if 2 * step.iteration > step.iterations:
            sums = self._sample(histogram, settings)
            if state.sums is not None:
                sums += state.sums
        likelihood += log_arrangements(histogram)
        likelihood -= self._dishes.layout.base_draws(histogram) * math.log(self._grams.outcomes)
        discount, strength = settings[-1].tolist()
        measures = {"log_likelihood": likelihood, "discount": discount, "strength": strength}
        return PitmanYorState(histogram, settings, sums), measures

    def _reseated(self, state: PitmanYorState, random: np.random.Generator) -> NDArray[np.int32]:
        franchise = self._dishes.layout.franchise(state.settings, state.histogram)
        for dishes in self._dishes.customers(_CUSTOMERS_PER_CALL):
            franchise.reseat(dishes, 1 / self._grams.outcomes, random)
        return franchise.histogram()
