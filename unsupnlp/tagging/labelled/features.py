"""Tokens with hashed attributes, and the templates that join those into features."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.tagging.features import conjoin
from unsupnlp.formats.columns import Offsets

Keys = NDArray[np.uint32]
Links = Mapping[str, NDArray[np.integer]]
"""By the name of a relation between tokens, such as "head": each token's other token, or -1."""

_ENCODER_SCALE = np.float32(12)  # tuned on the corpora of docs/labelled.md


@dataclass(frozen=True)
class Tokens:
    """Sentences as a learner sees them."""

    names: Sequence[str]
    attributes: Keys
    """By token, a number for each of `names`."""
    offsets: Offsets
    words: NDArray[np.int32]
    """Each token's row of `vectors`."""
    vectors: NDArray[np.float32]
    encoded: NDArray[np.float32] | None = None
    """By token, what an encoder says of it."""

    def __len__(self) -> int:
        return len(self.attributes)

    def __getitem__(self, name: str) -> Keys:
        return self.attributes[:, self.names.index(name)]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def starts(self) -> NDArray[np.int64]:
        """For each token, the first of its sentence."""
        return self.offsets[:-1].repeat(self.lengths)

    @cached_property
    def dense(self) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """All the features that are numbers, and each token's row of them."""
        if self.encoded is None:
            return self.vectors, self.words
        table = np.hstack([self.vectors[self.words], _ENCODER_SCALE * self.encoded])
        return table, np.arange(len(self), dtype=np.int32)

    def with_attributes(self, **columns: NDArray[Any]) -> "Tokens":
        more = np.stack(list(columns.values()), axis=1).astype(np.uint32)
        attributes = np.hstack([self.attributes, more])
        return replace(self, names=[*self.names, *columns], attributes=attributes)

    def neighbours(self, distance: int) -> NDArray[np.int64]:
        """The token so far to the right of each one, or -1 if that is outside the sentence."""
        others = np.arange(len(self)) + distance
        if distance < 0:
            return np.where(others >= self.starts, others, -1)
        return np.where(others < self.offsets[1:].repeat(self.lengths), others, -1)


class Templates:
    """Each is some attributes, as in "tag word@-1 tag@head". After @ is a distance or a link.

    Saved models hold their keys, which follow from their text, their order and the `name`.
    """

    def __init__(self, name: str, templates: Iterable[str]) -> None:
        split = [[part.partition("@") for part in each.split()] for each in templates]
        self._parts = [(link or "0", name) for each in split for name, _, link in each]
        self._links = sorted({link for link, _ in self._parts})
        self._ends = np.cumsum(list(map(len, split)), dtype=np.int32)
        self._seed = zlib.crc32(name.encode())

    def keys(self, tokens: Tokens, links: Links | None = None) -> Keys:
        """By token and template."""
        others = np.empty((len(self._links), len(tokens)), np.int32)
        for row, link in zip(others, self._links, strict=True):
            row[:] = links[link] if links and link in links else tokens.neighbours(int(link))
        parts = [(self._links.index(link), tokens.names.index(name)) for link, name in self._parts]
        return conjoin(tokens.attributes, others, np.array(parts, np.int32), self._ends, self._seed)
