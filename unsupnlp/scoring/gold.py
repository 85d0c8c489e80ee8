"""A gold file, read in step with another file that must have the same words."""

import itertools
import logging
from collections.abc import Iterable, Iterator

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK, Sentence

log = logging.getLogger(__name__)


def same_word(first: str, second: str) -> bool:
    """Whether two files mean one word. Formats that have no place for a space write `_`."""
    return first == second or (
        normal_form(first).replace(" ", "_") == normal_form(second).replace(" ", "_")
    )


class GoldTags:
    """A gold file's tags, word by word. Where its sentences end makes no difference.

    With no `column`, they are UPOS if the first sentence has any, and else XPOS.
    """

    def __init__(self, reader: SentenceReader, column: str | None) -> None:
        self.name = reader.name
        self.column = column
        self._tagged = self._blank = 0
        self._tokens = self._read(reader)

    def _read(self, reader: SentenceReader) -> Iterator[tuple[Sentence, int, str, str]]:
        for sentence in reader:
            if sentence.words:
                self.column = self.column or ("UPOS" if sentence.has("UPOS") else "XPOS")
                tags = sentence.column(self.column, self.name, "--gold-column")
                self._blank += tags.count(BLANK)
                self._tagged += len(tags) - tags.count(BLANK)
                for index, (word, tag) in enumerate(zip(sentence.words, tags, strict=True)):
                    yield sentence, index, word, tag

    def take(self, sentence: Sentence, name: str, same: set[str] | None = None) -> list[str]:
        """The gold tags of the next sentence of the file `name`; fewer if the gold ends.

        `same` loses each column in which the sentence has a tag that the gold's own column lacks.
        """
        tags = []
        for place, (word, gold) in enumerate(zip(sentence.words, self._tokens, strict=False)):
            gold_sentence, index, gold_word, tag = gold
            if not same_word(word, gold_word):
                where = f"{self.name}:{gold_sentence.line_of(index)}"
                cause = f"the word is {word[:80]!r}, but {where} has {gold_word[:80]!r}"
                raise InputError.at(name, sentence.line_of(place), cause)
            tags.append(tag)
            if same:
                same -= {
                    column
                    for column in same
                    if _cell(sentence, column, place)
                    not in (BLANK, _cell(gold_sentence, column, index))
                }
        return tags

    def finish(self, name: str) -> None:
        """Check that the file `name` has left no gold word over, and that there were tags."""
        for sentence, index, word, _ in self._tokens:
            cause = f"{name} has ended, and this file goes on with {word[:80]!r}"
            raise InputError.at(self.name, sentence.line_of(index), cause)
        if self.column is None:
            raise InputError(f"{self.name}: there are no words to score")
        if not self._tagged:
            raise InputError(f"{self.name}: {self.column} is empty; --gold-column names another")
        if self._blank:
            log.warning(
                "%s: tokens whose %s is _, which counts as a tag: %d",
                self.name,
                self.column,
                self._blank,
            )


def _cell(sentence: Sentence, column: str, index: int) -> str:
    return sentence.columns[column][index] if column in sentence.columns else BLANK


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
