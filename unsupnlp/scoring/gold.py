"""A gold file, read in step with another file that must have the same words."""

import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK, Sentence

log = logging.getLogger(__name__)


def same_word(first: str, second: str) -> bool:
    """Whether two files mean one word. Formats that have no place for a space write `_`."""
    return first == second or (
        normal_form(first).replace(" ", "_") == normal_form(second).replace(" ", "_")
    )


@dataclass(frozen=True)
class Match:
    """A run of words that a batch shares with a batch of the gold file."""

    own: slice
    gold: Batch
    in_gold: slice
    tags: Column

    def gold_column(self, name: str) -> Column:
        return self.gold.column_or_blanks(name)[self.in_gold]


class GoldTags:
    """A gold file's tags, word by word. Where its sentences end makes no difference.

    With no `column`, they are UPOS if the first sentence has any, and else XPOS.
    """

    def __init__(self, reader: SentenceReader, column: str | None) -> None:
        self.name = reader.name
        self.column = column
        self._tagged = self._blank = 0
        self._coming = self._read(reader)
        self._current: tuple[Batch, Column] | None = None
        self._taken = 0

    def _read(self, reader: SentenceReader) -> Iterator[tuple[Batch, Column]]:
        for batch in reader.batches():
            if not batch.size:
                continue
            if self.column is None:
                self.column = "UPOS" if batch.has("UPOS")[batch.sentence_of(0)] else "XPOS"
            tags = batch.column(self.column, self.name, option("gold_column"))
            blank = int(np.count_nonzero(tags.equals(BLANK)))
            self._blank += blank
            self._tagged += len(tags) - blank
            yield batch, tags

    def _unfinished(self) -> tuple[Batch, Column] | None:
        """The batch that has the next gold word."""
        if self._current is None or self._taken == self._current[0].size:
            self._current, self._taken = next(self._coming, None), 0
        return self._current

    def take(self, batch: Batch, name: str) -> Iterator[Match]:
        """The gold for the next batch of the file `name`. It covers less if the gold ends."""
        done = 0
        while done < batch.size and (current := self._unfinished()):
            gold, tags = current
            count = min(batch.size - done, gold.size - self._taken)
            in_gold = slice(self._taken, self._taken + count)
            match = Match(slice(done, done + count), gold, in_gold, tags[in_gold])
            self._check_words(batch, match, name)
            done, self._taken = match.own.stop, in_gold.stop
            yield match

    def _check_words(self, batch: Batch, match: Match, name: str) -> None:
        words, gold_words = batch.columns["FORM"][match.own], match.gold_column("FORM")
        for place in np.flatnonzero(~words.equals(gold_words)).tolist():
            word, gold_word = words.at(place), gold_words.at(place)
            if not same_word(word, gold_word):
                line = match.gold.line_of(match.in_gold.start + place)
                where = f"{match.gold.file or self.name}:{line}"
                cause = f"the word is {word[:80]!r}, but {where} has {gold_word[:80]!r}"
                raise batch.error_at_word(match.own.start + place, name, cause)

    def finish(self, name: str) -> None:
        """Check that the file `name` has left no gold word over, and that there were tags."""
        if current := self._unfinished():
            word = current[0].columns["FORM"].at(self._taken)
            cause = f"{name} has ended, and this file goes on with {word[:80]!r}"
            raise current[0].error_at_word(self._taken, self.name, cause)
        if self.column is None:
            raise InputError(f"{self.name}: there are no words to score")
        if not self._tagged:
            remedy = f"{option('gold_column')} names another"
            raise InputError(f"{self.name}: {self.column} is empty; {remedy}")
        if self._blank:
            message = "%s: tokens whose %s is _, which counts as a tag: %d"
            log.warning(message, self.name, self.column, self._blank)


def paired(
    gold: Iterable[Sentence], predicted: Iterable[Sentence], names: tuple[str, str]
) -> Iterator[tuple[Sentence, Sentence]]:
    """Each sentence with its prediction, which has the same words, or none if the parser failed."""
    count = 0
    for count, (right, guess) in enumerate(itertools.zip_longest(gold, predicted), 1):
        if right is None or guess is None:
            longer, shorter = names if guess is None else names[::-1]
            cause = f"{shorter} has ended after {count - 1} sentences, and this file goes on"
            extra = right or guess
            raise InputError.at(extra.file or longer, extra.line, cause)
        for word, other in itertools.zip_longest(
            guess.words, guess.words and right.words, fillvalue=""
        ):
            if not same_word(word, other):
                found, wanted = (repr(each[:80]) if each else "no more" for each in (word, other))
                place = f"{right.file or names[0]}:{right.line}"
                cause = f"the sentence has {found} where {place} has {wanted}"
                raise InputError.at(guess.file or names[1], guess.line, cause)
        yield right, guess
    if not count:
        raise InputError(f"{names[0]}: there are no sentences to score")
