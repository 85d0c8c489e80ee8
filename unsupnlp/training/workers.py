"""Threads over `nogil` kernels, with results in a fixed order."""

import atexit
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from unsupnlp.spool import Shards, Shelf
from unsupnlp.training.sharding import Adder, Place, tree_of

if TYPE_CHECKING:
    from unsupnlp.training.dask_cluster import DaskCluster

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024

# Enough shards in flight that no thread idles while the caller reduces, and few enough that
# memory follows the number of threads and not the number of shards.
_SHARDS_AHEAD_PER_THREAD = 3

# The pool whose task this thread is running, if any.
_pool: "ContextVar[Workers | None]" = ContextVar("pool", default=None)


def usable_cores() -> int:
    """The cores that this process may use, which can be fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(slots=True, eq=False)
class _Task:
    call: Callable[[], Any] | None
    """None once it has run, so that its arguments are freed."""
    depth: int
    """How many tasks it is inside, itself included: a chain's shards are deeper than the chain."""
    done: bool = False
    result: Any = None
    error: BaseException | None = None
    is_urgent: bool = False


class Workers:
    """A pool of threads, of which the caller is one: while it waits for a result, it works.

    With the address of a `scheduler`, all but `map` use its cluster instead.
    """

    def __init__(self, threads: int | None = None, scheduler: str | None = None) -> None:
        self.threads = threads or usable_cores()
        self.dask: DaskCluster | None = None
        if scheduler is not None:
            from unsupnlp.training import dask_cluster

            self.dask = dask_cluster.DaskCluster(scheduler)
        self._waiting: list[_Task] = []
        self._changed = threading.Condition()
        self._own = threading.local()
        self._helpers: list[threading.Thread] = []
        self._closed = _Task(None, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Each thread ends with the task that it is on. An interrupt does not wait for that.

        The interpreter's exit must, or it would kill a thread inside a kernel, and crash.
        """
        with self._changed:
            self._closed.done = True
            self._changed.notify_all()
        if self.dask is not None:
            self.dask.close()
        for helper in self._helpers:
            if isinstance(error, KeyboardInterrupt):
                atexit.register(helper.join)
            else:
                helper.join()

    @property
    def traffic(self) -> dict[str, int]:
        """The bytes that have gone to the cluster and come back."""
        if self.dask is None:
            return {}
        return {"sent": self.dask.sent, "received": self.dask.received}

    @property
    def share(self) -> int:
        """How many threads the caller may start for itself: one, if it is one task among others."""
        return 1 if getattr(self._own, "depth", 0) else self.threads

    def map(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`function(shard, *shared)` for each shard, yielded in the order of `shards`.

        Other threads begin at once, so what the caller does before it asks for results is free.
        """
        calls = (partial(function, shard, *shared) for shard in shards)
        if self.threads == 1:
            return (call() for call in calls)
        coming = map(self._submit, calls)
        return self._results(deque(islice(coming, _SHARDS_AHEAD_PER_THREAD * self.threads)), coming)

    def spread(
        self, function: Callable[..., Result], shards: Shards[Any], *shared: Any
    ) -> Iterator[Result]:
        """As `map`. A cluster keeps `function` and `shards` from one call to the next."""
        if self.dask is not None:
            return self.dask.spread(function, shards, shared)
        return self.map(lambda index: function(shards[index], *shared), range(len(shards)))

    def kept(
        self, function: Callable[..., Result], shards: Shards[Any], *shared: Any
    ) -> Shards[Result]:
        """As `spread`, but the results are shards in their turn, and stay where they are made."""
        if self.dask is not None:
            return self.dask.kept(function, shards, shared)
        return Shelf(self.spread(function, shards, *shared))

    def summed(
        self,
        function: Callable[..., Sequence[Any]],
        adders: Sequence[Adder],
        shards: Shards[Any],
        *shared: Any,
    ) -> list[Any]:
        """As `spread`, but a result has an item for each adder, and only their sums are returned.

        They are summed in a fixed tree, by the threads or among the cluster's workers.
        """
        if self.dask is not None:
            return self.dask.summed(function, adders, shards, shared)

        def join(nodes: list[list[_Task]]) -> list[_Task]:
            return [
                self._begun(partial(add, [self._result(node[place]) for node in nodes]))
                for place, add in enumerate(adders)
            ]

        results = self.spread(function, shards, *shared)
        leaves = ([_Task(None, 0, True, item) for item in result] for result in results)
        return list(map(self._result, tree_of(leaves, join)))

    def shelved(
        self, function: Callable[[Item], Result], items: Iterable[Item], shelf: Shelf[Item]
    ) -> Iterator[Result]:
        """As `stream`, and the items are added to a shelf, whose shards a cluster then has."""

        def added(item: Item) -> Any:
            shelf.append(item)
            return item if self.dask is None else Place(shelf, len(shelf) - 1)

        return self.stream(function, map(added, items))

    def stream(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        would_wait: Callable[[], bool] = bool,
    ) -> Iterator[Result]:
        """As `map`, but every result so far is yielded before an item is waited for.

        So an error in getting an item is raised in its turn, as one in `function` is.
        """
        errors: list[Exception] = []
        remaining = _until_error(items, errors)

        def burst(first: Item) -> Iterator[Item]:
            yield first
            while not would_wait() and (following := list(islice(remaining, 1))):
                yield following[0]

        for item in remaining:
            yield from (self.dask.stream if self.dask else self._map)(function, burst(item))
        if errors:
            raise errors.pop()

    def _map(self, function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
        """Starts no thread for a lone item, since that takes longer than most sentences do."""
        if self.threads == 1:
            return map(function, items)
        head = list(islice(items, 2))
        return map(function, head) if len(head) == 1 else self.map(function, chain(head, items))

    def _begun(self, call: Callable[[], Any]) -> _Task:
        """A task that goes before those that are waiting."""
        return _Task(None, 0, True, call()) if self.threads == 1 else self._submit(call, True)

    def _submit(self, call: Callable[[], Any], is_urgent: bool = False) -> _Task:
        task = _Task(call, getattr(self._own, "depth", 0) + 1, is_urgent=is_urgent)
        with self._changed:
            self._waiting.append(task)
            self._changed.notify_all()
            if len(self._helpers) < self.threads - 1 and not self._closed.done:
                helper = threading.Thread(target=self._work_until, args=[self._closed], daemon=True)
                helper.start()
                self._helpers.append(helper)
        return task

    def _results(self, tasks: deque[_Task], coming: Iterator[_Task]) -> Iterator[Any]:
        while tasks:
            tasks.extend(islice(coming, 1))
            yield self._result(tasks.popleft())

    def _result(self, task: _Task) -> Any:
        self._work_until(task)
        if task.error is not None:
            raise task.error
        return task.result

    def _work_until(self, awaited: _Task) -> None:
        while (task := self._take(awaited)) is not None:
            outer, self._own.depth = getattr(self._own, "depth", 0), task.depth
            outer_pool = _pool.set(self)
            try:
                assert task.call is not None
                task.result = task.call()
            except BaseException as error:  # raised in its turn, after the results before it
                task.error = error
                if not isinstance(error, Exception) and awaited is not self._closed:
                    raise
            finally:
                self._own.depth = outer
                _pool.reset(outer_pool)
                with self._changed:
                    task.call, task.done = None, True
                    self._changed.notify_all()
            del task  # an idle thread keeps no result alive

    def _take(self, awaited: _Task) -> _Task | None:
        """A task to run until `awaited` is done. None shallower, which might take far longer."""
        with self._changed:
            while not awaited.done:
                if self._closed.done:
                    raise RuntimeError("these workers have been closed")
                if allowed := [task for task in self._waiting if task.depth >= awaited.depth]:
                    # Urgent tasks free memory. The awaited one's data may be in this core's cache.
                    task = max(allowed, key=lambda task: (task.is_urgent, task is awaited))
                    self._waiting.remove(task)
                    return task
                self._changed.wait()
        return None


def in_parts(function: Callable[[Item], Result], parts: Iterable[Item]) -> list[Result]:
    """`function` of each part of a task. Threads of its pool that have no task left lend a hand.

    Outside a pool, as on a cluster's worker, the parts run in turn.
    """
    pool = _pool.get()
    return list(map(function, parts) if pool is None else pool.map(function, parts))


def _until_error(items: Iterable[Item], errors: list[Exception]) -> Iterator[Item]:
    try:
        yield from items
    except Exception as error:
        errors.append(error)
