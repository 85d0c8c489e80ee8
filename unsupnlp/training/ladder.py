"""The loop: climbs a ladder of stages, and owns seeds, workers, progress, trace and checkpoints."""

import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unsupnlp.errors import OptionError
from unsupnlp.training.checkpoint import Checkpoint, Position
from unsupnlp.training.progress import progress_bar, report_stage
from unsupnlp.training.stage import Measures, Rung, State, Step
from unsupnlp.training.trace import Record, Trace
from unsupnlp.training.workers import MAX_THREADS, Workers

log = logging.getLogger(__name__)

Evaluate = Callable[[State, Step], Measures]


@dataclass(frozen=True)
class Run:
    """How to run a ladder. Of these, only the seed bears on the result."""

    seed: int = 0
    threads: int | None = None
    trace: str | os.PathLike[str] | None = None
    checkpoint: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        OptionError.check_range("--seed", self.seed, 0, math.inf)
        OptionError.check_range("--threads", self.threads, 1, MAX_THREADS)


def climb(
    ladder: Sequence[Rung],
    run: Run,
    identity: Mapping[str, Any],
    evaluate: Evaluate | None = None,
) -> State:
    """Train each stage from the one below, and return the state that the last one ends in.

    `identity` holds the data's digest and the model's options, so that a checkpoint of another
    run is refused. What `evaluate` measures is for the trace, and changes no result.
    """
    checkpoint = None
    if run.checkpoint is not None:
        schedule = [(rung.stage.name, rung.iterations, rung.exact) for rung in ladder]
        checkpoint = Checkpoint(
            run.checkpoint, {**identity, "seed": run.seed, "schedule": schedule}
        )
    position, records = (checkpoint and checkpoint.load()) or (None, [])
    if position:
        stage = ladder[position.rung].stage.name
        log.info("%s: going on after %s iteration %d", run.checkpoint, stage, position.iteration)
    with Workers(run.threads) as workers, Trace(run.trace, records) as trace:
        climber = _Climber(run.seed, workers, trace, checkpoint, evaluate, position)
        try:
            for index in range(position.rung if position else 0, len(ladder)):
                climber.train(index, ladder[index])
        except KeyboardInterrupt:
            climber.save()
            raise
        climber.save()
    assert climber.position is not None, "a ladder has at least one rung"
    return climber.position.state


@dataclass
class _Climber:
    seed: int
    workers: Workers
    trace: Trace
    checkpoint: Checkpoint | None
    evaluate: Evaluate | None
    position: Position | None
    """Replaced in one assignment, so an interrupt finds it whole."""

    def save(self) -> None:
        if self.checkpoint and self.position:
            self.checkpoint.save(self.position, self.trace.records)

    def train(self, index: int, rung: Rung) -> None:
        def step(iteration: int) -> Step:
            return Step(self.workers, self.seed, index, iteration, rung.iterations)

        if self.position is None or self.position.rung < index:
            state = rung.stage.start(self.position.state if self.position else None, step(0))
            self.position = Position(index, 0, state, len(self.trace.records))
        done = self.position.iteration
        history = self.trace.records[len(self.trace.records) - done :]
        with progress_bar(rung.stage.name, done, rung.iterations) as advance:
            for iteration in range(done + 1, rung.iterations + 1):
                if not rung.exact and rung.stage.has_converged(history, step(iteration)):
                    break
                state, record = self._iterate(rung, self.position.state, step(iteration))
                history.append(record)
                self.trace.add(record)
                self.position = Position(index, iteration, state, len(self.trace.records))
                if self.checkpoint:
                    self.checkpoint.save_if_due(self.position, self.trace.records)
                advance()
        report_stage(rung.stage.name, history)

    def _iterate(self, rung: Rung, state: State, step: Step) -> tuple[State, Record]:
        began = time.perf_counter()
        state, measures = rung.stage.iterate(state, step)
        seconds = round(time.perf_counter() - began, 6)
        record = {"stage": rung.stage.name, "iteration": step.iteration, **measures}
        scores = self.evaluate(state, step) if self.evaluate else {}
        return state, {**record, "seconds": seconds, **scores}
