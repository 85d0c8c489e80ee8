"""Streams of records: those that span lines, those of two files in step, and batches of any."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.lines import Block, Lines


class Records(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, records: slice, /) -> Self: ...


Record = TypeVar("Record")
One = TypeVar("One", bound=Records)
Other = TypeVar("Other", bound=Records)

# Yields the whole records of a block, and returns the rest. It is told if the block is the last.
Parse = Callable[[Block, bool], Generator[Batch, None, Block]]

_MAX_RECORD_BYTES = 500_000_000  # so that twice as many can be counted in an int32


def whole_records(lines: Lines, blocks: Iterable[Block], parse: Parse) -> Iterator[Batch]:
    """For a format in which a record may go on in the next block."""
    rest, fresh = Block(b"", 1), list[bytes]()
    for block in blocks:
        rest = rest if rest.data or fresh else Block(b"", block.first_line)
        fresh.append(block.data)
        # A long record is tried again each time that it has doubled, which keeps the time linear.
        if sum(map(len, fresh)) >= len(rest.data) or lines.would_wait():
            whole, fresh = Block(b"".join([rest.data, *fresh]), rest.first_line), []
            rest = yield from parse(whole, False)
            if len(rest.data) > _MAX_RECORD_BYTES:
                cause = (
                    f"the record that starts here passes the limit of {_MAX_RECORD_BYTES:,} bytes"
                )
                raise InputError.at(lines.name, rest.first_line, cause)
    if rest.data or fresh:
        yield from parse(Block(b"".join([rest.data, *fresh]), rest.first_line), True)


class Feed(Generic[One]):
    """Hands out the records of some batches, any number at a time."""

    def __init__(self, batches: Iterable[One], join: Callable[[list[One]], One]) -> None:
        self._batches, self._join = iter(batches), join
        self._left: One | None = None

    def take(self, count: int) -> One:
        """Fewer only at the end."""
        parts = []
        while count and (batch := self._next()) is not None:
            parts.append(batch[:count])
            self._left = batch[count:] if len(batch) > count else None
            count -= len(parts[-1])
        return parts[0] if len(parts) == 1 else self._join(parts)

    def rest(self) -> Iterator[One]:
        while (batch := self._next()) is not None:
            yield batch

    def _next(self) -> One | None:
        left, self._left = self._left, None
        return next(self._batches, None) if left is None else left


def in_step(
    first: Iterable[One], second: Iterable[Other], names: tuple[str, str]
) -> Iterator[tuple[One, Other]]:
    """Two files' batches, cut to match. If their records differ in number, the error gives both."""
    ones, others, done = filter(len, first), filter(len, second), 0
    one, other = next(ones, None), next(others, None)
    while one and other:
        count = min(len(one), len(other))
        yield one[:count], other[:count]
        one, other = one[count:] or next(ones, None), other[count:] or next(others, None)
        done += count
    left = sum(map(len, ones), len(one or ())), sum(map(len, others), len(other or ()))
    _check_lengths(names, done + left[0], done + left[1])


@dataclass(frozen=True)
class Abreast(Generic[One, Other]):
    """Two batches of equal length as one, so that a third can be put in step with them."""

    first: One
    second: Other

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, records: slice) -> "Abreast[One, Other]":
        return Abreast(self.first[records], self.second[records])


def _check_lengths(names: tuple[str, str], first: int, second: int) -> None:
    if first != second:
        raise InputError(
            f"{names[0]} has {first} lines and {names[1]} has {second}; "
            "each needs one for every pair"
        )


def batched(
    records: Iterable[Record],
    would_wait: Callable[[], bool],
    weight: Callable[[Record], int],
    size: int,
) -> Iterator[list[Record]]:
    """Lists of records that weigh about `size`, cut short when their source runs dry."""
    batch: list[Record] = []
    total = 0
    for record in records:
        batch.append(record)
        total += weight(record)
        if total >= size or would_wait():
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
