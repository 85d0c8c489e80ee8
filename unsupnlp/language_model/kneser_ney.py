"""Interpolated modified Kneser-Ney (Chen and Goodman 1998)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unsupnlp.language_model.grams import Grams, Interpolated, Numbers, Vector
from unsupnlp.training import Measures, Stage, State, Step

# For a gram that is seen once, twice or more, where a text is too small to estimate them.
_FALLBACK_DISCOUNTS = 0.5, 1.0, 1.5


@dataclass(frozen=True, eq=False)
class KneserNeyState(State):
    discounts: Vector
    """By level, the discounts of counts of one, of two, and of three or more."""


def continuations(grams: Grams) -> list[Numbers]:
    """By level, Kneser-Ney's counts: below the top, how many symbols a gram has been seen after."""
    lower = zip(grams.counts, grams.suffixes[1:], strict=False)
    below_top = [own + np.bincount(suffixes, minlength=len(own)) for own, suffixes in lower]
    return [*below_top, grams.counts[-1]]


def _discounts(counts: Numbers) -> Vector:
    """Estimate a level's three discounts from how many of its grams have each count."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if not seen[1:4].all():
        return np.array(_FALLBACK_DISCOUNTS)
    times = np.arange(1, 4)
    found = times - (times + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
    in_range = ((found > 0) & (found <= times)).all()
    return np.asarray(found if in_range else _FALLBACK_DISCOUNTS)


class KneserNeyStage(Stage[None, KneserNeyState]):
    """It has nothing to iterate, so its iterations are for the trace."""

    name = "kneser-ney"

    def __init__(self, grams: Grams) -> None:
        self._grams = grams

    @cached_property
    def _counts(self) -> list[Numbers]:
        return continuations(self._grams)

    @cached_property
    def _discounts(self) -> Vector:
        return np.array([_discounts(own) for own in self._counts])

    @cached_property
    def _interpolated(self) -> Interpolated:
        counts = [own.astype(np.float64) for own in self._counts]
        kept = [
            own - np.array([0, *discounts]).take(own, mode="clip")
            for own, discounts in zip(self._counts, self._discounts, strict=True)
        ]
        return self._grams.interpolated(counts, kept, [0] * len(counts))

    def interpolated(self, state: KneserNeyState) -> Interpolated:
        """The model, which follows from the text alone."""
        return self._interpolated

    def start(self, below: None, step: Step) -> KneserNeyState:
        return KneserNeyState(self._discounts)

    def iterate(self, state: KneserNeyState, step: Step) -> tuple[KneserNeyState, Measures]:
        levels = zip(self._grams.counts, self._interpolated[0], strict=True)
        return state, {"log_likelihood": sum(float((n * np.log(p)).sum()) for n, p in levels)}
