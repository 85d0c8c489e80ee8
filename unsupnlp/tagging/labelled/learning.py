"""The last rung: stochastic gradient ascent on the likelihood of partial, weighted labels.

It learns first from weak labels, which were projected or come from a dictionary, and then goes on
from a person's alone. So those have the last word, but a few of them may take small steps, so
as not to undo what was learned from many weak ones.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import Mask, Offsets, cut_by_weight, offsets_of
from unsupnlp.tagging.labelled.classifier import Table, rounded
from unsupnlp.training import Measures, Run, Rung, Stage, State, Step, climb

Tables = tuple[Table, Table]

_TOKENS_PER_CALL = 5000
# These were tuned on the corpora of docs/labelled.md.
_PASSES_POWER = 0.3
_LABELS_FOR_HALF_RATE = 1000
_LEAST_SHARE_OF_RATE = 0.25  # so that a few corrections still change a projected convention


class Kernel(Protocol):
    def learn(
        self, order: NDArray[np.int64], squares: Tables, rate: float, dropout: float, seed: int
    ) -> float: ...


@dataclass(frozen=True)
class Settings:
    rate: float
    dropout: float
    first_square: float
    """Where AdaGrad's sums start. The higher, the less a rare feature moves."""
    passes: float
    """Over 1,000 labels. More labels get fewer passes."""
    slows: bool = False
    """Whether few labels get a lower rate when they go on from what another source taught."""


@dataclass(frozen=True, eq=False)
class Weights(State):
    tables: Tables
    squares: Tables


@dataclass(frozen=True)
class Source:
    """The sentences that have labels of one kind, and the kernel that learns from those."""

    name: str
    kernel: Callable[[Table, Table], Kernel]
    offsets: Offsets
    is_labelled: Mask
    """For each token."""
    settings: Settings

    @property
    def passes(self) -> int:
        thousands = max(int(self.is_labelled.sum()), 1000) / 1000
        return max(1, round(self.settings.passes / math.pow(thousands, _PASSES_POWER)))

    def slowed(self) -> "Source":
        if not self.settings.slows:
            return self
        count = int(self.is_labelled.sum())
        share = max(count / (count + _LABELS_FOR_HALF_RATE), _LEAST_SHARE_OF_RATE)
        return replace(self, settings=replace(self.settings, rate=share * self.settings.rate))


class Ascent(Stage[Weights, Weights]):
    """An iteration is a pass over the sentences in a random order. The rate falls as they go by."""

    def __init__(self, source: Source, shapes: Sequence[tuple[int, ...]]) -> None:
        self.name, self._source, self._shapes = source.name, source, shapes
        self._sentences = np.flatnonzero(np.diff(offsets_of(source.is_labelled)[source.offsets]))

    def start(self, below: Weights | None, step: Step) -> Weights:
        first, second = _filled(self._shapes, 0) if below is None else below.tables
        return Weights((first, second), _filled(self._shapes, self._source.settings.first_square))

    def iterate(self, state: Weights, step: Step) -> tuple[Weights, Measures]:
        source, random = self._source, step.random()
        new = Weights(_copied(state.tables), _copied(state.squares))
        kernel, order = source.kernel(*new.tables), random.permutation(self._sentences)
        likelihood = 0.0
        for part in cut_by_weight(np.diff(source.offsets)[order], _TOKENS_PER_CALL):
            done = (step.iteration - 1 + part.start / len(order)) / step.iterations
            rate, seed = source.settings.rate * (1 - done), int(random.integers(1 << 63))
            likelihood += kernel.learn(
                order[part], new.squares, rate, source.settings.dropout, seed
            )
        return new, {"log_likelihood": likelihood}


def _filled(shapes: Sequence[tuple[int, ...]], value: float) -> Tables:
    first, second = (np.full(shape, value, np.float32) for shape in shapes)
    return first, second


def _copied(tables: Tables) -> Tables:
    return tables[0].copy(), tables[1].copy()


@dataclass(frozen=True)
class Course:
    """How one set of weights is trained: its part of the run, and any exact number of passes."""

    run: Run
    identity: Mapping[str, Any]
    passes: int | None = None

    def learn(
        self,
        sources: Sequence[Source],
        shapes: Sequence[tuple[int, ...]],
        score: Callable[[Tables], Measures] | None = None,
    ) -> Tables:
        """From each of the sources in turn. With no label, all weights are zero."""
        labelled = [source for source in sources if source.is_labelled.any()]
        ladder = [
            Rung(Ascent(source, shapes), source.passes if self.passes is None else self.passes)
            for source in [*labelled[:1], *map(Source.slowed, labelled[1:])]
        ]
        if not ladder:
            return _filled(shapes, 0)
        evaluate = None if score is None else lambda state, _: score(state.tables)
        weights: Weights = climb(ladder, self.run, self.identity, evaluate)
        return rounded(weights.tables[0]), rounded(weights.tables[1])
