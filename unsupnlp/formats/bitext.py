"""Sentence pairs: `a ||| b`, two columns with a tab between, two files, or pairs in memory."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from unsupnlp.errors import InputError
from unsupnlp.formats import check_encoding
from unsupnlp.formats.columns import Lists, cut_by_weight
from unsupnlp.formats.lines import Block, Lines
from unsupnlp.formats.records import lists_in_step
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Items, in_batches, is_path, path_of
from unsupnlp.formats.text import split_tokens, tokens_of

Pair = tuple[list[str], list[str]]
Pairs = tuple[Lists, Lists]
"""A batch of pairs, as its source sentences and its target sentences."""
Side = str | Sequence[str] | Sentence
BitextData = Data | Iterable[tuple[Side, Side]]

SEPARATOR = "|||"

_WORDS_PER_SIDE = 8  # what a side itself costs, so that a batch of empty pairs is bounded


class BitextReader:
    """The pairs of one source, or of one for each side. Each line or item is a pair, or a side."""

    def __init__(self, *sources: BitextData, encoding: str = "utf-8", replay: bool = False) -> None:
        check_encoding(encoding)
        self.path = path_of(sources[0])
        self._sources = [
            _opened(source, name, encoding, replay)
            for source, name in zip(sources, ("<data>", "<target>"), strict=False)
        ]
        self.name = " and ".join(source.name for source in self._sources)

    def would_wait(self) -> bool:
        return any(source.would_wait() for source in self._sources if isinstance(source, Lines))

    def __iter__(self) -> Iterator[Pair]:
        return (pair for sides in self._read() for pair in zip(*sides, strict=True))

    def batches(self, cells: int | None = None) -> Iterator[Pairs]:
        """One pass. A batch has at most about so many possible links, or what a pipe has sent."""
        for source, target in self._read():
            weights = (source.lengths + _WORDS_PER_SIDE) * (target.lengths + _WORDS_PER_SIDE)
            for part in [slice(None)] if cells is None else cut_by_weight(weights, cells):
                yield source[part], target[part]

    def _read(self) -> Iterator[Pairs]:
        if len(self._sources) == 2:
            source, target = self._sources
            return lists_in_step(_sides(source), _sides(target), (source.name, target.name))
        (both,) = self._sources
        return _split_lines(both) if isinstance(both, Lines) else _split_items(both)


def sides_of(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Pairs:
    return Lists.of(source for source, _ in pairs), Lists.of(target for _, target in pairs)


def _opened(source: Any, name: str, encoding: str, replay: bool) -> Lines | Items:
    if is_path(source):
        return Lines(os.fspath(source), encoding, replay=replay)
    items = Items(source, name, replay)
    return Lines(items, one_line_each=True) if isinstance(items.first, str) else items


def _words_of(side: Side) -> Sequence[str]:
    if isinstance(side, str):
        return split_tokens(side.replace("\r", " ").replace("\n", " "))
    if not isinstance(side, Sentence | Iterable):
        raise TypeError(f"a side of a pair is a text, a list of words or a Sentence, not {side!r}")
    return side.words if isinstance(side, Sentence) else side


def _sides(source: Lines | Items) -> Iterator[Lists]:
    if isinstance(source, Lines):
        return map(tokens_of, source.blocks())
    return in_batches(map(_words_of, source))


def _split_items(items: Items) -> Iterator[Pairs]:
    def checked(number: int, pair: Any) -> Any:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            cause = f"item {number} is {pair!r:.80}, and not a pair of a source and a target"
            raise TypeError(f"{items.name}: {cause}")
        return pair

    one, other = itertools.tee(map(checked, itertools.count(1), items))
    sources = in_batches(_words_of(source) for source, _ in one)
    targets = in_batches(_words_of(target) for _, target in other)
    return lists_in_step(sources, targets, (items.name, items.name))


def _split_lines(lines: Lines) -> Iterator[Pairs]:
    """The first line that has a word decides between a tab and `|||`."""
    by_tab = None
    for block in lines.blocks():
        tokens = tokens_of(block)
        if by_tab is None and len(tokens.values):
            first = block.lines(int(np.flatnonzero(tokens.lengths)[0]) + 1)[-1]
            by_tab = "\t" in first and SEPARATOR not in split_tokens(first)
        try:
            yield _split(tokens, bool(by_tab))
        except _NoPair as error:
            raise InputError.at(lines.name, block.first_line + error.index, str(error)) from error


class _NoPair(ValueError):
    def __init__(self, index: int, by_tab: bool, found: int) -> None:
        separator = "tab" if by_tab else f"` {SEPARATOR} `"
        super().__init__(f"a pair needs one {separator} between its sides, and this has {found}")
        self.index = index


def _split(tokens: Lists, by_tab: bool) -> Pairs:
    """The two sides of each line of a block. A blank line has two empty ones."""
    data, starts = np.frombuffer(tokens.values.data, np.uint8), tokens.values.spans[:, 0]
    if by_tab:
        separators = np.flatnonzero(data == ord("\t"))
    else:
        separators = starts[tokens.values.equals(SEPARATOR)].astype(np.intp)
    line_ends = np.flatnonzero(data == ord("\n"))
    before_end = np.searchsorted(separators, line_ends)
    found, has_words = np.diff(before_end, prepend=0), tokens.lengths > 0
    if len(wrong := np.flatnonzero(has_words & (found != 1))):
        raise _NoPair(int(wrong[0]), by_tab, int(found[wrong[0]]))
    middles = separators[before_end[has_words] - 1].repeat(tokens.lengths[has_words])
    return tokens.filtered(starts < middles), tokens.filtered(starts > middles)


def split_pair(line: str) -> Pair:
    """The sides of `source ||| target`. A ValueError says why if it is no pair."""
    block = Block(line.replace("\n", " ").encode() + b"\n", 1)
    (source,), (target,) = _split(tokens_of(block), by_tab=False)
    return source, target
