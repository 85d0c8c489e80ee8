"""Threads over `nogil` kernels, with results in a fixed order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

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
    """A pool of threads. With one thread, all work is done by the caller."""

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self._threads) if self._threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`function(shard, *shared)` for each shard, yielded in the order of `shards`."""
        if self._pool is None:
            yield from (function(shard, *shared) for shard in shards)
            return
        running: deque[Future[Result]] = deque()
        for shard in shards:
            running.append(self._pool.submit(function, shard, *shared))
            if len(running) > _SHARDS_AHEAD_PER_THREAD * self._threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
