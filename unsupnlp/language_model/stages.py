"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), and the hierarchical Pitman-Yor model
that it approximates (Teh 2006).

Each context is a restaurant, and each gram a dish whose parent is its suffix. Kneser-Ney is the
seating that has one table for each dish, so the sampler starts where that stage ends.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.language_model.grams import Grams
from unsupnlp.pitman_yor import Menu, Vector, log_arrangements
from unsupnlp.training import Measures, Stage, State, Step

# For a gram that is seen once, twice or more, where a text is too small to estimate them.
_USUAL_DISCOUNTS = 0.5, 1.0, 1.5
_FIRST_SETTINGS = 0.5, 1.0
_CUSTOMERS_PER_CALL = 1 << 20


def continuations(grams: Grams) -> list[Vector]:
    """By level, Kneser-Ney's counts: below the top, how many symbols a gram has been seen after."""
    counts = [own.astype(np.float64) for own in grams.counts]
    for own, suffixes in zip(counts, grams.suffixes[1:], strict=False):
        own += np.bincount(suffixes, minlength=len(own))
    return counts


def _discounts(counts: Vector) -> Vector:
    seen = np.bincount(counts.clip(max=5).astype(np.intp), minlength=6)
    if not seen[1:4].all():
        return np.array(_USUAL_DISCOUNTS)
    times = np.arange(1, 4)
    found = times - (times + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
    return np.asarray(found if ((found > 0) & (found <= times)).all() else _USUAL_DISCOUNTS)


def probabilities(grams: Grams, state: State) -> tuple[list[Vector], list[Vector]]:
    """As `Grams.interpolated` gives them, for the model that training would end in here."""
    if "discounts" in state:
        counts = continuations(grams)
        taken = (
            np.append(0, own)[n.clip(max=3).astype(np.intp)]
            for n, own in zip(counts, state["discounts"], strict=True)
        )
        return grams.interpolated(counts, list(map(np.subtract, counts, taken)), [0] * len(counts))
    samples = state["samples"][0] if "samples" in state else 1
    sums = state if "samples" in state else _sample(state["histogram"], state["settings"], grams)
    customers, tables = map(grams.by_level, sums["tally sums"] / samples)
    discounts, strengths = sums["setting sums"].T / samples
    kept = [
        own - discount * more
        for own, discount, more in zip(customers, discounts, tables, strict=True)
    ]
    return grams.interpolated(customers, kept, strengths)


def _sample(histogram: NDArray[np.int32], settings: Vector, grams: Grams) -> State:
    (dishes, sizes, tables), count = histogram.T, sum(map(len, grams.keys))
    tallies = np.array(
        [np.bincount(dishes, weights, count) for weights in (sizes * tables, tables)]
    )
    return {"tally sums": tallies, "setting sums": settings, "samples": np.ones(1)}


class KneserNeyStage(Stage):
    """Its start does all the work, and its iterations are for the trace."""

    name = "kneser-ney"

    def __init__(self, grams: Grams) -> None:
        self._grams = grams

    def start(self, below: State | None, step: Step) -> State:
        return {"discounts": np.array(list(map(_discounts, continuations(self._grams))))}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        levels = zip(self._grams.counts, probabilities(self._grams, state)[0], strict=True)
        return state, {"log_likelihood": sum(float((n * np.log(p)).sum()) for n, p in levels)}


class PitmanYorStage(Stage):
    """The state is the seating's `histogram`, each level's `settings`, and sums of both over the
    second half of the sweeps. `log_likelihood` is ln P(text, histogram)."""

    name = "pitman-yor"

    def __init__(self, grams: Grams) -> None:
        self._grams = grams

    @cached_property
    def _menu(self) -> Menu:
        return Menu.of(
            list(zip(self._grams.contexts, [None, *self._grams.suffixes[1:]], strict=True))
        )

    def _customers(self) -> Iterator[NDArray[np.int32]]:
        """The text's, as their dishes, a call's worth at a time."""
        ends = np.concatenate([[0], *self._grams.counts]).cumsum()
        for first in range(0, ends[-1], _CUSTOMERS_PER_CALL):
            start, stop = np.searchsorted(ends, [first + 1, first + _CUSTOMERS_PER_CALL])
            counts = np.diff(ends[start - 1 : stop + 1].clip(first, first + _CUSTOMERS_PER_CALL))
            yield np.arange(start - 1, start - 1 + len(counts), dtype=np.int32).repeat(counts)

    def start(self, below: State | None, step: Step) -> State:
        settings = np.tile(_FIRST_SETTINGS, (len(self._grams.keys), 1))
        if below is None:
            franchise, random = self._menu.open(settings), step.random()
            for dishes in self._customers():
                bases = np.full(len(dishes), 1 / self._grams.outcomes)
                franchise.seat(dishes, np.ones(len(dishes), np.int64), bases, random)
            return {"histogram": franchise.histogram(), "settings": settings}
        if "discounts" not in below:
            return {name: below[name] for name in ("histogram", "settings")}
        counts = np.concatenate(continuations(self._grams))
        served = np.flatnonzero(counts)
        settings[:, 0] = below["discounts"][:, 0].clip(0.01, 0.99)
        histogram = np.column_stack([served, counts[served], np.ones(len(served))])
        return {"histogram": histogram.astype(np.int32), "settings": settings}

    def iterate(self, state: State, step: Step) -> tuple[State, Measures]:
        franchise, random = self._menu.open(state["settings"], state["histogram"]), step.random()
        for dishes in self._customers():
            franchise.reseat(dishes, 1 / self._grams.outcomes, random)
        histogram = franchise.histogram()
        del franchise
        settings, seating = self._menu.resampled(state["settings"], histogram, random)
        new = {"histogram": histogram, "settings": settings}
        if 2 * step.iteration > step.iterations:
            sample = _sample(histogram, settings, self._grams)
            new |= {name: value + state.get(name, 0) for name, value in sample.items()}
        seating += log_arrangements(histogram)
        seating -= self._menu.base_draws(histogram) * math.log(self._grams.outcomes)
        discount, strength = settings[-1].tolist()
        return new, {"log_likelihood": seating, "discount": discount, "strength": strength}
