"""What a model gives the loop: stages, which keep all that they learn in a state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from unsupnlp.spool import Shards
from unsupnlp.training.workers import Workers

Measures = dict[str, float]
Result = TypeVar("Result")
Below = TypeVar("Below")
Own = TypeVar("Own")


@dataclass(frozen=True)
class Step:
    """Where training stands, and the means to do one iteration: workers and random streams."""

    workers: Workers
    seed: int
    rung: int
    iteration: int
    """From 1, and 0 while the stage starts."""
    iterations: int
    """How many are planned for this stage."""
    chain: int = 0

    def map(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`function(shard, *shared)` for each shard, run in parallel and yielded in order."""
        return self.workers.map(function, shards, *shared)

    def spread(
        self, function: Callable[..., Result], shards: Shards[Any], *shared: Any
    ) -> Iterator[Result]:
        """As `map`, but on the cluster if there is one, so all of these must pickle."""
        return self.workers.spread(function, shards, *shared)

    def random(self, *key: int) -> np.random.Generator:
        """The stream that belongs to this iteration and `key`, such as a shard's number.

        It follows from the seed and the place alone, so neither threads nor a restart from a
        checkpoint can change it, and no generator's state needs saving.
        """
        place = (self.chain, self.rung, self.iteration, len(key), *key)
        seeds = np.random.SeedSequence(self.seed, spawn_key=place)
        return np.random.Generator(np.random.SFC64(seeds))


class Stage(ABC, Generic[Below, Own]):
    """One model and one way to fit it. It starts from a `Below`, and its own `State` is an `Own`.

    A stage holds only what follows from the corpus and the options. All that it learns is in the
    state, and it never writes to a state that it was given: the loop may still have to save it.
    """

    name: str
    travels = True
    """Whether, among several chains, each may go whole to a worker, with a copy of the corpus."""

    @abstractmethod
    def start(self, below: Below | None, step: Step) -> Own:
        """The first state, from the last one of the stage below, or from nothing."""

    @abstractmethod
    def iterate(self, state: Own, step: Step) -> tuple[Own, Measures]:
        """The next state, and what the trace says of it, `log_likelihood` among it."""

    def has_converged(self, history: Sequence[Measures], step: Step) -> bool:
        """Whether to stop before the planned number of iterations, given the measures so far."""
        return False


@dataclass(frozen=True)
class Rung:
    """A stage's place in a ladder. If `exact`, it runs all its iterations with no early stop."""

    stage: Stage[Any, Any]
    iterations: int
    exact: bool = False
