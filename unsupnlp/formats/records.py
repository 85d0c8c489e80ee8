"""Streams of records: those that span lines, those of two files in step, and batches of any."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TypeVar

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.lines import Block, Lines

Record = TypeVar("Record")
Other = TypeVar("Other")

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


def in_step(
    first: Iterable[Record], second: Iterable[Other], names: tuple[str, str]
) -> Iterator[tuple[Record, Other]]:
    """The records of two files side by side. If they differ in number, the error gives both."""
    lengths = [0, 0]
    for one, other in itertools.zip_longest(first, second):
        lengths[0] += one is not None
        lengths[1] += other is not None
        if lengths[0] == lengths[1]:
            yield one, other
    _check_lengths(names, *lengths)


def lists_in_step(
    first: Iterator[Lists], second: Iterator[Lists], names: tuple[str, str]
) -> Iterator[tuple[Lists, Lists]]:
    """As `in_step`, for lines that come in batches of any size."""
    one = other = Lists.of([])
    done = 0
    while True:
        one, other = one or next(first, one), other or next(second, other)
        if not (count := min(len(one), len(other))):
            break
        yield one[:count], other[:count]
        one, other, done = one[count:], other[count:], done + count
    left = sum(map(len, first), len(one)), sum(map(len, second), len(other))
    _check_lengths(names, done + left[0], done + left[1])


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
