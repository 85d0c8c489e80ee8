"""Documents: a line of text each, a file of a folder each, or marked out in CoNLL."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from unsupnlp.errors import InputError
from unsupnlp.formats.conll import DOCUMENT_START
from unsupnlp.formats.detect import names_format
from unsupnlp.formats.lines import Lines, batches, files_in
from unsupnlp.formats.reader import DECIDING_LINES, SentenceReader, is_prose
from unsupnlp.formats.sentence import Sentence

MAX_DOCUMENT_WORDS = 10_000_000

_DECIDING_FILES = 20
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
        self._encoding, self._format, self._tokenize = encoding, format, tokenize
        self._reader: SentenceReader | None = None
        if not os.path.isdir(path):
            self._reader = self._open(path, format, tokenize, replay)
            self.name, self.splits_prose = self._reader.name, self._reader.splits_prose
            return
        self.name, self._files = path, files_in(path)
        # Files whose names give no format are all of one, so that a text may start like a table.
        plain = [file for file in self._files if format or not names_format(file)]
        shown = Counter(self._open(file, format, False).format for file in plain[:_DECIDING_FILES])
        self._plain_format = max(["text", *shown], key=shown.__getitem__)
        if tokenize is None and self._plain_format == "text":
            lines = itertools.chain.from_iterable(Lines(file, encoding) for file in plain)
            self._tokenize = is_prose(list(itertools.islice(lines, DECIDING_LINES)), path)
        self.splits_prose = self._plain_format == "text" and bool(self._tokenize)

    def _open(
        self, path: str, format: str | None, tokenize: bool | None, replay: bool = False
    ) -> SentenceReader:
        return SentenceReader(
            path,
            format,
            encoding=self._encoding,
            tokenize=tokenize,
            replay=replay,
            whole_lines=True,
        )

    def _document_in(self, file: str) -> list[str]:
        format = self._format if names_format(file) else self._plain_format
        return _joined(self._open(file, format, self._tokenize), file)

    def would_wait(self) -> bool:
        return self._reader is not None and self._reader.would_wait()

    def __iter__(self) -> Iterator[list[str]]:
        if self._reader is None:
            return map(self._document_in, self._files)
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
