"""One chain's way up a ladder, as the positions that it passes. It can run on any machine."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unsupnlp.training.stage import Measures, Rung, Step
from unsupnlp.training.state import size_in_bytes
from unsupnlp.training.trace import Record
from unsupnlp.training.workers import Workers

Evaluate = Callable[[Any, Step], Measures]

# A leg lasts long enough that sending its state there and back, at 100 MB/s, costs a twentieth.
_LEAST_LEG_SECONDS = 1.0
_LEG_SECONDS_PER_BYTE = 2 * 20 / 100e6


@dataclass(frozen=True)
class Position:
    """A chain after a finished iteration. The first `length` records of `log` lead up to it."""

    rung: int
    iteration: int
    state: Any
    log: list[Record]
    length: int
    ends_stage: bool = False

    @property
    def records(self) -> list[Record]:
        return self.log[: self.length]

    @property
    def stage_records(self) -> list[Record]:
        return self.log[self.length - self.iteration : self.length]


@dataclass(frozen=True, eq=False)
class Route:
    ladder: Sequence[Rung]
    seed: int
    evaluate: Evaluate | None
    has_chains: bool

    def is_over(self, position: Position | None) -> bool:
        return (
            position is not None and position.ends_stage and position.rung + 1 == len(self.ladder)
        )

    def advanced(self, chain: int, position: Position | None, workers: Workers) -> Position:
        """The next position: after a stage's start, after an iteration, or at the stage's end."""
        index = position.rung + position.ends_stage if position else 0
        rung = self.ladder[index]

        def step(iteration: int) -> Step:
            return Step(workers, self.seed, index, iteration, rung.iterations, chain)

        if position is None:
            return Position(index, 0, rung.stage.start(None, step(0)), [], 0)
        if position.ends_stage:
            state = rung.stage.start(position.state, step(0))
            return Position(index, 0, state, position.log, position.length)
        now = step(position.iteration + 1)
        if now.iteration > rung.iterations or (
            not rung.exact and rung.stage.has_converged(position.stage_records, now)
        ):
            return replace(position, ends_stage=True)
        state, record = self._iterate(rung, position.state, now)
        position.log[position.length :] = [record]
        return Position(index, now.iteration, state, position.log, position.length + 1)

    def _iterate(self, rung: Rung, state: Any, step: Step) -> tuple[Any, Record]:
        began, before = time.perf_counter(), step.workers.traffic
        state, measures = rung.stage.iterate(state, step)
        seconds = round(time.perf_counter() - began, 6)
        traffic = {name: total - before[name] for name, total in step.workers.traffic.items()}
        chain = {"chain": step.chain + 1} if self.has_chains else {}
        record = {**chain, "stage": rung.stage.name, "iteration": step.iteration, **measures}
        scores = self.evaluate(state, step) if self.evaluate else {}
        return state, {**record, "seconds": seconds, **traffic, **scores}

    def __call__(self, start: tuple[int, Position | None]) -> list[Position]:
        """A leg of a chain's climb, for a worker. Only its last position keeps a state."""
        (chain, position), began = start, time.monotonic()
        passed: list[Position] = []
        while True:
            position = self.advanced(chain, position, Workers(1))
            size = size_in_bytes(position.state)
            longest = max(_LEAST_LEG_SECONDS, size * _LEG_SECONDS_PER_BYTE)
            if self.is_over(position) or time.monotonic() - began > longest:
                return [*passed, position]
            passed.append(replace(position, state=None))
