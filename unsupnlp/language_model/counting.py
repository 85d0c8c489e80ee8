"""One pass over a corpus counts the grams of every level; then each level is sorted."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.language_model.trie import GramCounter
from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, option
from unsupnlp.language_model.grams import (
    FIRST_WORD,
    START,
    UNKNOWN,
    UNKNOWN_SPELLINGS,
    Grams,
    Numbers,
    Places,
    with_boundaries,
)
from unsupnlp.language_model.options import MAX_GRAMS
from unsupnlp.spool import Spool

_KEY_BITS = 63


@dataclass(frozen=True)
class CountedText:
    """A training text, with what it takes to score it with no search."""

    corpus: Corpus
    symbols: NDArray[np.int32]
    """For each of the corpus's words."""
    longest: Spool
    """The longest gram that ends at each place, as the counter numbered it."""
    numbers: list[NDArray[np.intp]]
    """By level, the counter's number for each gram."""

    def parts(
        self, by_level: list[NDArray[np.float32]]
    ) -> Iterator[tuple[Places, NDArray[np.float32]]]:
        """Each part's symbols, and for each place, the value of its longest gram."""
        values = np.empty(sum(map(len, by_level)), np.float32)
        for numbers, own in zip(self.numbers, by_level, strict=True):
            values[numbers] = own
        start = 0
        for text in _texts(self.corpus, self.symbols):
            yield text, values.take(self.longest[start : start + len(text)])
            start += len(text)


def count_grams(corpus: Corpus, order: int) -> tuple[Grams, CountedText]:
    """Count the grams up to `order`, leaving out levels that no sentence is long enough for.

    A word that is spelled `<unk>` or `<UNK>` counts as the unknown word.
    """
    is_word = ~np.fromiter(map(set(UNKNOWN_SPELLINGS).__contains__, corpus.words), bool)
    words = list(itertools.compress(corpus.words, is_word.tolist()))
    symbols = np.where(is_word, FIRST_WORD - 1 + is_word.cumsum(), UNKNOWN).astype(np.int32)
    tally = _Tally(FIRST_WORD + len(words), min(order, int(np.diff(corpus.offsets).max()) + 2))
    longest = Spool(np.int32, map(tally.add, _texts(corpus, symbols)))
    grams, numbers = tally.sorted(words)
    return grams, CountedText(corpus, symbols, longest, numbers)


def _texts(corpus: Corpus, symbols: NDArray[np.int32]) -> Iterator[Places]:
    return (with_boundaries(symbols.take(part.tokens), part.offsets) for part in corpus.parts())


def _sorted(keys: Numbers) -> tuple[Numbers, Numbers]:
    """The keys in order, and where each was. They may be overwritten."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > _KEY_BITS:
        ranking = np.argsort(keys)
        return keys.take(ranking), ranking
    keys <<= bits  # with its place in its low bits, since `sort` is far quicker than `argsort`
    keys |= np.arange(len(keys))
    keys.sort()
    ranking = keys & ((1 << bits) - 1)
    keys >>= bits
    return keys, ranking


class _Tally:
    def __init__(self, symbols: int, levels: int) -> None:
        self._counter, self._unigrams = GramCounter(symbols), np.zeros(symbols, np.int64)
        self._runs: list[list[range]] = [[] for _ in range(1, levels)]
        """For each level above the first, where its grams are among the counter's."""

    def add(self, text: Places) -> Places:
        """Count a part of the text, and return the longest gram that ends at each place."""
        self._unigrams += np.bincount(text, minlength=len(self._unigrams))
        grams, longest = text, text.copy()
        for runs in self._runs:
            start = len(self._counter)
            grams = self._counter.add(text, grams)
            runs.append(range(start, len(self._counter)))
            np.maximum(longest, grams, out=longest)  # a gram is numbered after its suffix
            if len(self._unigrams) + len(self._counter) > MAX_GRAMS:
                raise InputError(
                    f"the text passes the limit of {MAX_GRAMS:,} n-grams; lower {option('order')}"
                )
        return longest

    def sorted(self, words: list[str]) -> tuple[Grams, list[NDArray[np.intp]]]:
        """The trie, and by level the counter's number for each gram. The counter is let go."""
        found, totals, shorter = self._counter.grams()
        del self._counter
        symbols = len(self._unigrams)
        keys: list[Numbers] = [np.arange(symbols)]
        numbers, suffixes, counts = [np.arange(symbols)], [np.zeros(0, np.int32)], [self._unigrams]
        counts[0][START] = 0
        places = np.empty(symbols + len(found), np.int32)  # by number, each in its own level
        for runs in self._runs:
            places[numbers[-1]] = np.arange(len(keys[-1]), dtype=np.int32)
            own = np.concatenate([np.arange(run.start, run.stop) for run in runs])
            unsorted = found.take(own)
            contexts = unsorted // symbols
            contexts -= places.take(contexts)
            contexts *= symbols
            unsorted -= contexts
            del contexts
            in_order, ranking = _sorted(unsorted)
            own = own.take(ranking)
            keys.append(in_order)
            numbers.append(symbols + own)
            suffixes.append(places.take(shorter.take(own)))
            counts.append(totals.take(own).astype(np.int64))
            np.subtract.at(counts[-2], suffixes[-1], counts[-1])
        return Grams(words, keys, suffixes, counts), numbers
