"""A bilingual glossary: lines of `source<TAB>target`, of one or more words each."""

import os
from collections.abc import Iterable, Iterator, Mapping

from unsupnlp.errors import InputError
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.sources import Path, is_path
from unsupnlp.formats.surrogates import surrogate_fault

Entry = tuple[str, str]
GlossaryData = Path | Mapping[str, str] | Iterable[Entry]

_MOST_LETTERS = 500
_QUOTED = pattern('"((?:[^"]|"")*)"')


def read_glossary(data: GlossaryData, encoding: str = "utf-8") -> list[Entry]:
    """The entries of a file, of a mapping, or of an iterable of (source, target)."""
    if is_path(data):
        lines = Lines(os.fspath(data), encoding)
        name, entries = lines.name, list(_of_lines(lines))
    else:
        items = data.items() if isinstance(data, Mapping) else data
        name, entries = "<glossary>", list(_of_items(items))  # type: ignore[arg-type]
    if not entries:
        raise InputError(f"{name}: the glossary has no entries")
    return entries


def _fault(terms: list[str]) -> str | None:
    if not all(terms):
        return "an entry needs a term on each side"
    if max(map(len, terms)) > _MOST_LETTERS:
        return f"a term may have at most {_MOST_LETTERS} characters"
    return surrogate_fault(" ".join(terms))


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotation marks around a cell, and doubles those inside it."""
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"').strip() if match else cell


def _of_lines(lines: Lines) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        terms = [_unquoted(term.strip()) for term in line.split("\t")]
        if len(terms) < 2 or any(terms[2:]):
            cause = f"an entry needs one tab between its terms, and this has {len(terms) - 1}"
            raise InputError.at(lines.name, number, cause)
        if fault := _fault(terms[:2]):
            raise InputError.at(lines.name, number, fault)
        yield terms[0], terms[1]


def _of_items(items: Iterable[Entry]) -> Iterator[Entry]:
    for number, item in enumerate(items, 1):
        is_pair = not isinstance(item, str) and hasattr(item, "__len__") and len(item) == 2
        if not is_pair or not all(isinstance(term, str) for term in item):
            raise TypeError(f"<glossary>: item {number} is {item!r:.80}, and not two strings")
        terms = [term.strip() for term in item]
        if fault := _fault(terms):
            raise InputError(f"<glossary>: item {number}: {fault}")
        yield terms[0], terms[1]
