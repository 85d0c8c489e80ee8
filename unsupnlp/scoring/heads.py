"""Dependency heads against gold ones, beside the two chains that need no model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unsupnlp.errors import InputError
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.scoring.gold import paired


def with_words(reader: SentenceReader) -> Iterator[Sentence]:
    return (sentence for sentence in reader if sentence.words)


def heads_of(sentence: Sentence, name: str) -> list[int]:
    if "HEAD" not in sentence.columns:
        raise InputError.at(name, sentence.line, "there is no HEAD column")
    values = sentence.columns["HEAD"]
    for index, value in enumerate(values):
        is_number = value.isascii() and value.isdecimal() and len(value) < 9
        if not is_number or int(value) > len(values):
            cause = f"HEAD is {value[:80]!r}, which is neither 0 nor a word of its sentence"
            raise InputError.at(name, sentence.line_of(index), cause)
    return list(map(int, values))


class HeadCounts:
    """Gold PUNCT counts only with `punctuation`. The chains pass over what does not count."""

    def __init__(self, punctuation: bool = False) -> None:
        self._punctuation = punctuation
        self.words = 0
        self._right: Counter[str] = Counter()

    @classmethod
    def read(
        cls, gold: SentenceReader, predicted: SentenceReader, punctuation: bool
    ) -> "HeadCounts":
        counts = cls(punctuation)
        for right, guess in paired(
            with_words(gold), with_words(predicted), (gold.name, predicted.name)
        ):
            counts.add(right, heads_of(right, gold.name), heads_of(guess, predicted.name))
        return counts

    def add(self, gold: Sentence, right: Sequence[int], found: Sequence[int]) -> None:
        tags = gold.columns.get("UPOS", ["_"] * len(right))
        counted = [n for n, tag in enumerate(tags, 1) if self._punctuation or tag != "PUNCT"]
        self.words += len(counted)
        for before, word, after in zip([0, *counted], counted, [*counted[1:], 0], strict=False):
            head, guess = right[word - 1], found[word - 1]
            self._right["uas"] += guess == head
            self._right["undirected"] += guess == head or (guess > 0 and right[guess - 1] == word)
            self._right["next_word_uas"] += after == head
            self._right["previous_word_uas"] += before == head

    def scores(self) -> dict[str, float]:
        names = "uas", "undirected", "next_word_uas", "previous_word_uas"
        return {name: 100 * self._right[name] / max(1, self.words) for name in names}
