"""Splits sentences into words. Each distinct run of text between spaces is split once."""

import itertools
import re
from collections.abc import Callable

import numpy as np

from unsupnlp.formats.columns import Column, Lists, Mask, offsets_of, select
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.abbreviations import ORDINAL
from unsupnlp.formats.splitting.characters import CLOSERS, UNSPACED_LETTER, segments
from unsupnlp.formats.splitting.rules import Splitting
from unsupnlp.formats.splitting.vocabulary import KnownWords

_IN_URL = r"[!#-'*-;=?-~À-ɏͰ-ԯ]"  # with the Latin, Greek and Cyrillic letters that browsers show
_BRACKETED = rf"\({_IN_URL}*\)"
_ADDRESS = pattern(
    rf"(?<![\w.+-])((?:(?:https?|ftp)://|www\.)(?:{_IN_URL}|{_BRACKETED})*"
    rf"(?:[\w/#=À-ɏͰ-ԯ]|{_BRACKETED})"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)",
    re.ASCII,
)
_CLOSERS_ONLY = pattern(f"[{CLOSERS}]*")
_REPEATED_MARKS = ".-"
_MOST_CACHED = 1 << 17

Sizes = tuple[int, ...]


class WordSplitter:
    def __init__(
        self,
        splitting: Splitting,
        is_abbreviation: Callable[[str], bool],
        known: KnownWords | None,
    ) -> None:
        self._splitting, self._is_abbreviation, self._known = splitting, is_abbreviation, known
        # The lengths in bytes of a run's words: inside a sentence, and at its end.
        self._caches: tuple[dict[str, Sizes], dict[str, Sizes]] = {}, {}

    def split(self, runs: Lists, is_raw: Mask) -> Lists:
        """The words of sentences that are given as runs. Only the raw ones are split."""
        values, numbers = runs.values.distinct()
        is_last = np.zeros(len(numbers), bool)
        is_last[runs.offsets[1:][runs.lengths > 0] - 1] = True
        to_split = is_raw.repeat(runs.lengths)
        keys = 2 * numbers[to_split] + is_last[to_split]
        is_used = np.bincount(keys, minlength=2 * len(values)) > 0
        sizes = [self._sizes(values[k >> 1], k & 1) for k in np.flatnonzero(is_used).tolist()]

        # Each run is one of these lists of sizes. The last is for one that stays whole.
        kinds = np.full(len(numbers), len(sizes))
        kinds[to_split] = (is_used.cumsum() - 1)[keys]
        sizes.append((0,))
        flat = np.fromiter(itertools.chain.from_iterable(sizes), np.int64)
        items, offsets = select(offsets_of(list(map(len, sizes))), kinds)
        totals, counts = offsets_of(flat[items]), np.diff(offsets)
        spans = np.empty((offsets[-1], 2), np.int32)
        spans[:, 0] = totals[:-1] + (runs.values.spans[:, 0] - totals[offsets[:-1]]).repeat(counts)
        spans[:-1, 1] = spans[1:, 0]
        spans[offsets[1:] - 1, 1] = runs.values.spans[:, 1]
        return Lists(Column(runs.values.data, spans), offsets[runs.offsets])

    def _sizes(self, run: str, is_last: int) -> Sizes:
        if run.isalnum() and (run.isascii() or not UNSPACED_LETTER.search(run)):
            return (0,)  # the last word's size is never needed
        cache = self._caches[is_last]
        if (sizes := cache.get(run)) is None:
            if len(cache) > _MOST_CACHED:
                cache.clear()
            cache[run] = sizes = tuple(
                len(word.encode()) for word in self.words(run, bool(is_last))
            )
        return sizes

    def words(self, run: str, is_last: bool) -> list[str]:
        """The words of a run of text between spaces, which may be the last of its sentence."""
        words: list[str] = []
        for place, part in enumerate(_ADDRESS.split(run) if len(run) < 2000 else [run]):
            if place % 2:
                words.append(part)
            elif part:
                pieces = self._with_full_stops(self._pieces(part), is_last)
                words += pieces if self._known is None else self._known.fitted(pieces)
        return words

    def _pieces(self, text: str) -> list[str]:
        """By Unicode's rules, but that `...` and `--` are one piece each."""
        pieces, start = [], 0
        for segment, same in itertools.groupby(segments(self._splitting.as_letters(text))):
            count = len(list(same))
            sizes = [count] if segment in _REPEATED_MARKS else [len(segment)] * count
            for size in sizes:
                pieces.append(text[start : start + size])
                start += size
        return pieces

    def _with_full_stops(self, pieces: list[str], is_last: bool) -> list[str]:
        """With each abbreviation's and ordinal's full stop joined to it."""
        words: list[str] = []
        for place, piece in enumerate(pieces):
            if piece == "." and words:
                rest = "".join(pieces[place + 1 : place + 9])
                if self._keeps_stop(words[-1], is_last and bool(_CLOSERS_ONLY.fullmatch(rest))):
                    words[-1] += piece
                    continue
            words.append(piece)
        return words

    def _keeps_stop(self, word: str, ends_sentence: bool) -> bool:
        if ORDINAL.fullmatch(word):
            return self._splitting.has_ordinals and not ends_sentence
        return self._is_abbreviation(word) and not (ends_sentence and len(word) == 1)
