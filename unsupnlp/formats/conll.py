"""The CoNLL family: CoNLL-U and CoNLL-U Plus, CoNLL-X, CoNLL-2009, and CoNLL-2000/2003."""

import itertools
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from unsupnlp._ext.formats.conll import Outcome, Rows
from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.records import whole_records
from unsupnlp.formats.text import split_tokens, unquoted

_SHARED_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL")
COLUMNS = {
    "conllu": (*_SHARED_COLUMNS, "DEPS", "MISC"),
    "conllx": (*_SHARED_COLUMNS, "PHEAD", "PDEPREL"),
    "conll2009": (
        *("ID", "FORM", "LEMMA", "PLEMMA", "XPOS", "PPOS", "FEATS", "PFEAT"),
        *("HEAD", "PHEAD", "DEPREL", "PDEPREL", "FILLPRED", "PREDS"),
    ),
    "conll": ("FORM", "XPOS", "CHUNK", "NER"),
}
RAGGED_COLUMN = "PREDS"
"""PRED and the APREDs of CoNLL-2009, with tabs between: a sentence has one for each predicate."""
SHORT_WIDTHS = {"conllx": (8,), "conll2009": (12, 13)}
"""Files may leave out the last columns of these formats."""
DOCUMENT_START = "-DOCSTART-"
COLUMNS_COMMENT = pattern(r"#\s*global\.columns\s*=(.*)")
MAX_SENTENCE_ROWS = 200_000

_FIRST_BLANK_LINE_HAS_TABS = pattern(rb"(?:\t*+[^\t\n].*\n)++\t+\n")


@dataclass(frozen=True)
class Layout:
    """The columns of a file's rows. All but CoNLL-U have none until their first row."""

    format: str
    names: Sequence[str]
    separator: str

    @property
    def is_numbered(self) -> bool:
        """All but CoNLL-2000 and 2003 are. They have comments, ranges and empty nodes."""
        return self.format != "conll"

    @property
    def is_ragged(self) -> bool:
        return self.format == "conll2009" and RAGGED_COLUMN in self.names

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def id_column(self) -> int:
        return self.names.index("ID") if "ID" in self.names else -1

    def fields(self, line: str) -> list[str]:
        return line.split("\t") if self.separator == "\t" else split_tokens(line)


def read_conll(lines: Lines, format: str) -> Iterator[Batch]:
    """Only the rows of words go into columns."""
    return whole_records(lines, _without_quoting(lines.blocks()), _Parser(lines.name, format).parse)


def _without_quoting(blocks: Iterator[Block]) -> Iterator[Block]:
    """CoNLL quotes no cell, but a spreadsheet does, and writes a blank line as a row of tabs."""
    for first in itertools.islice(blocks, 1):
        is_from_spreadsheet = _FIRST_BLANK_LINE_HAS_TABS.match(first.data)
        for block in itertools.chain([first], blocks):
            yield _unquoted_cells(block) if is_from_spreadsheet else block


def _unquoted_cells(block: Block) -> Block:
    rows = ("\t".join(map(unquoted, line.split("\t"))) + "\n" for line in block.lines())
    return Block("".join(rows).encode(), block.first_line)


class _Parser:
    def __init__(self, name: str, format: str) -> None:
        self._name = name
        self._layout = Layout(format, COLUMNS[format] if format == "conllu" else (), "\t")

    def parse(self, block: Block, is_last: bool) -> Generator[Batch, None, Block]:
        start, line, known_until = 0, block.first_line, 0
        while True:
            rows = Rows(block.data, self._layout, known_until)
            rows.read(start, line, MAX_SENTENCE_ROWS, is_last)
            if batch := self._batch(block.data, rows):
                yield batch
            start, line = rows.stop, rows.stop_line
            if rows.outcome == Outcome.READ:
                return Block(block.data[start:], line)
            text = block.data[rows.start : rows.end].decode()
            if rows.outcome != Outcome.NEW_LAYOUT:
                raise self._error(rows, text)
            self._layout, known_until = self._declared(text, rows.line), rows.end

    def _batch(self, data: bytes, rows: Rows) -> Batch:
        cells, others, (offsets, other_offsets), lines = rows.results()
        layout = self._layout
        columns = {name: Column(data, cells[:, place]) for place, name in enumerate(layout.names)}
        texts = Column(data, others[:, :2])
        if not layout.is_numbered:
            texts = texts.mapped(lambda line: re.sub(" +", " ", line))
        return Batch(
            layout.format,
            columns or {"FORM": Column.of([])},
            offsets,
            lines,
            Anchored(Lists(texts, other_offsets), others[:, 2:]),
            Anchored.none(len(lines), 2),
            np.zeros(len(lines), np.int64),
            layout.separator,
        )

    def _declared(self, text: str, line: int) -> Layout:
        """The layout from a `global.columns` comment on, or from a file's first row."""
        layout = self._layout
        if not layout.is_numbered:
            layout = Layout(layout.format, (), "\t" if "\t" in text else " ")
            known, width = COLUMNS["conll"], len(layout.fields(text))
            names = [known[n] if n < len(known) else str(n + 1) for n in range(width)]
        elif declared := COLUMNS_COMMENT.match(text):
            names = declared[1].split()
        elif not layout.width and not text.startswith("#"):
            names, width = list(COLUMNS[layout.format]), len(layout.fields(text))
            names = names[:width] if width in SHORT_WIDTHS[layout.format] else names
        else:
            return layout
        if "FORM" not in names or len(set(names)) < len(names):
            cause = "global.columns must name FORM, and no column twice"
            raise InputError.at(self._name, line, cause)
        return Layout(layout.format, names, layout.separator)

    def _error(self, rows: Rows, text: str) -> InputError:
        layout, row = self._layout, self._layout.fields(text)
        if rows.outcome == Outcome.TOO_LONG:
            cause = f"the sentence passes the limit of {MAX_SENTENCE_ROWS:,} rows; {_NEEDS_BLANK}"
            return InputError.at(self._name, rows.stop_line, cause)
        if rows.outcome == Outcome.BAD_ID:
            found = row[layout.id_column]
            cause = f"the ID is {found[:80]!r} where {rows.expected_id} is expected"
            cause += f"; {_NEEDS_BLANK}" if found == "1" else ""
            return InputError.at(self._name, rows.line, cause)
        cause = _row_fault(row, layout.width)
        if not layout.is_numbered or layout.width in SHORT_WIDTHS.get(layout.format, ()):
            cause += f" (the first row has {layout.width})"
        elif rows.line == 1 or len(row) == 1:
            hint = f"CoNLL-U and CoNLL-X separate them by tabs; {option('from')} names the format"
            cause += f" ({hint})"
        return InputError.at(self._name, rows.line, cause)


_NEEDS_BLANK = "a blank line must end each sentence"


def _row_fault(row: list[str], width: int) -> str:
    if len(row) >= width and "" in row[:width]:
        return f"column {row.index('') + 1} is empty; CoNLL writes _ for no value"
    columns = "1 column" if len(row) == 1 else f"{len(row)} columns"
    return f"this row has {columns}, and {width} are expected"
