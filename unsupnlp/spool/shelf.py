"""Lists of shards that need not fit in memory."""

import pickle
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

import numpy as np

from unsupnlp.spool.spool import Spool

Item = TypeVar("Item")
Shard = TypeVar("Shard", covariant=True)

_BYTES_IN_MEMORY = 1 << 24


class Shards(Protocol[Shard]):
    """The parts of a corpus, each loaded when it is asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Shard: ...


class Shelf(Generic[Item]):
    """A list of shards, of which all but the first few megabytes wait in a spool."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._held: list[Item] = []
        self._spool, self._starts = Spool(np.uint8), [0]
        self._size = 0
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        self._size += len(data)
        if self._size <= _BYTES_IN_MEMORY:
            self._held.append(item)
        else:
            self._spool.append(np.frombuffer(data, np.uint8))
            self._starts.append(len(self._spool))

    def __len__(self) -> int:
        return len(self._held) + len(self._starts) - 1

    def __getitem__(self, index: int) -> Item:
        place = range(len(self))[index] - len(self._held)
        if place < 0:
            return self._held[place]
        item: Item = pickle.loads(self._spool[self._starts[place] : self._starts[place + 1]].data)
        return item

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))
