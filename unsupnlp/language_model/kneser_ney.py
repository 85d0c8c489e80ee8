"""Interpolated modified Kneser-Ney (Chen and Goodman 1998)."""

from dataclasses import dataclass

import numpy as np

from unsupnlp.language_model.grams import Grams
from unsupnlp.pitman_yor import Vector
from unsupnlp.training import Measures, Stage, State, Step

# For a gram that is seen once, twice or more, where a text is too small to estimate them.
_FALLBACK_DISCOUNTS = 0.5, 1.0, 1.5


@dataclass(frozen=True, eq=False)
class KneserNeyState(State):
    discounts: Vector
    """By level, the discounts of counts of one, of two, and of three or more."""

    def probabilities(self, grams: Grams) -> tuple[list[Vector], list[Vector]]:
        """The model's probabilities and back-off weights, as `Grams.interpolated` gives them."""
        counts = continuations(grams)
        kept = []
        for own, discounts in zip(counts, self.discounts, strict=True):
            by_count = np.append(0, discounts)
            kept.append(own - by_count[own.clip(max=3).astype(np.intp)])
        return grams.interpolated(counts, kept, [0] * len(counts))


def continuations(grams: Grams) -> list[Vector]:
    """By level, Kneser-Ney's counts: below the top, how many symbols a gram has been seen after."""
    counts = [own.astype(np.float64) for own in grams.counts]
    for own, suffixes in zip(counts, grams.suffixes[1:], strict=False):
        own += np.bincount(suffixes, minlength=len(own))
    return counts


def _discounts(counts: Vector) -> Vector:
    """Estimate a level's three discounts from how many of its grams have each count."""
    seen = np.bincount(counts.clip(max=5).astype(np.intp), minlength=6)
    if not seen[1:4].all():
        return np.array(_FALLBACK_DISCOUNTS)
    times = np.arange(1, 4)
    found = times - (times + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
    in_range = ((found > 0) & (found <= times)).all()
    return np.asarray(found if in_range else _FALLBACK_DISCOUNTS)


class KneserNeyStage(Stage[None, KneserNeyState]):
    """Its start does all the work, and its iterations are for the trace."""

    name = "kneser-ney"

    def __init__(self, grams: Grams) -> None:
        self._grams = grams

    def start(self, below: None, step: Step) -> KneserNeyState:
        return KneserNeyState(np.array([_discounts(own) for own in continuations(self._grams)]))

    def iterate(self, state: KneserNeyState, step: Step) -> tuple[KneserNeyState, Measures]:
        probabilities, _ = state.probabilities(self._grams)
        levels = zip(self._grams.counts, probabilities, strict=True)
        return state, {"log_likelihood": sum(float((n * np.log(p)).sum()) for n, p in levels)}
