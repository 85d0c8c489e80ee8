"""The loop: climbs a ladder of stages, and owns seeds, workers, progress, trace and checkpoints."""

import logging
import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from unsupnlp.errors import InputError, OptionError
from unsupnlp.training.chains import MAX_CHAINS, End, likeliest
from unsupnlp.training.checkpoint import Checkpoint
from unsupnlp.training.climbing import Evaluate, Position, Route
from unsupnlp.training.progress import Progress
from unsupnlp.training.stage import Rung, Step
from unsupnlp.training.trace import Trace
from unsupnlp.training.workers import MAX_THREADS, Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """How to run a ladder. Of these, only the seed and the number of chains bear on the result."""

    seed: int = 0
    threads: int | None = None
    trace: str | os.PathLike[str] | None = None
    checkpoint: str | os.PathLike[str] | None = None
    chains: int = 1
    scheduler: str | None = None
    """The address of a dask scheduler."""
    continues_trace: bool = False

    def __post_init__(self) -> None:
        OptionError.check_range("seed", self.seed, 0, math.inf)
        OptionError.check_range("threads", self.threads, 1, MAX_THREADS)
        OptionError.check_range("chains", self.chains, 1, MAX_CHAINS)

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

    def workers(self) -> Workers:
        return Workers(self.threads, self.scheduler)

    @contextmanager
    def step(self, rung: int = 0) -> Iterator[Step]:
        """For work that comes before or after the ladder."""
        with Workers(self.threads) as workers:
            yield Step(workers, self.seed, rung, 0, 0)


def climb(
    ladder: Sequence[Rung],
    run: Run,
    identity: Mapping[str, Any],
    evaluate: Evaluate | None = None,
    workers: Workers | None = None,
) -> Any:
    """Train each stage from the one below, and return the state that the likeliest chain ends in.

    `identity` holds the data's digest and the model's options, so that a checkpoint of another
    run is refused. What `evaluate` measures is for the trace, and changes no result. If some
    `workers` already keep the shards, those are used, and stay open.
    """
    return likeliest(climb_chains(ladder, run.chains, run, identity, evaluate, workers)).state


def climb_chains(
    ladder: Sequence[Rung],
    chains: int,
    run: Run,
    identity: Mapping[str, Any],
    evaluate: Evaluate | None = None,
    workers: Workers | None = None,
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
    route = Route(ladder, run.seed, evaluate, chains > 1)
    with (
        Trace(run.trace, earlier, run.continues_trace) as trace,
        run.workers() if workers is None else nullcontext(workers) as opened,
    ):
        climber = _Climber(route, opened, trace, checkpoint, positions)
        try:
            ends = climber.climb_all()
        except BaseException as error:
            climber.stopped.set()
            if checkpoint and isinstance(error, KeyboardInterrupt | InputError):
                checkpoint.save(positions, last=True)
            raise
        if checkpoint:
            checkpoint.save(positions, last=True)
    return ends


class _Stopped(Exception):
    """Ends the other chains, when one has failed or been interrupted."""


@dataclass
class _Climber:
    route: Route
    workers: Workers
    trace: Trace
    checkpoint: Checkpoint | None
    positions: list[Position | None]
    """By chain. Each is replaced in one assignment, so an interrupt finds it whole."""

    def __post_init__(self) -> None:
        self.stopped = threading.Event()
        travels = self.route.has_chains and all(rung.stage.travels for rung in self.route.ladder)
        self._dask = self.workers.dask if travels else None

    def climb_all(self) -> list[End]:
        chains = range(len(self.positions))
        if len(chains) == 1:  # it stays with the caller, and its shards may start threads
            return [self._climb(0)]
        if self._dask is None:
            return list(self.workers.map(self._climb, chains))
        with Workers(len(chains)) as waiters:
            return list(waiters.map(self._climb, chains))

    def _climb(self, chain: int) -> End:
        suffix = f" ({chain + 1})" if self.route.has_chains else ""
        with closing(Progress(self.route.ladder, suffix)) as progress:
            while not self.route.is_over(self.positions[chain]):
                if self.stopped.is_set():
                    raise _Stopped
                self._advance(chain, progress)
        end = self.positions[chain]
        assert end is not None, "a ladder has at least one rung"
        return End(end.state, end.records)

    def _advance(self, chain: int, progress: Progress) -> None:
        start = self.positions[chain]
        if self._dask is None:
            passed = [self.route.advanced(chain, start, self.workers)]
        else:
            (passed,) = self._dask.stream(self.route, [(chain, start)])
        self.positions[chain] = passed[-1]
        for record in passed[-1].log[start.length if start else 0 : passed[-1].length]:
            self.trace.add(record)
        del start
        for position in passed:
            progress.show(position)
        if self.checkpoint and passed[-1].length:
            self.checkpoint.save_if_due(self.positions)
