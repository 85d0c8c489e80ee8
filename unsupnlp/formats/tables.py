"""Reads the chosen fields of TSV, CSV and JSON Lines."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from unsupnlp.errors import InputError
from unsupnlp.formats.json_records import read_record
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.originals import Cells
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.reading import Field
from unsupnlp.formats.records import batched
from unsupnlp.formats.table_signs import USUAL_HEADERS, delimiter_of, table_format, table_named

Row = tuple[int, list[str]]
"""A row's first line, and its cells."""
_Chosen = tuple[int, list[str], Any]
"""A row's first line, its chosen cells, and all of it."""

_DECIDING_LINES = 100
_TITLE_ROWS = 5  # that a spreadsheet may have above its header
_BLOCK_CHARACTERS = 1 << 20
_ID_HEADER = pattern(r"(?i)(?:\w+_)?id")
_NUMBER = pattern(r"[-+]?[0-9][0-9.,]*")
_NO_DELIMITER = "\x1f"  # the unit separator, which no text has
_BREAK = pattern("[\t\r\n]")


def line_of(cells: Iterable[str]) -> str:
    """With tabs between the cells, and a space in place of each tab or line break inside them."""
    return "\t".join(_BREAK.sub(" ", cell) for cell in cells) + "\n"


class Table:
    """Some fields of each row, as a line with tabs between them. Its number is the row's."""

    def __init__(
        self,
        lines: Lines,
        format: str | None,
        fields: Sequence[Field],
        id_field: Field | None = None,
    ) -> None:
        self._lines, self.name = lines, lines.name
        self._fields = [*fields, *([] if id_field is None else [id_field])]
        self._count = len(fields)
        self._names: list[str] = []  # of the columns, if there is a header
        head = lines.peek(_DECIDING_LINES if lines.is_file else 1)
        has_tab = any("\t" in line for line in head)
        has_tab = has_tab or table_named(lines.path) == "tsv"
        self.format = format or table_format(lines.path, head) or ("tsv" if has_tab else "csv")
        self._head = [line.replace("\r", " ") for line in head]

    def blocks(
        self, ids: deque[str] | None = None, kept: deque[Cells] | None = None
    ) -> Iterator[Block]:
        """One pass. Each row adds the value of its `id_field` to `ids`, and itself to `kept`."""

        row_lines: list[int] = []  # of the block that is being made

        def line(row: _Chosen) -> str:
            number, cells, whole = row
            row_lines.append(number)
            if ids is not None:
                ids.append(cells[-1])
            if kept is not None:
                kept.append(Cells(cells[: self._count], self._by_name(whole), number))
            return line_of(cells[: self._count])

        rows = self._json_rows() if self.format == "jsonl" else self._chosen(self._csv_rows())
        first = 1
        for texts in batched(map(line, rows), self._lines.would_wait, len, _BLOCK_CHARACTERS):
            yield Block("".join(texts).encode(), first, row_lines=tuple(row_lines))
            row_lines.clear()
            first += len(texts)

    def _by_name(self, row: Any) -> Mapping[str, Any]:
        """A column with no name of its own has its number from 1."""
        if not isinstance(row, list):
            return row if isinstance(row, Mapping) else {}
        fields: dict[str, Any] = {}
        names = itertools.chain(self._names, itertools.repeat(""))
        for number, (value, name) in enumerate(zip(row, names, strict=False), 1):
            fields[name if name and name not in fields else str(number)] = value
        return fields

    def _json_rows(self) -> Iterator[_Chosen]:
        for number, line in enumerate(self._lines, 1):
            if not line.strip():
                continue
            try:
                record, cells = read_record(line, self._fields)
            except ValueError as error:
                raise InputError.at(self.name, number, str(error)) from error
            yield number, cells, record

    def _csv_rows(self) -> Iterator[Row]:
        head = self._head
        if self.format == "tsv" and not _is_quoted(head):
            yield from ((number, line.split("\t")) for number, line in enumerate(self._lines, 1))
            return
        declared = bool(head) and re.fullmatch("sep=.", head[0]) is not None  # as Excel reads it
        delimiter = head[0][-1] if declared else delimiter_of(head)
        if self.format == "tsv":
            delimiter = "\t"
        elif self._has_one_column():
            delimiter = _NO_DELIMITER
        lines = map(_for_csv, self._lines.with_returns())
        is_spaced = self.format == "csv" and _is_spaced(head, delimiter)
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
        number = 1
        try:
            for row in reader:
                if (row or self.format == "tsv") and not (declared and number == 1):
                    yield number, [cell.replace("\0", "\r") for cell in row]
                number = reader.line_num + 1
        except csv.Error as error:
            cause = f"a quotation mark in the row that starts here is out of place ({error})"
            raise InputError.at(self.name, number, cause) from error

    def _has_one_column(self) -> bool:
        """Whether the header is the field alone. Then no comma or semicolon parts cells."""
        header = [line.strip('" ') for line in self._head[:1]]
        field = self._fields[0]
        if len(self._fields) > 1 or not header:
            return False
        return _place_of(field, header) == 0 and bool(
            isinstance(field, str) or USUAL_HEADERS.fullmatch(header[0])
        )

    def _chosen(self, rows: Iterator[Row]) -> Iterator[_Chosen]:
        """Under a header, an empty row is none. With no header, it keeps its place."""
        places, width, rows = self._header(rows)
        has_header = width > 1
        for number, row in rows:
            if not any(cell.strip() for cell in row):
                if not has_header:
                    yield number, [""] * len(places), row
                continue
            width = width or len(row)
            if max(places) >= len(row) or any(cell.strip() for cell in row[width:]):
                wanted = max(width, max(places) + 1)
                raise InputError.at(
                    self.name, number, f"this row has {len(row)} fields, not {wanted}"
                )
            yield number, [row[place] for place in places], row

    def _header(self, rows: Iterator[Row]) -> tuple[list[int], int, Iterator[Row]]:
        """The fields' places, the number of columns if a header gives it, and the other rows."""
        names = [field for field in self._fields if isinstance(field, str)]
        if not names:
            places = [int(field) - 1 for field in self._fields]
            first = list(itertools.islice(rows, 2 if self._lines.is_file else 1))
            has_header = bool(first) and _is_header(
                [row for _, row in first], places[: self._count]
            )
            self._names = [cell.strip() for cell in first[0][1]] if has_header else []
            return places, len(self._names), itertools.chain(first[has_header:], rows)
        seen: list[Row] = []
        for number, row in itertools.islice(rows, 1 + _TITLE_ROWS):
            seen.append((number, cells := [cell.strip() for cell in row]))
            found = [_place_of(field, cells) for field in self._fields]
            if min(found) >= 0:
                self._names = cells
                return found, len(cells), rows
        if not seen:
            return [0], 0, rows
        number, cells = max(seen[::-1], key=lambda row: (len(row[1]), -row[0]))
        missing = next(name for name in names if _place_of(name, cells) < 0)
        known = ", ".join(repr(cell[:30]) for cell in cells[:12])
        cause = f"the header has no field {missing!r}, but {known}; a number from 1 needs no header"
        raise InputError.at(self.name, number, cause)


def _place_of(field: Field, header: list[str]) -> int:
    """From 0, or -1. A name's case counts only where the header has it as it is given."""
    if isinstance(field, int):
        return field - 1
    names = header if field in header else [name.casefold() for name in header]
    wanted = field if field in header else field.casefold()
    return names.index(wanted) if wanted in names else -1


def _for_csv(line: str) -> str:
    """`csv` would end a row at a carriage return inside a line, so NUL stands in for one."""
    text = line.rstrip("\r")
    return text.replace("\r", "\0") + line[len(text) :] + "\n"


def _is_spaced(head: Sequence[str], delimiter: str) -> bool:
    """Whether CSV was typed as `a, b`. In any other, a cell's first spaces are part of its text."""
    rows = [row[1:] for row in csv.reader(head, delimiter=delimiter) if row[1:]]
    quoted_cell = f'(?m)(?:^|(?<={re.escape(delimiter)}))"(?:[^"]|"")*(?:"|\\Z)'
    has_spaced_quote = f'{delimiter} "' in re.sub(quoted_cell, "", "\n".join(head))
    return has_spaced_quote or 2 * sum(row[0].startswith(" ") for row in rows) > len(rows)


def _is_quoted(head: Sequence[str]) -> bool:
    """Whether a spreadsheet has quoted a TSV's cells. In a plain one, quotation marks are text."""
    try:
        rows = list(csv.reader((f"{line}\n" for line in head), delimiter="\t", strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(head) == _DECIDING_LINES
    plain = [cell for line in head for cell in line.split("\t")]
    if not any(cell.startswith('"') for cell in plain):
        return False
    cells = [cell for row in rows for cell in row]
    widths = [len(row) for row in rows if any(map(str.strip, row))]
    if widths and len(set(widths[min(widths.index(widths[-1]), _TITLE_ROWS) :])) > 1:
        return False
    if any("\n" in cell for cell in cells):
        return True
    # Every writer quotes a cell that has a quotation mark, and Excel one that has a comma.
    marks = '"' if any('""' in cell[1:-1] for cell in plain) else '",'
    return all(cell[0] == '"' for cell in plain if any(mark in cell for mark in marks))


def _is_header(rows: list[list[str]], places: Iterable[int]) -> bool:
    """Whether the first row names the columns: by a usual name, or with a number under a name."""
    first, *rest = rows
    chosen = [first[place].strip() for place in places if place < len(first)]
    if not chosen or any(_NUMBER.fullmatch(cell.strip()) for cell in first):
        return False
    if all(map(USUAL_HEADERS.fullmatch, chosen)):
        return True
    if _ID_HEADER.fullmatch(first[0].strip()) and all(" " not in cell for cell in chosen):
        return True
    has_numbers = any(_NUMBER.fullmatch(cell.strip()) for row in rest for cell in row)
    return has_numbers and all(re.fullmatch(r"[\w-]+(?: \w+)?", cell) for cell in chosen)
