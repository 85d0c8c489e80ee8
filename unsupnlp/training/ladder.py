"""The loop: climbs a ladder of stages, and owns seeds, workers, progress, trace and checkpoints."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from unsupnlp.errors import OptionError
from unsupnlp.training.chains import MAX_CHAINS, End, likeliest
from unsupnlp.training.checkpoint import Checkpoint, Position
from unsupnlp.training.progress import progress_bar, report_stage
from unsupnlp.training.stage import Measures, Rung, State, Step
from unsupnlp.training.trace import Record, Trace
from unsupnlp.training.workers import MAX_THREADS, Workers

log = logging.getLogger(__name__)

Evaluate = Callable[[State, Step], Measures]


@dataclass(frozen=True)
class Run:
    """How to run a ladder. Of these, only the seed and the number of chains bear on the result."""

    seed: int = 0
    threads: int | None = None
    trace: str | os.PathLike[str] | None = None
    checkpoint: str | os.PathLike[str] | None = None
    chains: int = 1
    continues_trace: bool = False

    def __post_init__(self) -> None:
        OptionError.check_range("--seed", self.seed, 0, math.inf)
        OptionError.check_range("--threads", self.threads, 1, MAX_THREADS)
        OptionError.check_range("--chains", self.chains, 1, MAX_CHAINS)

    def in_parts(self, *names: str) -> list["Run"]:
        """For ladders in a row, which share a trace. All but the last have names, which are added
        to those of their checkpoints."""
        runs = [replace(self, checkpoint=self._beside(name)) for name in names] + [self]
        return [runs[0], *(replace(run, continues_trace=True) for run in runs[1:])]

    def sequel(self, name: str) -> "Run":
        """For one more chain, after this run."""
        return replace(self, checkpoint=self._beside(name), continues_trace=True, chains=1)

    def _beside(self, name: str) -> str | None:
        return None if self.checkpoint is None else f"{os.fspath(self.checkpoint)}.{name}"

    @contextmanager
    def step(self, rung: int = 0) -> Iterator[Step]:
        """For work that comes before or after the ladder."""
        with Workers(self.threads) as workers:
            yield Step(workers, self.seed, rung, 0, 0)


def climb(
    ladder: Sequence[Rung], run: Run, identity: Mapping[str, Any], evaluate: Evaluate | None = None
) -> State:
    """Train each stage from the one below, and return the state that the likeliest chain ends in.

    `identity` holds the data's digest and the model's options, so that a checkpoint of another
    run is refused. What `evaluate` measures is for the trace, and changes no result.
    """
    return likeliest(climb_chains(ladder, run.chains, run, identity, evaluate)).state


def climb_chains(
    ladder: Sequence[Rung],
    chains: int,
    run: Run,
    identity: Mapping[str, Any],
    evaluate: Evaluate | None = None,
) -> list[End]:
    """Climb the ladder so many times, side by side, each time with other random numbers."""
    checkpoint = None
    if run.checkpoint is not None:
        schedule = [(rung.stage.name, rung.iterations, rung.exact) for rung in ladder]
        whole = {**identity, "seed": run.seed, "schedule": schedule, "chains": chains}
        checkpoint = Checkpoint(run.checkpoint, whole)
    positions = (checkpoint and checkpoint.load()) or [None] * chains
    for position in filter(None, positions):
        stage = ladder[position.rung].stage.name
        log.info("%s: going on after %s iteration %d", run.checkpoint, stage, position.iteration)
    earlier = [record for position in filter(None, positions) for record in position.records]
    with Trace(run.trace, earlier, run.continues_trace) as trace, Workers(run.threads) as workers:
        climber = _Climber(ladder, run.seed, workers, trace, checkpoint, evaluate, positions)
        try:
            # One chain stays with the caller, so that an interrupt stops it at once.
            ends = (
                [climber.climb(0)]
                if chains == 1
                else list(workers.map(climber.climb, range(chains)))
            )
        except KeyboardInterrupt:
            climber.save()
            raise
        finally:
            climber.stopped.set()
        climber.save()
    return ends


class _Stopped(Exception):
    """Ends the other chains, when one has failed or been interrupted."""


@dataclass
class _Climber:
    ladder: Sequence[Rung]
    seed: int
    workers: Workers
    trace: Trace
    checkpoint: Checkpoint | None
    evaluate: Evaluate | None
    positions: list[Position | None]
    """By chain. Each is replaced in one assignment, so an interrupt finds it whole."""

    def __post_init__(self) -> None:
        self.stopped = threading.Event()

    def save(self) -> None:
        if self.checkpoint and any(self.positions):
            self.checkpoint.save(self.positions)

    def climb(self, chain: int) -> End:
        start = self.positions[chain]
        first = start.rung if start else 0
        del start
        for index in range(first, len(self.ladder)):
            self._train(chain, index)
        end = self.positions[chain]
        assert end is not None, "a ladder has at least one rung"
        return End(end.state, end.records)

    def _train(self, chain: int, index: int) -> None:
        rung, position = self.ladder[index], self.positions[chain]

        def step(iteration: int) -> Step:
            return Step(self.workers, self.seed, index, iteration, rung.iterations, chain)

        if position is None or position.rung < index:
            state = rung.stage.start(position.state if position else None, step(0))
            position = Position(
                index,
                0,
                state,
                position.log if position else [],
                position.length if position else 0,
            )
            self.positions[chain] = position
        history = position.records[position.length - position.iteration :]
        name = rung.stage.name if len(self.positions) == 1 else f"{rung.stage.name} ({chain + 1})"
        with progress_bar(name, position.iteration, rung.iterations) as advance:
            for iteration in range(position.iteration + 1, rung.iterations + 1):
                if self.stopped.is_set():
                    raise _Stopped
                if not rung.exact and rung.stage.has_converged(history, step(iteration)):
                    break
                state, record = self._iterate(rung, position.state, step(iteration))
                history.append(record)
                self.trace.add(record)
                position.log.append(record)
                position = Position(index, iteration, state, position.log, len(position.log))
                self.positions[chain] = position
                if self.checkpoint:
                    self.checkpoint.save_if_due(self.positions)
                advance()
        report_stage(name, history)

    def _iterate(self, rung: Rung, state: State, step: Step) -> tuple[State, Record]:
        began = time.perf_counter()
        state, measures = rung.stage.iterate(state, step)
        seconds = round(time.perf_counter() - began, 6)
        chain = {"chain": step.chain + 1} if len(self.positions) > 1 else {}
        record = {**chain, "stage": rung.stage.name, "iteration": step.iteration, **measures}
        scores = self.evaluate(state, step) if self.evaluate else {}
        return state, {**record, "seconds": seconds, **scores}
