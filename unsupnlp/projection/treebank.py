"""The source side as CoNLL-U, matched with the bitext by their letters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unsupnlp.corpus.spelling import letters_of
from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.columns import Lists, offsets_of
from unsupnlp.formats.multiword import multiwords
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.projection.source import Source


class _Spelling(NamedTuple):
    """A sentence as a bitext may have it: its words' letters, or those of its tokens."""

    sentence: Sentence
    words: list[str]
    tokens: list[str]
    """As `words`, but the first word of a multiword token has the token, and the others nothing."""


class Treebank:
    """The source side as CoNLL-U, read in step with the bitext.

    The two need only have the same letters, so the bitext may be raw or split in any way.
    """

    def __init__(self, reader: SentenceReader, bitext: BitextReader) -> None:
        self.name, self._bitext = reader.name, bitext
        self._coming = (each for batch in reader.batches() for each in _spellings(batch))

    def take(self, tokens: Lists, first_line: int) -> Source:
        """The labels for the next pairs, whose source sides have these `tokens`."""
        sentences, widths, offsets = [], list[int](), [0]
        for line, own in enumerate(Lists(tokens.values.mapped(letters_of), tokens.offsets)):
            for sentence, words in self._covering(own, first_line + line):
                sentences.append(sentence)
                widths += map(len, words)
            offsets.append(len(sentences))
        source = Source.of(sentences, np.array(offsets), self.name)
        source.widths[:] = widths
        return source

    def finish(self) -> None:
        if (extra := next(self._coming, None)) is not None:
            cause = f"{self._bitext.name} has ended, and this file goes on"
            raise InputError.at(self.name, extra.sentence.line, cause)

    def _covering(self, tokens: list[str], line: int) -> Iterator[tuple[Sentence, list[str]]]:
        """The next sentences, which together must have the letters of these tokens."""
        text, done = "".join(tokens), 0
        while done < len(text):
            if (spelling := next(self._coming, None)) is None:
                where, word = self._bitext.place_of(line), _token_at(tokens, done)
                raise InputError(
                    f"{where}: {self.name} has ended, and the source goes on with {word}"
                )
            ways = spelling.tokens, spelling.words
            words = next((way for way in ways if text.startswith("".join(way), done)), None)
            if words is None:
                raise self._difference(spelling, tokens, done, line)
            yield spelling.sentence, words
            done += sum(map(len, words))

    def _difference(
        self, spelling: _Spelling, tokens: list[str], done: int, line: int
    ) -> InputError:
        """The first word that is not in the bitext, in the way of spelling that gets furthest."""
        text, differences = "".join(tokens), []
        for words in (spelling.tokens, spelling.words):
            starts = offsets_of(list(map(len, words))).tolist()
            word = next(
                n for n, own in enumerate(words) if not text.startswith(own, done + starts[n])
            )
            differences.append((starts[word], word, words[word]))
        start, word, letters = max(differences)
        where, other = self._bitext.place_of(line), _token_at(tokens, done + start)
        cause = f"the word is {letters[:80]!r}, but the source side of {where} has {other}"
        return InputError.at(self.name, spelling.sentence.line_of(word), cause)


def _token_at(tokens: list[str], letter: int) -> str:
    """For a message: the token that has this letter of their text."""
    for token in tokens:
        if (letter := letter - len(token)) < 0:
            return repr(token[:80])
    return "no more"


def _spellings(batch: Batch) -> Iterator[_Spelling]:
    batch = batch[batch.lengths > 0]
    letters = Lists(batch.columns["FORM"].mapped(letters_of), batch.offsets)
    for sentence, words, lines in zip(batch, letters, batch.other_lines.texts, strict=True):
        tokens = list(words)
        for form, start, stop in multiwords(lines, batch.columns, len(words)):
            tokens[start:stop] = [letters_of(form), *[""] * (stop - start - 1)]
        yield _Spelling(sentence, words, tokens)
