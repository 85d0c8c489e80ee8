"""Tells TSV, CSV and JSON Lines from running text, by a file's name and its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from unsupnlp.errors import InputError, option
from unsupnlp.formats.detect import extension_of
from unsupnlp.formats.lines import MAX_LINE_CHARACTERS
from unsupnlp.formats.patterns import pattern

_EXTENSIONS = {".tsv": "tsv", ".tab": "tsv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_NAMES = {"tsv": "a table with tabs", "csv": "CSV", "jsonl": "JSON Lines"}
_EVEN_SHARE = 0.9
_LONGEST_SIGN = 10_000  # of the lines that are searched for a quoted cell
_HEADING = r'"?[^\W\d][\w .-]{0,30}"?'
# pandas and R give the column of row numbers no name.
_HEADER_ROW = pattern(rf'(?:{_HEADING}|"")?(?:[,;|]{_HEADING})+')
_QUOTED_CELL = pattern(r'^[\w.-]+[,;]".*"(?:[,;][\w.-]*)*$|^".*"(?:[,;][\w.-]+)+$')
_JSON_START = pattern(r'[\s\[]*\{\s*"[^"]*"\s*:')
_NUMBERED_ROW = pattern(r'"?[\w-]*\d"?[,;|][^\s\d|]')
USUAL_HEADERS = pattern(
    r"(?i)(?:\w+[ _])?(?:text|sentence|document|content|body|source|target|src|tgt|translation"
    r"|review|message|comment|tweet|abstract|title|headline|description|article|paragraph)s?"
)

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def table_named(path: str) -> str | None:
    return _EXTENSIONS.get(extension_of(path))


def table_format(path: str, head: Sequence[str]) -> str | None:
    """The kind of table that a file is, by its name and its first lines, or None."""
    named = table_named(path)
    lines = [line.replace("\r", " ") for line in head if line.strip()]
    if not lines or named in ("csv", "jsonl"):
        return named if lines else None
    if (
        _JSON_START.match("".join(line[:1000] for line in lines[:3]))
        or extension_of(path) == ".json"
    ):
        return "jsonl"
    if (named and any("\t" in line.strip() for line in lines)) or _has_columns(lines):
        return "tsv"
    return "csv" if _looks_like_csv(lines) else None


def is_named_as_table(path: str) -> bool:
    return extension_of(path) in (*_EXTENSIONS, ".json")


def _commonest(numbers: list[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]


def _has_columns(lines: list[str]) -> bool:
    counts = [line.lstrip().rstrip(" ").count("\t") for line in lines]
    usual = _commonest(counts)
    is_even = usual > 0 and counts.count(usual) >= _EVEN_SHARE * len(counts)
    has_cells = any("\t" in line.strip() for line in lines)
    return is_even and has_cells and (len(lines) > 1 or " " in lines[0].strip())


def _looks_like_csv(lines: list[str]) -> bool:
    """A header, row numbers or quoted cells; no space after a comma between cells; even rows."""
    header = _HEADER_ROW.fullmatch(lines[0])
    has_quoted = any(_QUOTED_CELL.match(line) for line in lines if len(line) < _LONGEST_SIGN)
    if len(lines) == 1:  # all that a pipe may have sent
        cells = re.split("[,;]", lines[0].replace('"', ""))
        return bool(header) and any(map(USUAL_HEADERS.fullmatch, cells))
    if not (header or has_quoted or all(map(_NUMBERED_ROW.match, lines))):
        return False
    widths = [len(row) for row in csv.reader(lines, delimiter=delimiter_of(lines))]
    return widths[0] > 1 and widths.count(widths[0]) >= _EVEN_SHARE * len(widths)


def has_running_text(head: Sequence[str]) -> bool:
    """Whether a table's cells hold sentences, as those of CoNLL do not."""
    rows = [line.split("\t") for line in head if "\t" in line and not line.startswith("#")]
    cells = [cell.strip() for row in rows if "_" not in row for cell in row]
    return 4 * sum(cell.count(" ") > 1 for cell in cells) >= max(1, len(rows))


def needs_field(name: str, format: str, count: int = 1) -> InputError:
    which = "the field that has the text" if count == 1 else "the source and then the target"
    remedy = f"{option('field')} names {which}, by its name or its number from 1"
    other = f", and {option('from', 'text')} reads it all as words" if count == 1 else ""
    return InputError(f"{name}: this is {_NAMES[format]}; {remedy}{other}")


def delimiter_of(lines: Sequence[str]) -> str:
    """A spreadsheet saves CSV with commas or semicolons, by its locale. Some corpora have bars."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter) if row] or [0]
        usual = _commonest(widths)
        return (widths.count(usual) if usual > 1 else 0), usual

    best = max(",;\t", key=evenness)
    has_bars = evenness("|")[0] > evenness(best)[0] and not any("|||" in line for line in lines)
    return "|" if has_bars else best
