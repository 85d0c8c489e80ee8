"""A graph of words: lines of `word<TAB>word`."""

import logging
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.sources import Path, is_path
from unsupnlp.formats.text import unquoted

log = logging.getLogger(__name__)

GraphData = Path | Iterable[Sequence[str]]

# Any other header is an edge between words that a text hardly has, and so does no harm.
_HEADERS = {
    ("source", "target"),
    ("from", "to"),
    ("head", "tail"),
    ("word", "neighbor"),
    ("word", "neighbour"),
    ("word", "related"),
    ("word", "synonym"),
}


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of the file `name`, with any repeats and loops that it has."""

    name: str
    spellings: list[str]
    ends: NDArray[np.int32]
    """A row for each edge, with two indices of `spellings`."""


def read_edges(data: GraphData, encoding: str = "utf-8") -> Edges:
    """The edges of a file, or of an iterable of pairs of words."""
    if is_path(data):
        lines = Lines(os.fspath(data), encoding)
        name, pairs = lines.name, _of_lines(lines)
    else:
        name, pairs = "<graph>", _of_items(data)  # type: ignore[arg-type]
    numbers: dict[str, int] = {}
    ends = array("i")
    for one, other in pairs:
        ends.append(numbers.setdefault(one, len(numbers)))
        ends.append(numbers.setdefault(other, len(numbers)))
    if not ends:
        raise InputError(f"{name}: the graph has no edges")
    return Edges(name, list(numbers), np.asarray(ends, np.int32).reshape(-1, 2))


def _of_lines(lines: Lines) -> Iterator[tuple[str, str]]:
    is_first, has_more_columns = True, False
    for number, line in enumerate(lines, 1):
        one, tab, rest = line.partition("\t")
        other, _, more = rest.partition("\t")
        one, other = one.strip(), other.strip()
        if not (one and other):
            if not line.strip() or (not tab and one.startswith("#")):
                continue
            cause = "a word on each side of its tab" if tab else "a tab between its two words"
            raise InputError.at(lines.name, number, f"an edge needs {cause}")
        if '"' in line:
            one, other = unquoted(one), unquoted(other)
        is_header = is_first and (one.lower(), other.lower()) in _HEADERS
        is_first = False
        if is_header:
            log.info("%s:%d: taken for a header", lines.name, number)
            continue
        if not has_more_columns and more.strip():
            has_more_columns = True
            note = "%s:%d: an edge has two columns and no weight, so this one is %.40r to %.40r"
            log.warning(note, lines.name, number, one, other)
        yield one, other


def _of_items(items: Iterable[Sequence[str]]) -> Iterator[tuple[str, str]]:
    for number, item in enumerate(items, 1):
        is_pair = not isinstance(item, str) and hasattr(item, "__len__") and len(item) == 2
        if not is_pair or not all(isinstance(word, str) for word in item):
            raise TypeError(f"<graph>: item {number} is {item!r:.80}, and not two strings")
        one, other = (word.strip() for word in item)
        if not (one and other):
            raise InputError(f"<graph>: item {number}: an edge needs a word at each end")
        yield one, other
