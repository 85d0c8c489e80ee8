"""Multiword tokens, such as Spanish `del`, which CoNLL-U has as a range of words: `de el`."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


class Multiword(NamedTuple):
    form: str
    start: int
    stop: int
    """With `start`, a slice of the sentence's words."""


def multiwords(lines: Iterable[str], columns: Collection[str], length: int) -> Iterator[Multiword]:
    """Those among the other lines of a sentence that has these columns, and so many words."""
    for line in lines:
        row = dict(zip(columns, line.split("\t"), strict=False))
        if (found := _RANGE.fullmatch(row.get("ID", ""))) and "FORM" in row:
            first, last = int(found[1]), int(found[2])
            if 0 < first <= last <= length:
                yield Multiword(row["FORM"], first - 1, last)
