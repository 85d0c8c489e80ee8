"""What threads and a cluster must do alike: make shards from other shards, and sum in a tree."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from unsupnlp.spool import Shards

Node = TypeVar("Node")

Adder = Callable[[list[Any]], Any]
"""Sums some results in their order. It takes its own sums too, and changes none of them."""

# So many shards are summed at once. A change to it changes the order of sums, and so the models.
FAN_IN = 8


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

    Leaves are joined `FAN_IN` at a time, and their sums in twos, so that few wait at each height. A
    sum is joined a round after it was begun, when it is likely to be ready. The root joins all that
    are left, which leaves one step, and not several, with nothing to run beside it.
    """
    run: list[Node] = []
    levels: list[list[Node]] = [[]]
    for leaf in leaves:
        if len(run) == FAN_IN:
            if levels[-1]:
                levels.append([])
            for lower, upper in reversed(list(itertools.pairwise(levels))):
                if len(lower) == 2:
                    upper.append(join(lower[:]))
                    lower.clear()
            levels[0].append(join(run))
            run = []
        run.append(leaf)
    return join([node for level in [*reversed(levels), run] for node in level])
