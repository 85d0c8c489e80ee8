"""`--scheduler`: runs shards on a dask.distributed cluster, with results in a fixed order.

Each value there is a `Node`, which knows how it was made: sent from here, or computed from other
nodes. dask cannot make again what it was only sent, so when a worker dies, the nodes that are lost
and still needed are sent or computed anew.
"""

import logging
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.spool import Shards
from unsupnlp.training.build import build
from unsupnlp.training.sharding import FAN_IN, Adder, Place, Rows, tree_of

try:
    import distributed
    from dask.task_spec import Task

    from unsupnlp.training.dask_nodes import KeptShards, Node, in_runs, is_sound
    from unsupnlp.training.dask_tasks import Box, add_each, other_build, run
except ImportError as error:
    remedy = "in a clone of unsupnlp, run: pip install '.[cluster]'"
    raise OptionError(f"{option('scheduler')} needs the cluster extra; {remedy}") from error

log = logging.getLogger(__name__)

_CONNECTING_SECONDS = 10
_POLLING_SECONDS = 0.5
_TASKS_AHEAD_PER_THREAD = 3
_MOST_TRIES = 10
_LOSSES = CancelledError, OSError, distributed.KilledWorker


def _fetching(remote: Any) -> Future[Box]:
    """On a thread of its own, since a timeout of dask's would break off a slow transfer."""
    fetched: Future[Box] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(remote.result())
        except Exception as error:
            fetched.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return fetched


def _check_address(address: str) -> None:
    """A client that fails for one of these reasons is left half made, and stalls as it is freed."""
    security: Any = distributed.Security()  # type: ignore[no-untyped-call]
    is_tls = distributed.comm.addressing.resolve_address(address).startswith("tls://")
    if is_tls and security.get_connection_args("client")["ssl_context"] is None:
        raise ValueError("dask's configuration has no certificates, under distributed.comm.tls")


@dataclass(eq=False)
class _Task:
    """A node whose value is wanted here."""

    node: Node
    future: Any = None
    fetched: Future[Box] | None = None
    worker: str | None = None
    needs: list[Any] = field(default_factory=list)
    tries: int = 0

    @property
    def is_lost(self) -> bool:
        if self.fetched is None:
            return True
        if self.fetched.done():
            return isinstance(self.fetched.exception(), _LOSSES)
        return not all(map(is_sound, self.needs))


class DaskCluster:
    """Its methods are those of `Workers`. Functions and shards stay there while they live here."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.sent = self.received = 0
        """In bytes, so far."""
        self._nodes: weakref.WeakKeyDictionary[Any, dict[Any, Node]] = weakref.WeakKeyDictionary()
        self._tasks: Counter[str | None] = Counter()
        self._threads: dict[str, int] = {}
        self._lock = threading.Lock()
        try:
            _check_address(address)
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=_CONNECTING_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"no dask scheduler answers at {address}: {error}") from error

    def check_builds(self) -> None:
        """Tasks check too, for workers that join later."""
        try:
            found = self._client.run(build)
            self._client.run_on_scheduler(build)
        except ImportError as error:
            cause = f"its scheduler and workers all need {build()} ({error})"
            raise InputError(f"{self.address}: {cause}") from error
        except _LOSSES:
            return
        for worker, own in found.items():
            if own != build():
                raise other_build(f"the worker {worker}", own)

    def close(self) -> None:
        self._client.close()

    def spread(
        self, function: Callable[..., Any], shards: Shards[Any], shared: tuple[Any, ...]
    ) -> Iterator[Any]:
        yield from self.results(self._calls(function, shards, shared))

    def stream(self, function: Callable[..., Any], items: Iterable[Any]) -> Iterator[Any]:
        """An item that is a `Place` stays there."""
        common = self._function(function), Node.of(())
        for_items = (
            self._shard(item) if isinstance(item, Place) else Node.of(item) for item in items
        )
        yield from self.results(Node(inputs=[*common, node]) for node in for_items)

    def kept(
        self, function: Callable[..., Any], shards: Shards[Any], shared: tuple[Any, ...]
    ) -> Shards[Any]:
        """Each is computed when it is first needed."""
        nodes = in_runs(self._calls(function, shards, shared))
        return KeptShards(nodes, self.results, [function, *_local(shards)])

    def summed(
        self,
        function: Callable[..., Any],
        adders: Sequence[Adder],
        shards: Shards[Any],
        shared: tuple[Any, ...],
    ) -> list[Any]:
        adding = self._function(add_each), Node.of(adders)
        leaves = in_runs(self._calls(function, shards, shared))
        self._find_workers()
        are_many = len(leaves) >= FAN_IN * _TASKS_AHEAD_PER_THREAD * sum(self._threads.values())

        def join(nodes: list[Node]) -> Node:
            # Each task costs the scheduler time, so one task does a run of shards, and its sum.
            if are_many and all(node.place for node in nodes):
                for node in nodes:
                    node.is_inline = True
            return Node(inputs=[*adding, *nodes], is_list=True)

        (sums,) = self.results([tree_of(leaves, join)])
        return list(sums)

    def _calls(
        self, function: Callable[..., Any], shards: Shards[Any], shared: tuple[Any, ...]
    ) -> Iterator[Node]:
        common = self._function(function), Node.of(shared)
        for index in range(len(shards)):
            row = shards.rows[index] if isinstance(shards, Rows) else [Place(shards, index)]
            items = [self._shard(item) if isinstance(item, Place) else Box(item) for item in row]
            yield Node(inputs=[*common, *items], is_list=isinstance(shards, Rows))

    def _function(self, function: Callable[..., Any]) -> Node:
        return self._known(function, None, weakref.ref(function))

    def _shard(self, place: Place) -> Node:
        if isinstance(place.shards, KeptShards):
            return place.shards.nodes[place.index]
        load = partial(_item, weakref.proxy(place.shards), place.index)
        return self._known(place.shards, place.index, load)

    def _known(self, owner: Any, key: Any, load: Callable[[], Any]) -> Node:
        with self._lock:
            return self._nodes.setdefault(owner, {}).setdefault(key, Node(load, stays=True))

    def results(self, nodes: Iterable[Node]) -> Iterator[Any]:
        """The nodes' values, in order."""
        self._find_workers()
        coming = (self._submitted(_Task(node)) for node in nodes)
        tasks = deque(islice(coming, _TASKS_AHEAD_PER_THREAD * sum(self._threads.values())))
        while tasks:
            while (box := self._awaited(tasks[0])) is None:
                self._find_workers()
                for task in tasks:
                    if task.is_lost:
                        self._submitted(task)
            self._note(tasks.popleft(), None)
            tasks.extend(islice(coming, 1))
            with self._lock:
                self.received += len(box.data)
            yield box.opened()

    def _awaited(self, task: _Task) -> Box | None:
        """None if the task must be given out again."""
        while not task.is_lost:
            assert task.fetched is not None
            if not wait([task.fetched], _POLLING_SECONDS).done:
                self._check_connection()
            elif not task.is_lost:
                return task.fetched.result()
        return None

    def _submitted(self, task: _Task) -> _Task:
        task.tries += 1
        if task.tries > _MOST_TRIES:
            cause = f"a shard was lost {_MOST_TRIES} times; do the workers have enough memory?"
            raise InputError(f"{self.address}: {cause}")
        threads = self._threads
        idlest = min(threads, key=lambda worker: self._tasks[worker] / threads[worker])
        slots = [worker for worker, count in threads.items() for _ in range(count)]
        self._note(task, worker := task.node.home_among(threads) or idlest)
        if task.future is not None:
            task.future.release()  # or what is left of the last try would run on
        task.future, task.needs = None, []
        try:
            task.future = self._placed(task.node, worker, slots, task.needs)
            task.fetched = _fetching(task.future)
        except _LOSSES:
            task.fetched = None
            self._find_workers()
        return task

    def _note(self, task: _Task, worker: str | None) -> None:
        """That the task is now this worker's."""
        with self._lock:
            self._tasks[task.worker] -= 1
            self._tasks[worker] += 1
            task.worker = worker

    def _placed(self, node: Node, worker: str, slots: list[str], needs: list[Any]) -> Any:
        """The node's future. That of each node that stays is added to `needs`."""
        with node.lock:
            future = node.future
            if not is_sound(future):
                future = self._made(node, node.worker_among(slots, worker), slots, needs)
            if node.stays:
                node.future = future
                needs.append(future)
            return future

    def _made(self, node: Node, worker: str, slots: list[str], needs: list[Any]) -> Any:
        node.home = worker
        if node.load is not None:
            return self._sent_to(worker, Box(node.load()))
        inputs = [
            self._placed(each, worker, slots, needs) if isinstance(each, Node) else each
            for each in node.inputs
        ]
        if node.is_inline:
            return Task(None, run, build(), node.is_list, *inputs)
        where = {"workers": [worker], "allow_other_workers": True}
        return self._client.submit(run, build(), node.is_list, *inputs, pure=False, **where)

    def _sent_to(self, worker: str, box: Box) -> Any:
        with self._lock:
            self.sent += len(box.data)
        try:
            return self._client.scatter(box, workers=[worker], hash=False, timeout=_POLLING_SECONDS)
        except KeyError as error:  # the scheduler's, for a worker that it no longer has
            raise ConnectionError(worker) from error

    def _find_workers(self) -> None:
        said = False
        while not (threads := self._thread_counts()):
            if not said:
                log.info("%s: waiting for a worker", self.address)
            said = True
            time.sleep(_POLLING_SECONDS)
        self._threads = threads

    def _thread_counts(self) -> dict[str, int]:
        self._check_connection()
        try:
            return dict(self._client.nthreads())
        except _LOSSES as error:
            raise self._lost() from error

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> InputError:
        return InputError(f"{self.address}: the connection to the scheduler was lost")


def _local(shards: Shards[Any]) -> list[Any]:
    """The shards of this machine from which these are made."""
    if isinstance(shards, KeptShards):
        return shards.origins
    if not isinstance(shards, Rows):
        return [shards]
    owners = {id(x.shards): x.shards for row in shards.rows for x in row if isinstance(x, Place)}
    return [origin for owner in owners.values() for origin in _local(owner)]


def _item(items: Shards[Any], index: int) -> Any:
    return items[index]
