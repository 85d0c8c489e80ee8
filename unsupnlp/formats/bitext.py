"""Sentence pairs: `a ||| b`, two columns with a tab between, or two files."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

from unsupnlp.errors import InputError
from unsupnlp.formats.lines import Lines, batches
from unsupnlp.formats.text import split_tokens

Pair = tuple[list[str], list[str]]
First = TypeVar("First")
Second = TypeVar("Second")

SEPARATOR = "|||"


def in_step(
    first: Iterable[First], second: Iterable[Second], names: tuple[str, str]
) -> Iterator[tuple[First, Second]]:
    """The records of two files side by side. If they differ in number, the error gives both."""
    lengths = [0, 0]
    for one, other in itertools.zip_longest(first, second):
        lengths[0] += one is not None
        lengths[1] += other is not None
        if lengths[0] == lengths[1]:
            yield one, other
    if lengths[0] != lengths[1]:
        raise InputError(
            f"{names[0]} has {lengths[0]} lines and {names[1]} has {lengths[1]}; "
            "each needs one for every pair"
        )


def split_pair(line: str, by_tab: bool = False) -> Pair:
    """A line's two sides. A blank line has two empty ones; a ValueError says what else is wrong."""
    tokens = split_tokens(line)
    found = line.count("\t") if by_tab else tokens.count(SEPARATOR)
    if found == 1 and by_tab:
        source, target = line.split("\t")
        return split_tokens(source), split_tokens(target)
    if found == 1:
        middle = tokens.index(SEPARATOR)
        return tokens[:middle], tokens[middle + 1 :]
    if not tokens:
        return [], []
    separator = "tab" if by_tab else f"` {SEPARATOR} `"
    raise ValueError(f"a pair needs one {separator} between its sides, and this has {found}")


class BitextReader:
    """The pairs of one file, or of a source and a target file. Each line is a pair.

    With `replay`, a pipe too can be read a second time.
    """

    def __init__(self, *paths: str, encoding: str = "utf-8", replay: bool = False) -> None:
        self._files = [Lines(path, encoding, replay=replay) for path in paths]
        self._begun: Iterator[Pair] | None = None
        self.name = " and ".join(file.name for file in self._files)

    def would_wait(self) -> bool:
        return any(map(Lines.would_wait, self._files))

    def peek(self, count: int) -> list[Pair]:
        """The first pairs. The next pass still begins with them, even on a pipe."""
        pairs = iter(self)
        first = list(itertools.islice(pairs, count))
        self._begun = itertools.chain(first, pairs)
        return first

    def __iter__(self) -> Iterator[Pair]:
        if self._begun is not None:
            pairs, self._begun = self._begun, None
            return pairs
        if len(self._files) == 1:
            return self._split_lines()
        source, target = self._files
        lines = in_step(source, target, (source.name, target.name))
        return ((split_tokens(one), split_tokens(other)) for one, other in lines)

    def _split_lines(self) -> Iterator[Pair]:
        by_tab = None
        for number, line in enumerate(self._files[0], 1):
            if by_tab is None and (tokens := split_tokens(line)):
                by_tab = "\t" in line and SEPARATOR not in tokens
            try:
                pair = split_pair(line, bool(by_tab))
            except ValueError as error:
                raise InputError.at(self.name, number, str(error)) from error
            yield pair

    def batches(self, cells: int) -> Iterator[list[Pair]]:
        """Lists with about so many possible links, or what a pipe has sent so far."""
        return batches(self, self.would_wait, _weight, cells)


def _weight(pair: Pair) -> int:
    return (len(pair[0]) + 8) * (len(pair[1]) + 8)
