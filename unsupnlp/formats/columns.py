"""Many strings at once, as spans of UTF-8 bytes that kernels read, number and write."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering, equal, find_last, pack, unpack
from unsupnlp._ext.formats.writing import join_rows
from unsupnlp.errors import InputError
from unsupnlp.formats.surrogates import surrogate_fault

Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]
Selection = slice | NDArray[Any]
"""A slice with no step, a mask, or indices."""

_COMPACT_BYTES_PER_VALUE = 16  # twice its span, so that dropping unused bytes would save little
_MOST_REMEMBERED = 1 << 19


def offsets_of(lengths: Sequence[int] | NDArray[Any]) -> Offsets:
    """Where each of some lists starts when they lie end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    # With a cast to do, cumsum would keep the GIL.
    np.cumsum(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets


def owners_of(offsets: NDArray[Any]) -> NDArray[np.intp]:
    """The list that each item is in. Unlike numpy's `repeat`, this lets other threads run."""
    items = offsets[-1] - offsets[0]
    return np.bincount(offsets[1:] - offsets[0], minlength=1)[:items].cumsum()


def piece_offsets(offsets: Offsets, longest: int) -> Offsets:
    """Cut each list into as few even pieces as `longest` allows. An empty one has none."""
    lengths = np.diff(offsets)
    counts = -(-lengths // longest)
    numbers = np.arange(counts.sum()) - offsets_of(counts)[:-1].repeat(counts)
    starts = numbers * lengths.repeat(counts) // counts.repeat(counts)
    return np.concatenate([starts + offsets[:-1].repeat(counts), offsets[-1:]])


def select(offsets: Offsets, lists: Selection) -> tuple[Selection, Offsets]:
    """The items of the chosen lists, and those lists' own offsets."""
    if isinstance(lists, slice):
        start, stop, _ = lists.indices(len(offsets) - 1)
        own = offsets[start : max(start, stop) + 1]
        return slice(own[0], own[-1]), own - own[0]
    starts, lengths = offsets[:-1][lists], np.diff(offsets)[lists]
    own = offsets_of(lengths)
    return np.arange(own[-1]) + (starts - own[:-1]).take(owners_of(own)), own


def cut_by_weight(weights: NDArray[Any], size: int) -> Iterator[slice]:
    """Runs of items, each of which ends with the item that brings its weight up to `size`."""
    totals, start = offsets_of(weights), 0
    while start < len(weights):
        stop = min(int(np.searchsorted(totals, totals[start] + size)), len(weights))
        yield slice(start, stop)
        start = stop


@dataclass(frozen=True, eq=False)
class Column:
    """Value i is `data[spans[i, 0]:spans[i, 1]]`. Columns of one text share its bytes."""

    data: bytes
    spans: NDArray[np.int32]

    @classmethod
    def of(cls, values: Iterable[str]) -> "Column":
        try:
            return cls(*pack(list(values)))
        except UnicodeEncodeError as error:
            raise InputError(surrogate_fault(error.object)) from error

    @classmethod
    def repeated(cls, value: str, count: int) -> "Column":
        data = value.encode()
        spans = np.broadcast_to(np.array([0, len(data)], np.int32), (count, 2))
        return cls(data + bytes(8), spans)  # so that kernels may read eight bytes at once

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any]) -> "Column":
        """For small numbers that are not negative, such as heads."""
        is_used = np.bincount(numbers) > 0
        names = cls.of(map(str, np.flatnonzero(is_used).tolist()))
        return names[is_used.cumsum() - 1][numbers]

    @classmethod
    def joined(cls, columns: Sequence["Column"], separator: str) -> "Column":
        """Each value is those of the `columns` in its row, with `separator` between them."""
        return _join(columns, np.arange(len(columns[0]) + 1), separator)

    @classmethod
    def concatenated(cls, columns: Sequence["Column"]) -> "Column":
        if len(columns) == 1:
            return columns[0]
        parts = [each if each._is_compact else each.compacted() for each in columns]
        parts = parts or [cls.of([])]
        shifts = offsets_of([len(part.data) for part in parts]).tolist()
        spans = [part.spans + shift for part, shift in zip(parts, shifts, strict=False)]
        return cls(b"".join(part.data for part in parts), np.concatenate(spans))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, chosen: Selection) -> "Column":
        if isinstance(chosen, slice):
            return Column(self.data, self.spans[chosen])
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Column(self.data, self.spans.take(indices, axis=0))

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.compacted()
        return Column, (own.data, own.spans)

    @property
    def _is_compact(self) -> bool:
        return len(self.data) <= _COMPACT_BYTES_PER_VALUE * len(self)

    def compacted(self) -> "Column":
        """The same values, with none of the bytes around them."""
        starts, ends = self.spans.T
        spans_all = len(self) and starts[0] == 0 and ends[-1] == len(self.data)
        if spans_all and (starts[1:] == ends[:-1]).all():
            return self
        return Column.joined([self], "")

    def at(self, index: int) -> str:
        start, end = self.spans[index]
        return self.data[start:end].decode()

    def strings(self, chosen: slice = slice(None)) -> list[str]:
        return unpack(self.data, self.spans[chosen])

    def numbered(self) -> tuple["Column", NDArray[np.int32]]:
        """The distinct values as they first come, and each value's place among those."""
        numbering = Numbering()
        numbers = numbering.number(self)
        return Column(*numbering.packed()), numbers

    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """As `numbered`, with the values as strings."""
        values, numbers = self.numbered()
        return values.strings(), numbers

    def mapped(self, function: Callable[[str], str]) -> "Column":
        """`function` of each value. It is called once for each distinct one."""
        values, numbers = self.distinct()
        return Column.of(map(function, values))[numbers]

    def equals(self, other: "Column | str") -> Mask:
        other = Column.repeated(other, len(self)) if isinstance(other, str) else other
        return equal(self.data, self.spans, other.data, other.spans)

    def find_last(self, character: str) -> NDArray[np.int32]:
        """For each value, the last place in `data` where it has this ASCII character, or -1."""
        return find_last(self.data, self.spans, ord(character))

    def contains(self, character: str) -> Mask:
        return self.find_last(character) >= 0

    def changed(self, chosen: Mask, function: Callable[[str], str]) -> "Column":
        """With `function` of each of the chosen values in its place."""
        if not chosen.any():
            return self
        new, spans = self[chosen].mapped(function), self.spans.copy()
        spans[chosen] = new.spans + len(self.data)
        return Column(self.data + new.data, spans)

    def where(self, chosen: Mask, other: "Column") -> "Column":
        """With the values of `other` in the chosen places."""
        if not chosen.any():
            return self
        return Column.concatenated([self, other])[np.arange(len(self)) + len(self) * chosen]

    def replaced(self, old: str, new: str) -> "Column":
        """With `new` in place of the ASCII character `old`."""
        return self.changed(self.contains(old), lambda value: value.replace(old, new))


class Remembered:
    """As `Column.mapped`, for many columns. It keeps what the function gave for earlier ones."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function, self._numbering, self._results = function, Numbering(), _NO_VALUES

    def mapped(self, column: Column) -> Column:
        if len(self._results) > _MOST_REMEMBERED:
            self._numbering, self._results = Numbering(), _NO_VALUES
        numbers = self._numbering.number(column)
        new, _ = column[numbers >= len(self._results)].distinct()
        if new:
            results = Column.of(map(self._function, new))
            self._results = Column.concatenated([self._results, results])
        return self._results[numbers]


@dataclass(frozen=True, eq=False)
class Lists:
    """Lists of strings, such as sentences' words. List i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Column
    offsets: Offsets

    @classmethod
    def of(cls, lists: Iterable[Iterable[str]]) -> "Lists":
        values: list[str] = []
        offsets = [0]
        for own in lists:
            if isinstance(own, str):
                raise TypeError("a sentence is a list of words, not a string")
            values.extend(own)
            offsets.append(len(values))
        return cls(Column.of(values), np.array(offsets, np.int64))

    @classmethod
    def of_columns(cls, columns: Sequence[Column]) -> "Lists":
        return cls(Column.concatenated(columns), offsets_of(list(map(len, columns))))

    @classmethod
    def concatenated(cls, parts: Sequence["Lists"]) -> "Lists":
        offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
        return cls(Column.concatenated([part.values for part in parts]), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, chosen: Selection) -> "Lists":
        items, offsets = select(self.offsets, chosen)
        return Lists(self.values[items], offsets)

    def __iter__(self) -> Iterator[list[str]]:
        return iter(self.split(self.values.strings()))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def owners(self) -> NDArray[np.intp]:
        """The list that each value is in."""
        return owners_of(self.offsets)

    @property
    def places(self) -> NDArray[np.int64]:
        """Each value's place in its list, from 0."""
        return np.arange(len(self.values)) - self.offsets.take(self.owners)

    def split(self, items: list[Any]) -> list[list[Any]]:
        """An item for each value, in lists like these."""
        return [items[start:stop] for start, stop in itertools.pairwise(self.offsets.tolist())]

    def counts(self, chosen: Mask) -> NDArray[np.int64]:
        """How many of the chosen values each list has."""
        return np.diff(offsets_of(chosen)[self.offsets])

    def filtered(self, kept: Mask) -> "Lists":
        """Every list, with only the values that are kept."""
        return Lists(self.values[kept], offsets_of(kept)[self.offsets])

    def in_pieces(self, longest: int) -> "Lists":
        """Each list in as few even pieces as `longest` allows. Empty ones are dropped."""
        return Lists(self.values, piece_offsets(self.offsets, longest))

    def joined(self) -> Column:
        """Each list as one value, with spaces between its own."""
        return _join([self.values], self.offsets, "")


@dataclass(frozen=True, eq=False)
class Anchored:
    """For each sentence, strings that have a place among its words: comments, or brackets."""

    texts: Lists
    places: NDArray[np.int32]
    """A row for each string: the number of words before it, and for a bracket, before its end."""

    @classmethod
    def none(cls, sentences: int, width: int) -> "Anchored":
        texts = Lists(_NO_VALUES, np.zeros(sentences + 1, np.int64))
        return cls(texts, np.zeros((0, width), np.int32))

    @classmethod
    def of(cls, lists: Sequence[Sequence[tuple[Any, ...]]], width: int) -> "Anchored":
        """From a list for each sentence, of tuples that have a string and then its places."""
        texts = Lists.of([item[0] for item in own] for own in lists)
        places = np.array([item[1:] for own in lists for item in own], np.int32)
        return cls(texts, places.reshape(len(texts.values), width))

    def __getitem__(self, sentences: Selection) -> "Anchored":
        items, offsets = select(self.texts.offsets, sentences)
        return Anchored(Lists(self.texts.values[items], offsets), self.places[items])

    def of_sentence(self, index: int) -> list[tuple[Any, ...]]:
        own = slice(*self.texts.offsets[index : index + 2].tolist())
        return list(zip(self.texts.values.strings(own), *self.places[own].T.tolist(), strict=True))

    def with_texts(self, values: Column) -> "Anchored":
        return Anchored(Lists(values, self.texts.offsets), self.places)


_NO_VALUES = Column.of([])


def lines_of(columns: Sequence[Column], offsets: Offsets, separator: str) -> bytes:
    """A line for each list of rows, with spaces between rows and `separator` between columns."""
    others = Anchored.none(len(offsets) - 1, 1)
    return join_rows(list(columns), offsets, separator.encode(), b" ", b"\n", others)[0]


def _join(columns: Sequence[Column], offsets: Offsets, separator: str) -> Column:
    others = Anchored.none(len(offsets) - 1, 1)
    data, ends = join_rows(list(columns), offsets, separator.encode(), b" ", b"", others)
    spans = np.zeros((len(ends), 2), np.int32)
    spans[1:, 0], spans[:, 1] = ends[:-1], ends
    return Column(data, spans)
