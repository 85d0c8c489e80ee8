"""The values that a cluster holds, each with how to make it again and where it belongs."""

import threading
import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from unsupnlp.training.dask_tasks import Box


def is_sound(future: Any) -> bool:
    """Whether a future of dask's has its value, or is going to."""
    return future is not None and future.status in ("pending", "finished")


@dataclass(eq=False)
class Node:
    """A value that `load` gives here, or that `dask_tasks.run` computes there from `inputs`."""

    load: Callable[[], Any] | None = None
    inputs: Sequence["Node | Box"] = ()
    """The function, what it shares with other shards, and the items of its own shard."""
    is_list: bool = False
    is_inline: bool = False
    """Whether it is computed inside the task that needs it, and is no task of its own."""
    place: tuple[int, int] | None = None
    """Its index among the nodes of `in_runs`, and their number."""
    stays: bool = False
    """Whether the cluster keeps it once the tasks that need it have ended."""
    future: Any = None
    home: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def of(cls, value: Any) -> "Node":
        return cls(lambda: value, stays=True)

    def home_among(self, workers: Container[str]) -> str | None:
        """The worker that had it, or else has its shard, if that is still one of these."""
        if self.home is not None and self.home in workers:
            return self.home
        return self._source.home_among(workers) if self._source else None

    def worker_among(self, slots: Sequence[str], otherwise: str) -> str:
        """Where to make it. `slots` has each worker once for each of its threads.

        Neighbouring shards go to one worker, so that most sums need no transfer. Those of a worker
        that has died are dealt out to all the others.
        """
        if home := self.home_among(slots):
            return home
        if self.place is None:
            return self._source.worker_among(slots, otherwise) if self._source else otherwise
        index, count = self.place
        return slots[index * len(slots) // count if self.home is None else index % len(slots)]

    @property
    def _source(self) -> "Node | None":
        """Its shard's first item, beside which it belongs. A small value belongs nowhere."""
        first = next(iter(self.inputs[2:]), None)
        return first if isinstance(first, Node) else None


def in_runs(shards: Iterable[Node]) -> list[Node]:
    """For nodes that are given out all at once: each worker is to get a run of them."""
    nodes = list(shards)
    for index, node in enumerate(nodes):
        node.place = index, len(nodes)
    return nodes


class KeptShards:
    """Shards that workers compute and keep, for as long as this lives. `fetch` brings some here.

    Their nodes refer only weakly to the functions and the local shards that are their `origins`.
    """

    def __init__(
        self,
        nodes: list[Node],
        fetch: Callable[[Iterable[Node]], Iterator[Any]],
        origins: list[Any],
    ) -> None:
        self.nodes, self._fetch, self.origins = nodes, fetch, origins
        for node in nodes:
            node.stays = True
        weakref.finalize(self, _release, nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, index: int) -> Any:
        (shard,) = self._fetch([self.nodes[index]])
        return shard


def _release(nodes: list[Node]) -> None:
    """Nodes that were made from these still know how to make them."""
    for node in nodes:
        node.future, node.stays = None, False
