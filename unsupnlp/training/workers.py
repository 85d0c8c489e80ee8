"""Threads over `nogil` kernels, with results in a fixed order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Generic, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024

# Enough shards in flight that no thread idles while the caller reduces, and few enough that
# memory follows the number of threads and not the number of shards.
_SHARDS_AHEAD_PER_THREAD = 3


def usable_cores() -> int:
    """The cores that this process may use, which can be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """A pool of threads, of which the caller is one: to wake it for each result costs more."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.threads - 1) if self.threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`function(shard, *shared)` for each shard, yielded in the order of `shards`.

        Other threads begin at once, so what the caller does before it asks for results is free.
        """
        calls = (partial(function, shard, *shared) for shard in shards)
        if (pool := self._pool) is None:
            return (call() for call in calls)
        coming = (_Task(call, pool.submit(call)) for call in calls)
        return _results(deque(islice(coming, _SHARDS_AHEAD_PER_THREAD * self.threads)), coming)

    def stream(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        would_wait: Callable[[], bool],
    ) -> Iterator[Result]:
        """As `map`, but every result so far is yielded before an item is waited for."""
        remaining = iter(items)

        def burst(first: Item) -> Iterator[Item]:
            yield first
            while not would_wait() and (following := list(islice(remaining, 1))):
                yield following[0]

        for item in remaining:
            yield from self.map(function, burst(item))


@dataclass
class _Task(Generic[Result]):
    call: Callable[[], Result]
    future: Future[Result]


def _results(tasks: deque[_Task[Result]], coming: Iterator[_Task[Result]]) -> Iterator[Result]:
    while tasks:
        tasks.extend(islice(coming, 1))
        yield _first_result(tasks)


def _first_result(tasks: deque[_Task[Result]]) -> Result:
    """Rather than wait for the first task, run those that no thread has begun."""
    for task in tasks:
        if tasks[0].future.done():
            break
        if task.future.cancel():
            task.future = Future()
            try:
                task.future.set_result(task.call())
            except Exception as error:  # raised in its turn, after the results before it
                task.future.set_exception(error)
    return tasks.popleft().future.result()
