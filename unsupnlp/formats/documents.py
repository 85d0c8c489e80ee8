"""Documents: a line of text each, a file of a folder each, or marked out in CoNLL."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator

from unsupnlp.errors import InputError
from unsupnlp.formats.conll import DOCUMENT_START
from unsupnlp.formats.lines import Lines, batches, files_in
from unsupnlp.formats.reader import DECIDING_LINES, SentenceReader, is_prose
from unsupnlp.formats.sentence import Sentence

MAX_DOCUMENT_WORDS = 10_000_000

_NEW_DOCUMENT = re.compile(rf"#\s*newdoc\b|{DOCUMENT_START}")


class DocumentReader:
    """Each document's words. It takes what a `SentenceReader` does."""

    def __init__(
        self,
        path: str,
        format: str | None = None,
        *,
        encoding: str = "utf-8",
        tokenize: bool | None = None,
        replay: bool = False,
    ) -> None:
        def reader(path: str) -> SentenceReader:
            return SentenceReader(
                path, format, encoding=encoding, tokenize=tokenize, replay=replay, whole_lines=True
            )

        self._open, self._files = reader, files_in(path) if os.path.isdir(path) else []
        self._reader = None if os.path.isdir(path) else reader(path)
        self.name = self._reader.name if self._reader else path
        if self._files and tokenize is None and format in (None, "text"):
            lines = itertools.chain.from_iterable(Lines(file, encoding) for file in self._files)
            tokenize = is_prose(list(itertools.islice(lines, DECIDING_LINES)), path)

    def would_wait(self) -> bool:
        return self._reader is not None and self._reader.would_wait()

    def __iter__(self) -> Iterator[list[str]]:
        if self._reader is None:
            return (_joined(self._open(file), file) for file in self._files)
        if self._reader.format == "nltk":
            groups = itertools.groupby(self._reader, lambda sentence: sentence.file)
            return (_joined(own, self.name) for _, own in groups)
        if self._reader.format.startswith("conll"):
            return self._marked(iter(self._reader))
        return (list(sentence.words) for sentence in self._reader)

    def _marked(self, sentences: Iterator[Sentence]) -> Iterator[list[str]]:
        """Sentences that come before any mark are a document each."""
        marks = 0

        def document(sentence: Sentence) -> tuple[int, int]:
            nonlocal marks
            marks += any(_NEW_DOCUMENT.match(line) for _, line in sentence.other_lines)
            return marks, 0 if marks else sentence.line

        for (is_marked, _), own in itertools.groupby(sentences, document):
            if (words := _joined(own, self.name)) or is_marked:
                yield words

    def batches(self, tokens: int) -> Iterator[list[list[str]]]:
        """Lists of about so many tokens, or what a pipe has sent so far."""
        return batches(self, self.would_wait, lambda words: 20 + len(words), tokens)


def _joined(sentences: Iterable[Sentence], name: str) -> list[str]:
    words: list[str] = []
    for sentence in sentences:
        words += sentence.words
        if len(words) > MAX_DOCUMENT_WORDS:
            cause = f"the document passes the limit of {MAX_DOCUMENT_WORDS:,} words"
            raise InputError.at(name, sentence.line, cause)
    return words
