"""What threads and a cluster must do alike: make shards from other shards, and sum in a tree."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from unsupnlp.spool import Shards

Node = TypeVar("Node")

Adder = Callable[[list[Any]], Any]
"""Sums some results in their order. It takes its own sums too, and changes none of them."""

# So many results are summed at once. A change to it changes the order of sums, and so the models.
# Fewer take less memory, but the aligner prunes each sum: with two, AER on the whole Hansards rose
# from 4.35 to 4.53.
FAN_IN = 8
# From this height up, sums are large and lose little to pruning, so they are joined in twos.
_HEIGHT_OF_TWOS = 2


@dataclass(frozen=True, eq=False, slots=True)
class Place:
    """A shard that has not been loaded, and may be on another machine."""

    shards: Shards[Any]
    index: int


@dataclass(frozen=True, eq=False)
class Rows:
    """Shards that are lists. Each item is a small value, or the `Place` of a larger one."""

    rows: Sequence[Sequence[Any]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> list[Any]:
        row = self.rows[index]
        return [item.shards[item.index] if isinstance(item, Place) else item for item in row]


def tree_of(leaves: Iterable[Node], join: Callable[[list[Node]], Node]) -> Node:
    """The root of a tree whose shape follows from the number of leaves alone.

    Nodes are joined as they come, so at most `FAN_IN` wait at each low height, and two above. The
    root joins all that are left at the end, so only one step has nothing to run beside it.
    """
    waiting: list[list[Node]] = []
    for node in leaves:
        for height, level in enumerate(waiting):
            if len(level) < (FAN_IN if height < _HEIGHT_OF_TWOS else 2):
                level.append(node)
                break
            full, level[:] = level[:], [node]
            node = join(full)
            del full
        else:
            waiting.append([node])
    return join([node for level in reversed(waiting) for node in level])
