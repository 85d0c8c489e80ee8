"""Pairs as the user gave them, for output that needs more than their tokens."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from unsupnlp.formats.pair_blocks import PairBlock

Span = tuple[int, int]
"""A start and an end, in code points."""


class Cells(NamedTuple):
    """What a line, a table's row or a TMX unit holds."""

    texts: list[str]
    """Those that were chosen, with all their white space."""
    fields: Mapping[str, Any]
    """All of its fields, by name."""
    line: int


class Original(NamedTuple):
    source: str
    target: str
    fields: Mapping[str, Any]
    line: int


class Originals:
    """A reader adds to these as it goes, and whoever gets its batches takes as many."""

    def __init__(self) -> None:
        self.by_source: tuple[deque[Cells], deque[Cells]] = deque(), deque()

    def add(self, pairs: Iterable[Original]) -> None:
        self.by_source[0].extend(Cells([x.source, x.target], x.fields, x.line) for x in pairs)

    def take(self, count: int) -> list[Original]:
        return [self._next() for _ in range(count)]

    def _next(self) -> Original:
        first, second = self.by_source
        texts, fields, line = first.popleft()
        if len(texts) == 2:
            return Original(texts[0], texts[1], fields, line)
        other = second.popleft()
        return Original(texts[0], other.texts[0], merged(fields, other.fields, "target_"), line)


class PairSource(Protocol):
    """What reads pairs, as `BitextReader` does."""

    name: str

    def would_wait(self) -> bool: ...

    def blocks(self, originals: Originals | None, /) -> Iterator[PairBlock]: ...


def spans_in(text: str, words: Iterable[str]) -> list[Span]:
    """Where a text has its words. Only white space and invisible characters lie between them."""
    spans, end = [], 0
    for word in words:
        start = text.index(word, end)
        spans.append((start, end := start + len(word)))
    return spans


def merged(fields: Mapping[str, Any], others: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Both, with a prefix on any of the `others` whose name is taken by a different value."""
    both = dict(fields)
    for name, value in others.items():
        key = name
        while (key in both and not _is_same(both[key], value)) or (key != name and key in others):
            key = prefix + key
        both[key] = value
    return both


def _is_same(one: Any, other: Any) -> bool:
    """NaN, which pandas has for a missing value, is the same as itself."""
    return bool(one is other or one == other)
