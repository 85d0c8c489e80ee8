"""A model's summary as TSV or JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unsupnlp.formats.printable import printable


def row_lines(rows: Sequence[Mapping[str, Any]], format: str) -> Iterator[str]:
    """JSON is one array with a row on each line. TSV has a header, and spaces inside a list."""
    if format == "json":
        yield "["
        for number, row in enumerate(rows, 1):
            yield json.dumps(row, ensure_ascii=False) + ("," if number < len(rows) else "")
        yield "]"
        return
    yield from ("\t".join(row) for row in rows[:1])
    yield from ("\t".join(map(cell, row.values())) for row in rows)


def cell(value: Any) -> str:
    """One with a quotation mark is quoted, or a spreadsheet would run rows together."""
    text = printable(" ".join(map(str, value)) if isinstance(value, list) else str(value))
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text
