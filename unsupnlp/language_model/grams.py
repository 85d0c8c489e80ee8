"""A text's n-grams, as a trie of sorted keys.

Symbols are UNKNOWN, START, END and then the words. At level 0 a gram's number is its symbol. Above,
its key is `context * symbols + last symbol`, where its context is a gram of the level below.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.language_model.trie import interpolate
from unsupnlp.corpus import normal_form
from unsupnlp.formats.columns import Column, Lists

Numbers = NDArray[np.int64]
Places = NDArray[np.int32]
"""A symbol or a gram for each place in a text."""
Vector = NDArray[np.float64]
Interpolated = tuple[list[Vector], list[Vector]]
"""By level, the grams' probabilities, and below the top their back-off weights."""

UNKNOWN, START, END, FIRST_WORD = range(4)
SPECIAL_SYMBOLS = ("<unk>", "<s>", "</s>")
UNKNOWN_SPELLINGS = ("<unk>", "<UNK>")  # as in kenlm
SPACE = "<space>"


def symbols_of(sentences: Lists, unit: str) -> Lists:
    """Sentences as the model reads them: as words, or as characters with SPACE between words."""
    if unit == "words":
        return Lists(sentences.values.replaced(" ", "_"), sentences.offsets)
    texts = Column.of(map(normal_form, sentences.joined().strings()))
    letters = Column(texts.data, _character_spans(texts.data))
    offsets = np.searchsorted(letters.spans[:, 0], np.hstack([0, texts.spans[:, 1]]))
    return Lists(letters.changed(letters.equals(" "), lambda _: SPACE), offsets)


def _character_spans(data: bytes) -> NDArray[np.int32]:
    is_continuation = np.frombuffer(data, np.uint8) >> 6 == 0b10  # as UTF-8 marks them
    bounds = np.hstack([np.flatnonzero(~is_continuation), len(data)]).astype(np.int32)
    return np.column_stack([bounds[:-1], bounds[1:]])


def with_boundaries(symbols: NDArray[np.integer], offsets: NDArray[np.int64]) -> Places:
    """The symbols of all sentences, with START before each and END after it."""
    starts = offsets + 2 * np.arange(len(offsets))
    is_word = np.ones(starts[-1], bool)
    is_word[starts[:-1]] = is_word[starts[1:] - 1] = False
    text = np.full(starts[-1], END, np.int32)
    text[starts[:-1]] = START
    text[is_word] = symbols
    return text


@dataclass(frozen=True)
class Grams:
    """The n-grams of a training text, with their counts. Level n has the grams of length n + 1."""

    words: list[str]
    keys: list[Numbers]
    suffixes: list[NDArray[np.int32]]
    """By level, each gram without its first symbol. Level 0 has none."""
    counts: list[Numbers]
    """How often each gram was the longest that its place in the text allowed."""

    @property
    def outcomes(self) -> int:
        """How many symbols can come next: all but START."""
        return len(self.keys[0]) - 1

    @cached_property
    def contexts(self) -> list[Numbers]:
        """By level, each gram's context. All of level 0 have the one empty context."""
        return [keys // len(self.keys[0]) for keys in self.keys]

    def interpolated(
        self,
        customers: Sequence[Vector],
        kept: Sequence[Vector],
        strengths: Sequence[float],
    ) -> Interpolated:
        """By level: P(a gram's last symbol | its context), and each context's back-off weight.

        A gram has `kept` of its `customers` to itself. The rest, and its level's strength, go to
        the shorter context, or from level 0 to all symbols alike.
        """
        probabilities: list[Vector] = []
        weights = []
        for level, contexts in enumerate(self.contexts):
            if level:
                count, own = len(self.keys[level - 1]), probabilities[-1].take(self.suffixes[level])
            else:
                count, own = 1, np.full(len(contexts), 1 / self.outcomes)
            smoothing = customers[level], kept[level], strengths[level]
            weights.append(interpolate(contexts, *smoothing, own, count))
            probabilities.append(own)
        return probabilities, weights[1:]
