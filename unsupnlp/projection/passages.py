"""One side of some pairs, as sentences. A pair's side is a passage, which has any number."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.options import SIDES
from unsupnlp.corpus.spelling import letters_of
from unsupnlp.errors import option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.columns import Column, Lists, Mask, Offsets
from unsupnlp.formats.lines import Block
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.reading import Reading
from unsupnlp.formats.splitting import Splitter, Splitting, survey
from unsupnlp.model import Job
from unsupnlp.spool import Shelf

log = logging.getLogger(__name__)


def each_word(function: Callable[[str], Any], words: Column, dtype: type = bool) -> NDArray[Any]:
    """`function` of each word. It is called once for each distinct one."""
    spellings, tokens = words.distinct()
    return np.array(list(map(function, spellings)), dtype)[tokens]


def widths_of(words: Column) -> NDArray[np.int64]:
    """How many letters each word has."""
    return each_word(lambda word: len(letters_of(word)), words, np.int64)


@dataclass(frozen=True, eq=False)
class Passages:
    sentences: Batch
    """Only those that have words."""
    offsets: Offsets
    """Passage i has the sentences from `offsets[i]` to `offsets[i + 1]`."""

    @classmethod
    def of_lines(cls, sentences: Batch, first_line: int, count: int) -> "Passages":
        """Of `count` lines, from the sentences that were read from them."""
        sentences = sentences[sentences.lengths > 0]
        starts = np.searchsorted(sentences.lines, first_line + np.arange(count + 1))
        return cls(sentences, starts.astype(np.int64))

    @property
    def words(self) -> Lists:
        """Each passage's words."""
        return Lists(self.sentences.columns["FORM"], self.sentences.offsets[self.offsets])

    def in_passages_with(self, words: NDArray[np.int64]) -> Mask:
        """For each word, whether its passage has any of these."""
        own, is_given = self.words, np.zeros(self.sentences.size, bool)
        is_given[words] = True
        return own.counts(is_given).repeat(own.lengths) > 0


class SideSplitter:
    """Splits the source (0) or the target (1) of the `pairs`, each pair by itself."""

    def __init__(self, pairs: Shelf[Pairs], side: int, reader: BitextReader, job: Job) -> None:
        self._pairs, self._side, self._reader = pairs, side, reader
        characters = job.word_characters if side else None
        self._reading = Reading(tokenize=job.tokenize, word_characters=characters)

    @cached_property
    def own(self) -> Splitter:
        """What all the text of this side teaches."""
        chosen = self._reading.over(Splitting())
        if chosen.tokenize is False or self._reader.is_split(self._side):
            return Splitter(chosen)

        def blocks() -> Iterator[Block]:
            return (_block_of(pairs[self._side]) for pairs in self._pairs)

        splitting, known = survey(blocks, chosen, may_be_wrapped=False)
        if chosen.tokenize is None and splitting.tokenize:
            side, remedy = SIDES[self._side], f"{option('tokenize', False)} keeps its tokens"
            log.info("%s: reading the %s as prose (%s)", self._reader.name, side, remedy)
        return Splitter(splitting, known)

    def like(self, trained: Splitter) -> Splitter:
        """A model's splitter, with what the user has chosen, and joining no lines."""
        return trained.with_rules(self._reading.over(trained.splitting).replaced(margin=0))

    def split(self, tokens: Lists, first_line: int, splitter: Splitter | None = None) -> Passages:
        """By default as this side's `own` text teaches. Lists of words stay as they are."""
        if self._reader.is_split(self._side):
            sentences = Batch.of_words(tokens, first_line).replaced(is_from_python=True)
        else:
            sentences = (splitter or self.own).sentences(tokens, first_line)
        return Passages.of_lines(sentences, first_line, len(tokens))


def _block_of(tokens: Lists) -> Block:
    ends = Column.repeated("\n", len(tokens))
    return Block(Column.joined([tokens.joined(), ends], "").data, 1)
