"""Subword pieces, as SentencePiece (`▁`) and BPE (`@@`) write them, laid over a sentence's words.

They are matched by their characters, and not by counting marks. So the pieces may have been made
from text that was not tokenised, and a line that is out of step is an error and not a wrong link.
"""

import codecs
import functools
import itertools
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import Column, Lists, Mask, Offsets, Remembered
from unsupnlp.formats.patterns import pattern

WORD_START = "▁"
GOES_ON = "@@"

_UNKNOWN = "<unk>"
_MOSES_ESCAPES = {
    "&amp;": "&",
    "&#124;": "|",
    "&bar;": "|",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
    "&bra;": "[",
    "&ket;": "]",
}
_MOSES_ESCAPE = pattern("|".join(_MOSES_ESCAPES))
_MOSES_JOINER = pattern(r"^(▁?)@([-/,.])@$")  # for a mark that was inside a word
_DOT_ABOVE = "\u0307"  # of İ, which some programs keep in lower case and others drop
_NO_LETTERS = pattern(f"[ {WORD_START}\ufffd{_DOT_ABOVE}]")
_INVISIBLE = "Cc", "Cf", "Zs", "Zl", "Zp"
_BYTE = pattern(r"<0x([0-9A-F]{2})>")


@functools.lru_cache(maxsize=1 << 18)
def _letters(text: str) -> str:
    """What is left of a text by any of the usual normalisations: of form, case and spacing."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    kept = _NO_LETTERS.sub("", folded)
    if kept.isprintable():
        return kept
    return "".join(each for each in kept if unicodedata.category(each) not in _INVISIBLE)


@functools.lru_cache(maxsize=1 << 18)
def _unmarked(piece: str) -> str:
    return _letters(piece.removesuffix(GOES_ON))


class Mismatch(ValueError):
    """The pieces of a batch's sentence, at `index`, cannot be used."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class Ruler:
    """Finds the `widths` of sentences, a batch at a time.

    Most pieces spell their words as they stand. Those are measured all at once, in bytes.
    """

    def __init__(self) -> None:
        self._of_words, self._of_pieces = Remembered(_letters), Remembered(_unmarked)

    def widths(self, words: Lists, pieces: Lists) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        by_word, text = _spelled(self._of_words.mapped(words.values), words.offsets)
        by_piece, found = _spelled(self._of_pieces.mapped(pieces.values), pieces.offsets)
        is_plain = text.equals(found) & (words.counts(by_word == 0) == 0) & ~_may_mark_ends(pieces)
        others = np.flatnonzero(~is_plain)
        for index, *sentence in zip(others.tolist(), words[others], pieces[others], strict=True):
            try:
                of_words, of_pieces = widths(*sentence)
            except ValueError as error:
                raise Mismatch(index, str(error)) from error
            by_word[words.offsets[index] : words.offsets[index + 1]] = of_words
            by_piece[pieces.offsets[index] : pieces.offsets[index + 1]] = of_pieces
        return by_word, by_piece


def _spelled(letters: Column, offsets: Offsets) -> tuple[NDArray[np.int64], Column]:
    """The size of each token's letters, and each sentence's letters with nothing between."""
    tokens = letters.compacted()
    bounds = np.hstack([tokens.spans[:, 0], np.int32(len(tokens.data))])
    spans = np.column_stack([bounds[offsets[:-1]], bounds[offsets[1:]]])
    return np.diff(bounds).astype(np.int64), Column(tokens.data, spans)


def _may_mark_ends(pieces: Lists) -> Mask:
    result = pieces.lengths > 0
    values, numbers = pieces.values[pieces.offsets[1:][result] - 1].distinct()
    result[result] = np.array([last.endswith(WORD_START) for last in values], bool)[numbers]
    return result


def widths(words: Sequence[str], pieces: Sequence[str]) -> tuple[list[int], list[int]]:
    """How far each word, and each piece, goes along the same sentence.

    A piece of no width, such as a lone `▁`, belongs with what follows it. If the two spell
    different sentences, a ValueError says where.
    """
    failures = []
    for of_words, of_pieces in _readings(words, pieces):
        text, found = _joined(of_words), _joined(of_pieces)
        if text == found:
            lengths = _with_invisible(list(map(len, of_words)), list(map(len, of_pieces)), pieces)
            return _with_ends(*lengths, pieces) if _marks_ends(pieces) else lengths
        failures.append((text, found))
    if any(_UNKNOWN in piece for piece in pieces) and len(sizes := _by_marks(pieces)) == len(words):
        return sizes, [1] * len(pieces)
    text, found = max(reversed(failures), key=_shared_length)
    same = _shared_length((text, found))
    raise ValueError(
        f"the pieces do not spell the words: they have {found[same : same + 20]!r} "
        f"where the words have {text[same : same + 20]!r}"
    )


def _shared_length(texts: tuple[str, str]) -> int:
    return sum(itertools.takewhile(bool, map(str.__eq__, *texts)))


def _readings(words: Sequence[str], pieces: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The letters of the words and of the pieces, in each way that they may be meant."""
    for own_words in _as_before_moses(words):
        of_words = list(map(_letters, own_words))
        for own_pieces in _as_before_moses(pieces):
            yield of_words, list(map(_unmarked, own_pieces))
            yield of_words, _read_closely(of_words, own_pieces)


def _as_before_moses(tokens: Sequence[str]) -> Iterator[Sequence[str]]:
    """As they stand, and then without the escapes of Moses's tokeniser, its `@-@`, or both."""
    yield tokens
    unescaped = [_MOSES_ESCAPE.sub(lambda match: _MOSES_ESCAPES[match[0]], t) for t in tokens]
    if has_escapes := unescaped != list(tokens):
        yield unescaped
    if any(map(_MOSES_JOINER.match, tokens)):
        for own in (unescaped, tokens) if has_escapes else (tokens,):
            yield [_MOSES_JOINER.sub(r"\1\2", token) for token in own]


def _with_invisible(
    of_words: list[int], of_pieces: list[int], pieces: Sequence[str]
) -> tuple[list[int], list[int]]:
    """A word with no letters gets a width, if pieces with none stand as a word in its place."""
    if all(of_words):
        return of_words, of_pieces
    waiting: dict[int, list[int]] = {}
    for word, place in enumerate(itertools.accumulate(of_words)):
        if not of_words[word]:
            waiting.setdefault(place, []).append(word)
    places = [0, *itertools.accumulate(of_pieces)]
    for start, stop in itertools.pairwise([0, *itertools.accumulate(_by_marks(pieces))]):
        if places[start] == places[stop] and waiting.get(places[start]):
            of_words[waiting[places[start]].pop(0)] = stop - start
            of_pieces[start:stop] = [1] * (stop - start)
    return of_words, of_pieces


def _joined(parts: Sequence[str]) -> str:
    """With a letter's accents in one order, even if they are in several parts."""
    return unicodedata.normalize("NFD", "".join(parts))


def _marks_ends(pieces: Sequence[str]) -> bool:
    """As SentencePiece does with `treat_whitespace_as_suffix`."""
    return bool(pieces) and pieces[-1].endswith(WORD_START) and not pieces[0].startswith(WORD_START)


def _with_ends(
    of_words: list[int], of_pieces: list[int], pieces: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Widths in half letters, so that a lone `▁` can take the last half of its word."""
    halves = [2 * width for width in of_pieces]
    for place in range(1, len(pieces)):
        if pieces[place] == WORD_START and of_pieces[place - 1]:
            halves[place - 1] -= 1
            halves[place] = 1
    return [2 * width for width in of_words], halves


def _read_closely(words: Sequence[str], pieces: Sequence[str]) -> list[str]:
    """The pieces' letters, where some are bytes, or end in a `@@` that is the word's own."""
    text, ends = "".join(words), set(itertools.accumulate(map(len, words)))
    is_bpe = not any(piece.startswith(WORD_START) for piece in pieces)
    decoder, found, place = codecs.getincrementaldecoder("utf-8")("replace"), [], 0
    for piece, following in itertools.pairwise([*pieces, ""]):
        own = _letters(piece)
        is_there = text.startswith(own, place)
        if not is_there and (byte := _BYTE.fullmatch(piece)):
            own = _letters(decoder.decode(bytes.fromhex(byte[1])))
        elif is_bpe and not (is_there and place + len(own) in ends and following[:1] != "@"):
            own = _unmarked(piece)
        found.append(own)
        place += len(own)
    return found


def _by_marks(pieces: Sequence[str]) -> list[int]:
    """Each word's number of pieces."""
    starts = [place for place, piece in enumerate(pieces) if piece.startswith(WORD_START)]
    if _marks_ends(pieces):
        starts = [n for n, piece in enumerate(pieces, 1) if piece.endswith(WORD_START)]
    starts = starts or [n for n, piece in enumerate(pieces, 1) if not piece.endswith(GOES_ON)]
    return [stop - start for start, stop in itertools.pairwise(sorted({0, *starts, len(pieces)}))]
