"""A gold file, read in step with another file that must have the same words."""

import itertools
from collections.abc import Iterable, Iterator

from unsupnlp.corpus import normal_form
from unsupnlp.errors import InputError
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK, Sentence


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
        self.any_tag = False
        self._tokens = self._read(reader)

    def _read(self, reader: SentenceReader) -> Iterator[tuple[Sentence, int, str, str]]:
        for sentence in reader:
            if sentence.words:
                self.column = self.column or ("UPOS" if sentence.has("UPOS") else "XPOS")
                tags = sentence.column(self.column, self.name, "--gold-column")
                self.any_tag = self.any_tag or any(tag != BLANK for tag in tags)
                for index, (word, tag) in enumerate(zip(sentence.words, tags, strict=True)):
                    yield sentence, index, word, tag

    def take(self, sentence: Sentence, name: str) -> list[str]:
        """The gold tags of the next sentence of the file `name`; fewer if the gold ends."""
        tags = []
        for place, (word, gold) in enumerate(zip(sentence.words, self._tokens, strict=False)):
            gold_sentence, index, gold_word, tag = gold
            if not same_word(word, gold_word):
                where = f"{self.name}:{gold_sentence.line_of(index)}"
                cause = f"the word is {word[:80]!r}, but {where} has {gold_word[:80]!r}"
                raise InputError.at(name, sentence.line_of(place), cause)
            tags.append(tag)
        return tags

    def finish(self, name: str) -> None:
        """Check that the file `name` has left no gold word over, and that there were tags."""
        for sentence, index, word, _ in self._tokens:
            cause = f"{name} has ended, and this file goes on with {word[:80]!r}"
            raise InputError.at(self.name, sentence.line_of(index), cause)
        if self.column is None:
            raise InputError(f"{self.name}: there are no words to score")
        if not self.any_tag:
            raise InputError(f"{self.name}: {self.column} is empty; --gold-column names another")


def paired(
    gold: Iterable[Sentence], predicted: Iterable[Sentence], names: tuple[str, str]
) -> Iterator[tuple[Sentence, Sentence]]:
    """Each sentence with its prediction, which has the same words, or none if the parser failed."""
    count = 0
    for count, (right, guess) in enumerate(itertools.zip_longest(gold, predicted), 1):
        if right is None or guess is None:
            longer, shorter = names if guess is None else names[::-1]
            cause = f"{shorter} has ended after {count - 1} sentences, and this file goes on"
            raise InputError.at(longer, (right or guess).line, cause)
        for word, other in itertools.zip_longest(
            guess.words, guess.words and right.words, fillvalue=""
        ):
            if not same_word(word, other):
                found, wanted = (repr(each[:80]) if each else "no more" for each in (word, other))
                cause = f"the sentence has {found} where {names[0]}:{right.line} has {wanted}"
                raise InputError.at(names[1], guess.line, cause)
        yield right, guess
    if not count:
        raise InputError(f"{names[0]}: there are no sentences to score")
