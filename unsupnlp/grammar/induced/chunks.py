"""Chunks, the runs of words such as *the old bridge* that no phrase cuts through.

In the order in which phrases branch:

- A word is a *premodifier* if what follows it is seldom a function word or punctuation, as with
  articles and adjectives. Prepositions, pronouns and verbs are not.
- A class is *nominal* if it is no function class, and often follows a premodifier.
- A *chunk* is a run of premodifiers and nominals, in which each word but the first is nominal.

Words that a hyphen joins are in one chunk. What stands in brackets is taken as a sentence of its
own, and belongs to the chunk before it.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from unsupnlp.grammar.induced.text import OrientedText

# Each threshold is a rate in a class or word, over the rate in the whole text. They were tuned on
# the dev parts of GUM and CRAFT, which are both English.
_FUNCTION_LOG_FREQUENCY = 0.95
_PREMODIFIER_BEFORE_BOUNDARY = 0.35
_NOMINAL_AFTER_PREMODIFIER = 1.4

_JOINERS = frozenset("-‐/")
_SUFFIXES = frozenset("%'’")
_QUOTES = frozenset(['"', "“", "”", "„", "«", "»", "``", "''"])

NO_WORD = -1


def chunk_links(text: OrientedText) -> NDArray[np.bool_]:
    """Whether each token is in one chunk with the next."""
    is_last = text.stripped.is_last
    is_function = text.class_rate(-np.log(text.inverse_frequencies)) > _FUNCTION_LOG_FREQUENCY
    before_boundary = is_last | np.roll(is_function, -1)
    is_premodifier = text.word_rate(before_boundary) < _PREMODIFIER_BEFORE_BOUNDARY
    after_premodifier = np.roll(is_premodifier & ~is_last, 1)
    is_nominal = ~is_function & (text.class_rate(after_premodifier) > _NOMINAL_AFTER_PREMODIFIER)
    return np.asarray(~is_last & (is_premodifier | is_nominal) & np.roll(is_nominal, -1))


@dataclass
class Chunk:
    """From `start` to `end` in its sentence, with the numbers of its first and last words."""

    start: int
    end: int
    first: int
    last: int
    follows_punctuation: bool


@dataclass
class ChunkedSentence:
    """A sentence's chunks, and the phrases that its punctuation shows."""

    words: Sequence[str]
    numbers: Sequence[int]
    """Each token's number in the `OrientedText`, or NO_WORD for punctuation."""
    links: Sequence[bool]
    """By that number, whether a token is in one chunk with the next number's."""
    rows: list[list[Chunk]] = field(default_factory=list)
    """The chunks within each pair of brackets, and those outside all."""
    inner: list[tuple[int, int]] = field(default_factory=list)
    """The starts and ends of phrases within chunks."""

    def __post_init__(self) -> None:
        closers = _matching_brackets(self.words)
        for opener, closer in [*closers.items(), (-1, len(self.words))]:
            if row := self._chunks(opener + 1, closer, closers):
                self.rows.append(row)

    def _chunks(self, place: int, end: int, closers: dict[int, int]) -> list[Chunk]:
        row: list[Chunk] = []
        is_apart = False  # whether punctuation has ended the last chunk
        while place < end:
            word, number = self.words[place], self.numbers[place]
            stop = closers.get(place, place) + 1
            is_open = bool(row) and not is_apart
            if number != NO_WORD:
                if is_open and self._continues(row[-1], place):
                    row[-1].end, row[-1].last = stop, number
                else:
                    row.append(Chunk(place, stop, number, number, is_apart))
                is_apart = False
            elif place in closers:
                self.inner.append((place, stop))
                if is_open:
                    self.inner.append((row[-1].start, row[-1].end))
                    row[-1].end = stop
                else:
                    row.append(Chunk(place, stop, NO_WORD, NO_WORD, is_apart))
                is_apart = False
            elif word in _SUFFIXES and is_open:
                row[-1].end = stop
            elif word not in _JOINERS and word not in _SUFFIXES and word not in _QUOTES:
                is_apart = True
            place = stop
        return row

    def _continues(self, chunk: Chunk, place: int) -> bool:
        """Whether the word at `place` belongs to `chunk`. This notes a hyphenated phrase."""
        if chunk.last == NO_WORD or _is_bracket(self.words[chunk.end - 1], "Pe"):
            return False
        if self.words[place - 1] in _JOINERS and self.numbers[place - 2] != NO_WORD:
            is_longer = bool(self.inner) and self.inner[-1][1] == place - 1
            self.inner.append((self.inner.pop()[0] if is_longer else place - 2, place + 1))
            return True
        return self.links[min(chunk.last, self.numbers[place])]


def _is_bracket(word: str, category: str) -> bool:
    return len(word) == 1 and word not in _QUOTES and unicodedata.category(word) == category


def _matching_brackets(words: Sequence[str]) -> dict[int, int]:
    """From the place of each opening bracket that is closed, to that of the closing one."""
    closers, opened = {}, []
    for place, word in enumerate(words):
        if _is_bracket(word, "Ps"):
            opened.append(place)
        elif opened and _is_bracket(word, "Pe"):
            closers[opened.pop()] = place
    return closers
