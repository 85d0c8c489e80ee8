"""Documents: a line of text each, a file of a folder each, or marked out in CoNLL."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from unsupnlp.errors import InputError
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, Mask, cut_by_weight
from unsupnlp.formats.conll import DOCUMENT_START
from unsupnlp.formats.detect import format_named
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.reader import DECIDING_LINES, SentenceReader, is_prose
from unsupnlp.formats.records import batched
from unsupnlp.formats.sources import Data, files_in, is_path, path_of

MAX_DOCUMENT_WORDS = 10_000_000

_DECIDING_FILES = 20
_NEW_DOCUMENT = re.compile(rf"#\s*newdoc\b|{DOCUMENT_START}")
_TOKENS_PER_DOCUMENT = 20  # what a document itself costs, so that a batch of empty ones is bounded


class DocumentReader:
    """Each document's words. It takes what a `SentenceReader` does."""

    def __init__(
        self,
        data: Data,
        format: str | None = None,
        *,
        encoding: str = "utf-8",
        tokenize: bool | None = None,
        replay: bool = False,
        name: str = "<data>",
    ) -> None:
        self.path = path_of(data)
        self._encoding, self._format, self._splits = encoding, format, tokenize
        self._reader: SentenceReader | None = None
        self.name = name
        if not (is_path(data) and os.path.isdir(data)):
            self._reader = self._open(data, format, tokenize, replay)
            self.name, self.splits_prose = self._reader.name, self._reader.splits_prose
            return
        self.name, self._files = os.fspath(data), files_in(os.fspath(data))
        # Files whose names give no format are all of one, so that a text may start like a table.
        plain = [file for file in self._files if format or not format_named(file)]
        shown = Counter(self._open(file, format, False).format for file in plain[:_DECIDING_FILES])
        self._plain_format = max(["text", *shown], key=shown.__getitem__)
        if tokenize is None and self._plain_format == "text":
            lines = itertools.chain.from_iterable(Lines(file, encoding) for file in plain)
            self._splits = is_prose(list(itertools.islice(lines, DECIDING_LINES)), self.name)
        self.splits_prose = self._plain_format == "text" and bool(self._splits)

    def _open(
        self, data: Data, format: str | None, tokenize: bool | None, replay: bool = False
    ) -> SentenceReader:
        return SentenceReader(
            data,
            format,
            encoding=self._encoding,
            tokenize=tokenize,
            replay=replay,
            whole_lines=True,
            name=self.name,
        )

    def would_wait(self) -> bool:
        return self._reader is not None and self._reader.would_wait()

    def __iter__(self) -> Iterator[list[str]]:
        return itertools.chain.from_iterable(self.batches())

    def batches(self, tokens: int = 1 << 16) -> Iterator[Lists]:
        """One pass. A batch has about so many tokens, or what a pipe has sent so far."""
        if self._reader is None:
            documents: Iterator[Column] = map(self._document_in, self._files)
        elif self._reader.format == "nltk":
            files = itertools.groupby(self._reader.batches(), lambda batch: batch.file)
            documents = (_one_document(batches, self.name) for _, batches in files)
        elif self._reader.format.startswith("conll"):
            documents = _documents(self._reader.batches(), _Marks(), self.name)
        else:
            return _line_by_line(self._reader.batches(), tokens)
        groups = batched(
            documents, self.would_wait, lambda own: _TOKENS_PER_DOCUMENT + len(own), tokens
        )
        return map(Lists.of_columns, groups)

    def _document_in(self, file: str) -> Column:
        format = self._format if format_named(file) else self._plain_format
        return _one_document(self._open(file, format, self._splits).batches(), file)


def _line_by_line(batches: Iterable[Batch], tokens: int) -> Iterator[Lists]:
    for batch in batches:
        for part in cut_by_weight(_TOKENS_PER_DOCUMENT + batch.lengths, tokens):
            yield batch.words[part]


class _Marks:
    """Finds the sentences that start a document. Those before any mark are a document each."""

    def __init__(self) -> None:
        self._has_seen_one = False

    def __call__(self, batch: Batch) -> Mask:
        comments = batch.other_lines.texts
        is_mark = [bool(_NEW_DOCUMENT.match(line)) for line in comments.values.strings()]
        is_marked = comments.counts(np.array(is_mark, bool)) > 0
        is_before_any = (is_marked.cumsum() == 0) & (not self._has_seen_one)
        self._has_seen_one |= bool(is_marked.any())
        return np.asarray(is_marked | (is_before_any & (batch.lengths > 0)))


def _documents(
    batches: Iterable[Batch], starts_in: Callable[[Batch], Mask], name: str
) -> Iterator[Column]:
    """The words from each sentence that starts a document up to the next one that does."""
    parts: list[Column] | None = None
    for batch in batches:
        starts = np.flatnonzero(starts_in(batch))
        cuts = batch.offsets[[0, *starts, len(batch)]].tolist()
        for place, (start, stop) in enumerate(itertools.pairwise(cuts)):
            if place:
                if parts is not None:
                    yield Column.concatenated(parts)
                parts = []
            if parts is not None:
                _extend(parts, batch, slice(start, stop), name)
    if parts is not None:
        yield Column.concatenated(parts)


def _one_document(batches: Iterable[Batch], name: str) -> Column:
    parts: list[Column] = []
    for batch in batches:
        _extend(parts, batch, slice(0, batch.size), name)
    return Column.concatenated(parts)


def _extend(parts: list[Column], batch: Batch, words: slice, name: str) -> None:
    room = MAX_DOCUMENT_WORDS - sum(map(len, parts))
    if words.stop - words.start > room:
        line = int(batch.lines[batch.sentence_of(words.start + room)])
        cause = f"the document passes the limit of {MAX_DOCUMENT_WORDS:,} words"
        raise InputError.at(name, line, cause)
    parts.append(batch.columns["FORM"][words])
