"""From words to an encoder's pieces, and from a long sentence to windows that it can read."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import tokenizers
from numpy.typing import NDArray

from unsupnlp.corpus.spelling import normal_form
from unsupnlp.encoder.files import TOKENIZER, Files
from unsupnlp.formats.columns import Column, Offsets, offsets_of, select

Item = TypeVar("Item")

# A longer word loses its middle, so that an address or a hash costs no more than a phrase.
_MOST_LETTERS = 64
_MOST_PIECES = 12
_UNKNOWN = "[UNK]", "<unk>"


class Pieces:
    """Each word is split by itself, so it has the same pieces wherever it stands."""

    def __init__(self, files: Files, embedded: int) -> None:
        """The weights have a row for each of the first `embedded` pieces."""
        path = files.path(TOKENIZER)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path)).compile()
        except (OSError, ValueError) as error:
            raise files.unreadable(TOKENIZER, error) from error
        if self._tokenizer.get_vocab_size() > embedded:
            raise files.unreadable(TOKENIZER, f"it has more pieces than the weights' {embedded:,}")
        marks = self._tokenizer.encode("", padding=None, truncation=None).ids
        if len(marks) != 2:
            raise files.unreadable(TOKENIZER, "it does not mark a text's start and its end")
        self.start, self.end = marks
        unknown = (self._tokenizer.token_to_id(name) for name in _UNKNOWN)
        self._unknown = next((piece for piece in unknown if piece is not None), self.end)

    def of(self, words: Column) -> tuple[NDArray[np.int32], Offsets]:
        """The pieces of all the words, and where each word's start. Every word has at least one."""
        distinct, numbers = words.distinct()
        lists = list(map(self._of_word, distinct))
        pieces = np.fromiter(itertools.chain.from_iterable(lists), np.int32)
        places, offsets = select(offsets_of(list(map(len, lists))), numbers)
        return pieces[places], offsets

    def _of_word(self, word: str) -> list[int]:
        # RoBERTa knows the start of a word by the space before it. A `[SEP]` in a text is text.
        encoding = self._tokenizer.encode(
            " " + "".join(_ends(normal_form(word), _MOST_LETTERS)),
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )
        return _ends(encoding.ids, _MOST_PIECES) or [self._unknown]


def _ends(items: Sequence[Item], most: int) -> list[Item]:
    return list(items) if len(items) <= most else [*items[: most // 2], *items[-most // 2 :]]


class Window(NamedTuple):
    """The pieces that are read together, and those of them whose vectors are kept."""

    read: range
    kept: range


def windows(sentence: range, longest: int) -> Iterator[Window]:
    """Each piece is kept once, with a quarter of a window on each side if the sentence has it."""
    margin, first = longest // 4, sentence.start
    while first < sentence.stop:
        start = max(sentence.start, min(first - margin, sentence.stop - longest))
        stop = min(start + longest, sentence.stop)
        last = stop if stop == sentence.stop else stop - margin
        yield Window(range(start, stop), range(first, last))
        first = last
