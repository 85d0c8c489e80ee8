"""Documents: a line of text or a row each, a file of a folder each, or marked out in CoNLL."""

import itertools
import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from unsupnlp.errors import OptionError, option
from unsupnlp.formats import nltk_corpus
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column, Lists, cut_by_weight
from unsupnlp.formats.conll import DOCUMENT_START
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.records import batched
from unsupnlp.formats.sources import Data

log = logging.getLogger(__name__)

MAX_DOCUMENT_WORDS = 10_000_000

_NEW_DOCUMENT = pattern(rf"#\s*newdoc\b(?:\s*id\s*=\s*(.*))?|{DOCUMENT_START}")
_TOKENS_PER_DOCUMENT = 20  # what a document itself costs, so that a batch of empty ones is bounded

Document = tuple[str, Column]
"""Its name and its words."""


class DocumentReader:
    """Each document's words. With `chunk`, each is cut into pieces of so many, which count as such.

    It takes the keywords of a `SentenceReader`. While `names` is a queue, each document or piece
    adds its name and its number from 1 to it.
    """

    def __init__(
        self, data: Data, from_: str | None = None, *, chunk: int | None = None, **reading: Any
    ) -> None:
        OptionError.check_range("chunk", chunk, 1, MAX_DOCUMENT_WORDS)
        self._has_rows = bool(reading.get("field"))
        self._has_ids = reading.get("id_field") is not None
        if self._has_ids and not self._has_rows:
            raise OptionError(f"{option('id_field')} needs {option('field')}")
        self._reader = reader = SentenceReader(data, from_, whole_lines=True, **reading)
        self.name, self.path, self.splitter = reader.name, reader.path, reader.splitter
        self.chunk, self._has_told = chunk, False
        if reader.looks_wrapped():
            remedy = "in a folder, each file is one"
            log.warning("%s: its lines look wrapped, but each is a document; %s", self.name, remedy)
        self.names: deque[tuple[str, int]] | None = None

    def would_wait(self) -> bool:
        return self._reader.would_wait()

    def __iter__(self) -> Iterator[list[str]]:
        return itertools.chain.from_iterable(self.batches())

    def batches(self, tokens: int = 1 << 16) -> Iterator[Lists]:
        """One pass. A batch has about so many tokens, or what a pipe has sent so far."""
        for names, whole in self._documents(tokens):
            documents, counts = _in_pieces(whole, self.chunk)
            if self.names is not None:
                numbered = zip(names, counts, strict=True)
                self.names += ((name, n + 1) for name, count in numbered for n in range(count))
            for part in cut_by_weight(_TOKENS_PER_DOCUMENT + documents.lengths, tokens):
                yield documents[part]

    def _documents(self, tokens: int) -> Iterator[tuple[Iterable[str], Lists]]:
        reader = self._reader
        if reader.files is not None and not self._has_rows:
            documents = self._by_file(reader.files)
        elif (reader.path or "").startswith(nltk_corpus.PREFIX):
            files = itertools.groupby(reader.batches(), lambda batch: str(batch.file))
            documents = ((file, _joined(batches, self.name)) for file, batches in files)
        elif reader.format.startswith("conll"):
            documents = self._by_mark()
        else:
            yield from self._by_line()
            return
        weighed = batched(
            documents, self.would_wait, lambda d: _TOKENS_PER_DOCUMENT + len(d[1]), tokens
        )
        for group in weighed:
            yield [name for name, _ in group], Lists.of_columns([words for _, words in group])

    def _by_line(self) -> Iterator[tuple[Iterable[str], Lists]]:
        ids = self._reader.ids = deque[str]() if self._has_ids else None
        first = 1
        for batch in self._reader.batches():
            numbers = range(first, first := first + len(batch))
            yield (
                (map(str, numbers) if ids is None else [ids.popleft() for _ in numbers]),
                batch.words,
            )

    def _by_file(self, files: list[str]) -> Iterator[Document]:
        """An empty file is a document too."""
        groups = itertools.groupby(self._reader.batches(), lambda batch: batch.file)
        found, batches = next(groups, (None, iter(())))
        for path in files:
            yield os.path.relpath(path, self.name), _joined(batches if path == found else (), path)
            if path == found:
                found, batches = next(groups, (None, iter(())))

    def _by_mark(self) -> Iterator[Document]:
        """Each sentence that comes before any mark is a document by itself."""
        name, parts, number, has_marks = "", list[Column](), 0, False
        for batch in self._reader.batches():
            starts = _marks(batch)
            first_mark = 0 if has_marks else min(starts, default=len(batch))
            has_marks = has_marks or bool(starts)
            starts |= dict.fromkeys(np.flatnonzero(batch.lengths[:first_mark]).tolist(), "")
            bounds = [0, *sorted(starts), len(batch)]
            for place, (first, last) in enumerate(itertools.pairwise(bounds)):
                if place:
                    if number:
                        yield name, Column.concatenated(parts)
                    number += 1
                    name, parts = starts[first] or str(number), []
                _extend(parts, batch, slice(*batch.offsets[[first, last]].tolist()), self.name)
        if number:
            yield name, Column.concatenated(parts)
        if number > 1 and not has_marks and not self._has_told:
            cause = f"it has no `# newdoc` or {DOCUMENT_START}, so each sentence is a document"
            log.warning("%s: %s", self.name, cause)
            self._has_told = True


def _marks(batch: Batch) -> dict[int, str]:
    """The sentences that start a document, each with its id or ""."""
    comments = batch.other_lines.texts
    owners = np.arange(len(batch)).repeat(comments.lengths).tolist()
    matches = zip(owners, map(_NEW_DOCUMENT.match, comments.values.strings()), strict=True)
    return {owner: match[1] or "" for owner, match in matches if match}


def _in_pieces(documents: Lists, size: int | None) -> tuple[Lists, list[int]]:
    """The pieces, and how many each document has. An empty one has one."""
    if size is None:
        return documents, [1] * len(documents)
    counts = np.maximum(1, -(-documents.lengths // size))
    places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    starts = documents.offsets[:-1].repeat(counts) + size * places
    return Lists(documents.values, np.hstack([starts, documents.offsets[-1]])), counts.tolist()


def _joined(batches: Iterable[Batch], name: str) -> Column:
    parts: list[Column] = []
    for batch in batches:
        _extend(parts, batch, slice(0, batch.size), name)
    return Column.concatenated(parts)


def _extend(parts: list[Column], batch: Batch, words: slice, name: str) -> None:
    room = MAX_DOCUMENT_WORDS - sum(map(len, parts))
    if words.stop - words.start > room:
        cause = f"the document passes the limit of {MAX_DOCUMENT_WORDS:,} words"
        raise batch.error_at(batch.sentence_of(words.start + room), name, cause)
    parts.append(batch.columns["FORM"][words])
