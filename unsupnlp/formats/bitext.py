"""Sentence pairs: `a ||| b`, two columns with a tab between, two files, or pairs in memory."""

import itertools
import json
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.folders import files_in
from unsupnlp.formats.input_file import DECIDING_LINES
from unsupnlp.formats.json_records import with_records_as_json
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.originals import Cells, Originals
from unsupnlp.formats.pair_blocks import (
    SEPARATOR,
    PairBlock,
    PairLines,
    Pairs,
    TwoSides,
    cut_by_cells,
    line_column,
    parted,
)
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.reading import Field, Reading
from unsupnlp.formats.records import in_step
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Items, in_batches, is_path, path_of
from unsupnlp.formats.table_signs import needs_field, table_format
from unsupnlp.formats.tables import Table
from unsupnlp.formats.text import split_tokens, tokens_of
from unsupnlp.formats.tmx import Memory, is_tmx

Pair = tuple[list[str], list[str]]
Side = str | Sequence[str] | Sentence
BitextData = Data | Iterable[tuple[Side, Side]] | Iterable[Mapping[str, Any]]

_Kept = deque[Cells] | None

_SEPARATOR_TOKEN = pattern(r"(?:^|[ \t])\|\|\|(?:[ \t]|$)")
_SIDE_KEYS = "source", "target"
_WORD_BYTE = pattern(rb"[^ \t\n]")


class BitextReader:
    """The pairs of one source, or of one for each side. Each line, row or item is a pair or a side.

    A source may be a folder, whose files are read in order. `field` names a table's two columns, or
    one that has `a ||| b`, or the one that each of two tables has, or two languages of TMX.
    """

    def __init__(
        self,
        *sources: BitextData,
        field: Field | Sequence[Field] | None = None,
        encoding: str = "utf-8",
        replay: bool = False,
    ) -> None:
        fields = Reading(field=field, encoding=encoding).fields
        if len(fields) > 2:
            raise OptionError(f"{option('field')} is given once for each side, and no more")
        self.path = path_of(sources[0])
        by_source = [fields] if len(sources) == 1 else [fields[:1], fields[-1:]]
        self._sources = [
            _opened(source, name, own, encoding, replay, len(sources) == 1)
            for source, name, own in zip(sources, ("<data>", "<target>"), by_source, strict=False)
        ]
        self.name = " and ".join(source.name for source in self._sources)

    def would_wait(self) -> bool:
        return any(source.would_wait() for source in self._sources if isinstance(source, _Text))

    def is_split(self, side: int) -> bool:
        """Whether the source (0) or the target (1) came as lists of words, and not as text."""
        source = self._sources[-side]
        if isinstance(source, _Text) or source.first is None:
            return False
        return len(self._sources) == 2 or not isinstance(list(source.first)[side], str)

    def place_of(self, pair: int) -> str:
        """For a message: where the source side of the pair with this number from 1 is."""
        return self._place(pair, self._sources[0].name)

    def error_at(self, pair: int, cause: str) -> InputError:
        """An error on either side of the pair with this number from 1."""
        return InputError(f"{self._place(pair, self.name)}: {cause}")

    def _place(self, pair: int, name: str) -> str:
        source = self._sources[0]
        is_a_line = isinstance(source, _Text) and not (source.fields or os.path.isdir(source.name))
        return f"{name}:{pair}" if is_a_line and not self.has_records else f"pair {pair} of {name}"

    @property
    def has_records(self) -> bool:
        """Once there has been a batch: whether it is of JSON Lines or TMX."""
        return any(source.has_records for source in self._sources if isinstance(source, _Text))

    def __iter__(self) -> Iterator[Pair]:
        return (pair for sides in self.batches() for pair in zip(*sides, strict=True))

    def batches(
        self, cells: int | None = None, originals: Originals | None = None
    ) -> Iterator[Pairs]:
        """One pass. A batch has at most about so many possible links, or what a pipe has sent.

        Its pairs have by then been added to the `originals`.
        """
        for block in self.blocks(originals):
            source, target = block.pairs()
            for part in cut_by_cells((source, target), cells):
                yield source[part], target[part]

    def blocks(self, originals: Originals | None = None) -> Iterator[PairBlock]:
        """As `batches`, with all that any thread or machine can do left undone."""
        one, other = (None, None) if originals is None else originals.by_source
        if len(self._sources) == 2:
            source, target = self._sources
            names = source.name, target.name
            sides = in_step(_sides(source, one), _sides(target, other), names)
            return itertools.starmap(TwoSides, sides)
        (both,) = self._sources
        if isinstance(both, _Text):
            return _split_files(both, one)
        return _split_items(both, one, other)


def sides_of(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Pairs:
    return Lists.of(source for source, _ in pairs), Lists.of(target for _, target in pairs)


class _Text:
    """The lines of a file or of a folder's files, or the chosen fields of their rows."""

    def __init__(self, lines: Lines, fields: list[Field], encoding: str) -> None:
        self._lines, self.fields, self._encoding = lines, fields, encoding
        self.name, self.has_records = self._lines.name, False

    def would_wait(self) -> bool:
        return self._lines.would_wait()

    def files(self) -> Iterator[Lines]:
        if os.path.isdir(self._lines.path):
            return (Lines(path, self._encoding) for path in files_in(self.name))
        return iter([self._lines])

    def blocks(self, file: Lines, kept: _Kept) -> Iterator[Block]:
        if self.fields:
            table = Table(file, None, self.fields)
            self.has_records |= table.format == "jsonl"
            return table.blocks(kept=kept)
        return file.blocks() if kept is None else _keeping_lines(file.blocks(), kept)

    def memory(self, file: Lines) -> Memory:
        self.has_records = True
        return Memory(file, self.fields, self._encoding)


def _keeping_lines(blocks: Iterable[Block], kept: deque[Cells]) -> Iterator[Block]:
    for block in blocks:
        lines = enumerate(block.lines(), block.first_line)
        kept.extend(Cells([line], {}, number) for number, line in lines)
        yield block


def _opened(
    source: Any, name: str, fields: list[Field], encoding: str, replay: bool, is_alone: bool
) -> _Text | Items:
    if isinstance(source, Lines):
        return _Text(source, fields, encoding)
    if not is_path(source):
        items = Items(source, name, replay)
        if isinstance(items.first, Mapping) and items.first.keys() >= set(_SIDE_KEYS) and is_alone:
            fields = fields or list(_SIDE_KEYS)
        source = items = with_records_as_json(items, fields, replay)
        if not isinstance(items.first, str):
            return items
    return _Text(Lines(source, encoding, replay=replay, one_line_each=True), fields, encoding)


def _words_of(side: Side) -> Sequence[str]:
    if isinstance(side, str):
        return split_tokens(side.replace("\r", " ").replace("\n", " "))
    if not isinstance(side, Sentence | Iterable):
        raise TypeError(f"a side of a pair is a text, a list of words or a Sentence, not {side!r}")
    return side.words if isinstance(side, Sentence) else side


def _sides(source: _Text | Items, kept: _Kept) -> Iterator[Lists | Column]:
    if isinstance(source, _Text):
        blocks = (block for file in source.files() for block in source.blocks(file, kept))
        return map(line_column, blocks)
    return in_batches(_sides_in_memory(source, kept))


def _sides_in_memory(sides: Iterable[Side], kept: _Kept) -> Iterator[Sequence[str]]:
    """The text of a list of words has a space between each two."""
    for number, side in enumerate(sides, 1):
        words = _words_of(side)
        if kept is not None:
            words = list(words)
            kept.append(Cells([side if isinstance(side, str) else " ".join(words)], {}, number))
        yield words


def _split_items(items: Items, kept_sources: _Kept, kept_targets: _Kept) -> Iterator[PairBlock]:
    def checked(number: int, pair: Any) -> Any:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            cause = f"item {number} is {pair!r:.80}, and not a pair of a source and a target"
            raise TypeError(f"{items.name}: {cause}")
        return pair

    one, other = itertools.tee(map(checked, itertools.count(1), items))
    sources = in_batches(_sides_in_memory((source for source, _ in one), kept_sources))
    targets = in_batches(_sides_in_memory((target for _, target in other), kept_targets))
    return itertools.starmap(TwoSides, in_step(sources, targets, (items.name, items.name)))


def _split_files(text: _Text, kept: _Kept) -> Iterator[PairBlock]:
    for file in text.files():
        if is_tmx(file):
            yield from _split_lines(text.memory(file).blocks(kept), file.name, True)
            continue
        text.fields = text.fields or usual_fields(file)
        if len(text.fields) == 2:
            yield from _split_lines(text.blocks(file, kept), file.name, True)
        else:
            if not text.fields:
                _refuse_a_table(file)
            lines = deque[Cells]()
            blocks = text.blocks(file, None if kept is None else lines)
            for pairs in _split_lines(blocks, file.name, None, lines):
                if kept is not None:
                    kept.extend(lines)
                    lines.clear()
                yield pairs


def usual_fields(file: Lines) -> list[Field]:
    """The keys that need no `field`, if the first line is a record of JSON that has them."""
    head = file.peek(DECIDING_LINES if file.is_file else 1)
    line = next(filter(None, map(str.strip, head)), "")
    try:
        has_both = line.startswith("{") and json.loads(line).keys() >= set(_SIDE_KEYS)
    except (ValueError, RecursionError):
        return []
    return list(_SIDE_KEYS) if has_both else []


def _refuse_a_table(file: Lines) -> None:
    """Two columns are a pair. Any other table would give ids or keys as words."""
    head = [line for line in file.peek(DECIDING_LINES if file.is_file else 1) if line.strip()]
    rows = [line.strip(" ").split("\t") for line in head]
    format = table_format(file.path, head)
    if format in ("csv", "jsonl") and SEPARATOR not in split_tokens(head[0]):
        raise needs_field(file.name, format, 2)
    if format != "tsv":
        return
    if any(f" {SEPARATOR} " in cell for cell in rows[0]) and all(map(str.strip, rows[0])):
        cause = f"a tab parts this line as well as `{SEPARATOR}`, so one column is no words"
        raise InputError(f"{file.name}: {cause}; {option('field')} names the one that has the pair")
    has_ids = len(rows) > 1 and all(row[0].isdecimal() and not row[-1].isdecimal() for row in rows)
    if has_ids or (len(rows[0]) > 2 and SEPARATOR not in split_tokens(head[0])):
        raise needs_field(file.name, format, 2)


def _split_lines(
    blocks: Iterable[Block], name: str, by_tab: bool | None, lines: Iterable[Cells] = ()
) -> Iterator[PairBlock]:
    """If `by_tab` is None, the first line that has a word decides between a tab and `|||`.

    `lines` are those of the latest block, whose texts are parted in the same way.
    """
    for block in blocks:
        if by_tab is None and (word := _WORD_BYTE.search(block.data)):
            first = block.lines(block.data.count(b"\n", 0, word.start()) + 1)[-1]
            by_tab = "\t" in first and SEPARATOR not in split_tokens(first)
        for line in lines:
            line.texts[:] = _texts_of(line.texts[0], bool(by_tab))
        column = line_column(block)
        numbers = block.row_lines or range(block.first_line, block.first_line + len(column))
        yield PairLines(column, bool(by_tab), name, numbers)


def _texts_of(line: str, by_tab: bool) -> list[str]:
    """The blank on each side of `|||` is part of it."""
    texts = line.split("\t") if by_tab else _SEPARATOR_TOKEN.split(line)
    return texts if len(texts) == 2 else ["", ""]


def split_pair(line: str) -> Pair:
    """The sides of `source ||| target`. A ValueError says why if it is no pair."""
    block = Block(line.replace("\n", " ").encode() + b"\n", 1)
    (source,), (target,) = parted(tokens_of(block), by_tab=False)
    return source, target
