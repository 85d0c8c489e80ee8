"""`--scheduler`: runs shards on a dask.distributed cluster, with results in a fixed order.

Each shard is sent once, to a worker that is then its home. dask cannot make again what it was only
sent, so when a worker dies, what it held is sent to another and its tasks are given out anew.
"""

import logging
import pickle
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.spool import Shards
from unsupnlp.training.build import build

try:
    import cloudpickle
    import distributed
except ImportError as error:
    remedy = "in a clone of unsupnlp, run: pip install '.[cluster]'"
    raise OptionError(f"{option('scheduler')} needs the cluster extra; {remedy}") from error

log = logging.getLogger(__name__)

_CONNECTING_SECONDS = 10
_POLLING_SECONDS = 0.5
_TASKS_AHEAD_PER_THREAD = 3
_MOST_TRIES = 10
_LOSSES = CancelledError, OSError, distributed.KilledWorker


class _Box:
    """A pickled value, which only a task opens. dask neither looks inside nor copies it."""

    def __init__(self, value: Any) -> None:
        self.data = np.frombuffer(cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data}

    def __sizeof__(self) -> int:
        return len(self.data)

    def opened(self) -> Any:
        return pickle.loads(self.data.data)

    @cached_property
    def value(self) -> Any:
        """Opened once for all the tasks of a worker."""
        return self.opened()


def _run(expected: str, function: _Box, shared: _Box, shard: _Box) -> _Box:
    """On a worker. An error is returned, so that any which dask raises is the cluster's own."""
    outcome: tuple[Any, Exception | None]
    try:
        if build() != expected:
            raise _other_build("a worker", build())
        outcome = function.value(shard.opened(), *shared.value), None
    except Exception as error:
        outcome = None, error
    return _Box(outcome)


def _fetching(remote: Any) -> Future[_Box]:
    """On a thread of its own, since a timeout of dask's would break off a slow transfer."""
    fetched: Future[_Box] = Future()

    def fetch() -> None:
        try:
            fetched.set_result(remote.result())
        except Exception as error:
            fetched.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    return fetched


def _other_build(where: str, found: object) -> InputError:
    return InputError(f"{where} has {found}, and this is {build()}; the results would differ")


def _check_address(address: str) -> None:
    """A client that fails for one of these reasons is left half made, and stalls as it is freed."""
    security: Any = distributed.Security()  # type: ignore[no-untyped-call]
    is_tls = distributed.comm.addressing.resolve_address(address).startswith("tls://")
    if is_tls and security.get_connection_args("client")["ssl_context"] is None:
        raise ValueError("dask's configuration has no certificates, under distributed.comm.tls")


@dataclass(eq=False)
class _Parcel:
    """Something that tasks need, and where the cluster has it."""

    load: Callable[[], Any]
    future: Any = None
    home: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_there(self) -> bool:
        return self.future is not None and self.future.status == "finished"


@dataclass(eq=False)
class _Task:
    parcels: tuple[_Parcel, _Parcel, _Parcel]
    future: Any = None
    worker: str | None = None
    needs: list[Any] = field(default_factory=list)
    tries: int = 0

    @property
    def is_lost(self) -> bool:
        if self.future is None or self.future.cancelled():
            return True
        return not self.future.done() and any(need.status != "finished" for need in self.needs)


class DaskCluster:
    def __init__(self, address: str) -> None:
        self.address = address
        self.sent = self.received = 0
        """In bytes, so far."""
        self._kept: weakref.WeakKeyDictionary[Any, dict[Any, _Parcel]] = weakref.WeakKeyDictionary()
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
                raise _other_build(f"the worker {worker}", own)

    def close(self) -> None:
        self._client.close()

    def over_shards(
        self, function: Callable[..., Any], shards: Shards[Any], shared: tuple[Any, ...]
    ) -> Iterator[Any]:
        """`function` and `shards` stay on the workers for as long as they live here."""
        own = weakref.proxy(shards)
        parcels = (
            self._kept_parcel(shards, index, partial(_item, own, index))
            for index in range(len(shards))
        )
        return self._map(function, parcels, shared)

    def over_items(self, function: Callable[..., Any], items: Iterable[Any]) -> Iterator[Any]:
        return self._map(function, (_Parcel(partial(_item, [item], 0)) for item in items), ())

    def _kept_parcel(self, owner: Any, key: Any, load: Callable[[], Any]) -> _Parcel:
        with self._lock:
            return self._kept.setdefault(owner, {}).setdefault(key, _Parcel(load))

    def _map(
        self, function: Callable[..., Any], shards: Iterator[_Parcel], shared: tuple[Any, ...]
    ) -> Iterator[Any]:
        common = self._kept_parcel(function, None, weakref.ref(function)), _Parcel(lambda: shared)
        self._find_workers()
        coming = (self._submitted(_Task((*common, shard))) for shard in shards)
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
            result, error = box.opened()
            if error is not None:
                raise error
            yield result

    def _awaited(self, task: _Task) -> _Box | None:
        """None if the task must be given out again."""
        if task.is_lost:
            return None
        fetched = _fetching(task.future)
        while not task.is_lost:
            if not wait([fetched], _POLLING_SECONDS).done:
                self._check_connection()
            elif isinstance(fetched.exception(), _LOSSES):
                task.future = None
            else:
                return fetched.result()
        return None

    def _submitted(self, task: _Task) -> _Task:
        task.tries += 1
        if task.tries > _MOST_TRIES:
            cause = f"a shard was lost {_MOST_TRIES} times; do the workers have enough memory?"
            raise InputError(f"{self.address}: {cause}")
        shard = task.parcels[-1]
        self._note(task, shard.home if shard.is_there and shard.home in self._threads else "")
        try:
            task.needs = [self._placed(parcel, task.worker) for parcel in task.parcels]
            task.future = self._client.submit(
                _run,
                build(),
                *task.needs,
                pure=False,
                workers=[task.worker],
                allow_other_workers=True,
            )
        except _LOSSES:
            task.future = None
            self._find_workers()
        return task

    def _note(self, task: _Task, worker: str | None) -> None:
        """That the task is now this worker's; "" is whichever has the least to do."""
        with self._lock:
            self._tasks[task.worker] -= 1
            if worker == "":
                worker = min(self._threads, key=lambda w: self._tasks[w] / self._threads[w])
            self._tasks[worker] += 1
            task.worker = worker

    def _placed(self, parcel: _Parcel, worker: str | None) -> Any:
        with parcel.lock:
            if not parcel.is_there:
                box = _Box(parcel.load())
                parcel.future = self._client.scatter(
                    box, workers=[worker], hash=False, timeout=_POLLING_SECONDS
                )
                parcel.home = worker
                with self._lock:
                    self.sent += len(box.data)
            return parcel.future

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


def _item(items: Shards[Any], index: int) -> Any:
    return items[index]
