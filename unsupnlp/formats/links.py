"""Links between words, a batch of pairs at a time."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column, Mask, Offsets, lines_of, offsets_of, owners_of, select

Link = tuple[int, int]
Indices = NDArray[np.int64]

MAX_INDEX = 9_999_999


class Links(NamedTuple):
    """A batch of pairs' links, as `_ext/alignment/links.pyx` takes them.

    A key is source << 32 | target, and each pair's keys rise.
    """

    offsets: Offsets
    keys: Indices

    @classmethod
    def of(cls, pairs: Sequence[Iterable[Link]]) -> "Links":
        keys = [sorted({source << 32 | target for source, target in links}) for links in pairs]
        flat = np.fromiter(itertools.chain(*keys), np.int64)
        if (flat < 0).any() or max(
            (flat >> 32).max(initial=0), (flat & 0xFFFFFFFF).max(initial=0)
        ) > MAX_INDEX:
            raise ValueError(f"a link's words must be numbered from 0 to {MAX_INDEX:,}")
        return cls(np.cumsum([0, *map(len, keys)]), flat)

    @property
    def sources(self) -> Indices:
        return self.keys >> 32

    @property
    def targets(self) -> Indices:
        return self.keys & 0xFFFFFFFF

    @property
    def owners(self) -> Indices:
        """Each link's pair."""
        return owners_of(self.offsets)

    def by_pair(self) -> list[list[Link]]:
        links = list(zip(self.sources.tolist(), self.targets.tolist(), strict=True))
        return [links[start:stop] for start, stop in itertools.pairwise(self.offsets.tolist())]

    def text(self) -> str:
        """A line of `i-j` for each pair."""
        ends = [Column.of_numbers(self.sources), Column.of_numbers(self.targets)]
        return lines_of(ends, self.offsets, "-").decode()


@dataclass(frozen=True, eq=False)
class LinkBatch:
    """Links as a file has them. The arrays have an item for each."""

    links: Links
    is_sure: Mask
    lines: Indices

    @classmethod
    def of(
        cls, pairs: int, owners: Indices, keys: Indices, is_sure: Mask, lines: Indices
    ) -> "LinkBatch":
        """From links in any order. One that comes twice is sure if either is."""
        kept: Any = slice(None)
        steps = np.diff(owners)
        if not ((steps > 0) | ((steps == 0) & (np.diff(keys) > 0))).all():
            distinct, ranks = np.unique(keys, return_inverse=True)
            places = owners * len(distinct) + ranks
            order = np.argsort(2 * places + ~is_sure)
            kept = order[np.diff(places[order], prepend=-1) > 0]
        offsets = offsets_of(np.bincount(owners[kept], minlength=pairs))
        return cls(Links(offsets, keys[kept]), is_sure[kept], lines[kept])

    @classmethod
    def of_no_links(cls, pairs: int) -> "LinkBatch":
        none = np.zeros(0, np.int64)
        return cls(Links(np.zeros(pairs + 1, np.int64), none), np.zeros(0, bool), none)

    @classmethod
    def concatenated(cls, parts: Sequence["LinkBatch"]) -> "LinkBatch":
        parts = parts or [cls.of_no_links(0)]
        offsets = offsets_of(np.concatenate([part.counts for part in parts]))
        return cls(
            Links(offsets, np.concatenate([part.links.keys for part in parts])),
            np.concatenate([part.is_sure for part in parts]),
            np.concatenate([part.lines for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.links.offsets) - 1

    def __getitem__(self, pairs: slice) -> "LinkBatch":
        own, offsets = select(self.links.offsets, pairs)
        return LinkBatch(Links(offsets, self.links.keys[own]), self.is_sure[own], self.lines[own])

    @property
    def counts(self) -> Indices:
        """How many links each pair has."""
        return np.diff(self.links.offsets)

    def check_within(
        self, source_lengths: Indices, target_lengths: Indices, name: str, hint: str = ""
    ) -> None:
        links = self.links
        is_outside = links.sources >= source_lengths.repeat(self.counts)
        is_outside |= links.targets >= target_lengths.repeat(self.counts)
        if not is_outside.any():
            return
        link = is_outside.argmax()
        pair = links.owners[link]
        cause = (
            f"the link from word {links.sources[link]} to word {links.targets[link]}, counted "
            f"from 0, is outside its pair, which has {source_lengths[pair]} and "
            f"{target_lengths[pair]} words"
        )
        raise InputError.at(name, int(self.lines[link]), cause + hint)
