"""Any input as sentences: picks the reader, and says what it took plain text to be."""

import itertools
import logging
import os
from collections.abc import Iterator

import numpy as np

from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import INPUT_FORMATS, check_encoding, conll, nltk_corpus, penn, prose, text
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.detect import detect_format, is_preamble
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Items, files_in, is_path, path_of

log = logging.getLogger(__name__)

DECIDING_LINES = 100
_LONGEST_PREAMBLE = 10_000


def _looks_tagged(head: list[str]) -> bool:
    tokens = [token for line in head for token in text.split_tokens(line[:10_000])]
    return bool(tokens) and all("/" in token for token in tokens)


def is_prose(head: list[str], name: str) -> bool:
    """Decides from the first lines, and says what it has decided."""
    if found := prose.looks_like_prose(head):
        log.info("%s: reading it as prose (%s keeps its tokens)", name, option("tokenize", False))
    elif any(line.strip(" \t") for line in head):
        remedy = option("tokenize", True)
        log.info("%s: reading it as tokenised text (%s splits prose)", name, remedy)
    if _looks_tagged(head):
        remedy = option("from", "tagged")
        log.warning("%s: if this is word/TAG, say %s, or name it *.tagged", name, remedy)
    return found


class SentenceReader:
    """The sentences of a path, of stdin (`-`), of `nltk:NAME` or of an iterable, when needed.

    `format` and `tokenize` are decided from the start of the input where they are None, and
    `plain_format` is taken for input that shows no other. With `replay`, a pipe too can be read
    again. With `whole_lines`, prose is split into words, and each line or text stays one sentence.
    Text that `may_be_tagged` is word/TAG if its first lines have a slash in every token. Messages
    call an iterable by `name`.
    """

    def __init__(
        self,
        data: Data,
        format: str | None = None,
        *,
        encoding: str = "utf-8",
        tokenize: bool | None = None,
        replay: bool = False,
        plain_format: str = "text",
        keep_function_tags: bool = False,
        whole_lines: bool = False,
        may_be_tagged: bool = False,
        name: str = "<data>",
    ) -> None:
        OptionError.check_choice("from", format, INPUT_FORMATS)
        check_encoding(encoding)
        self.path = path_of(data)
        self._encoding, self._keep_function_tags = encoding, keep_function_tags
        self._whole_lines, self._wrapped, self.splits_prose = whole_lines, False, False
        source = os.fspath(data) if is_path(data) else Items(data, name, replay)
        self._lines = Lines(source, encoding, replay=replay, one_line_each=whole_lines)
        self.name = self._lines.name
        self._items: Items | None = None
        self._is_folder = os.path.isdir(self._lines.path)
        if isinstance(source, Items) and not isinstance(source.first, str):
            self._items, self.format = source, getattr(source.first, "format", "text")
        elif self._lines.path.startswith(nltk_corpus.PREFIX):
            self.format = "nltk"
        elif self._is_folder:
            self.format = "penn"
            if format not in (None, "penn"):
                cause = "this is a folder, and only Penn trees are read from one"
                raise InputError(f"{self.name}: {cause}")
        else:
            self.format = format or self._detect(plain_format)
            if self.format == "text" and may_be_tagged and _looks_tagged(self._head()):
                self.format = "tagged"
            if self.format == "text" and tokenize is not False:
                self._decide_tokenization(tokenize)

    def would_wait(self) -> bool:
        return self._lines.would_wait()

    def _head(self) -> list[str]:
        return self._lines.peek(DECIDING_LINES)

    def _detect(self, plain_format: str) -> str:
        count = 1
        while all(map(is_preamble, head := self._lines.peek(count))) and count < _LONGEST_PREAMBLE:
            count *= 2
        # On a pipe, wait for no more lines than the first record needs.
        if self._lines.is_file or "".join(head).lstrip().startswith("("):
            head = self._lines.peek(count + DECIDING_LINES)
        detected = detect_format(self.path or "", head)
        return plain_format if detected == "text" else detected

    def _decide_tokenization(self, tokenize: bool | None) -> None:
        self.splits_prose = tokenize or is_prose(self._head(), self.name)
        if self.splits_prose and not self._whole_lines:
            self._wrapped = prose.looks_wrapped(self._head())
        if self._wrapped:
            log.info("%s: joining lines that are wrapped in mid-sentence", self.name)

    def __iter__(self) -> Iterator[Sentence]:
        return itertools.chain.from_iterable(self.batches())

    def batches(self, tokens: int | None = None) -> Iterator[Batch]:
        """One pass. A batch has at most about so many tokens, or what a pipe has sent so far."""
        if tokens is None:
            return self._read()
        return (part for batch in self._read() for part in batch.cut(tokens))

    def _read(self) -> Iterator[Batch]:
        lines = self._lines
        if self._items is not None:
            return self._items.batches()
        if self._is_folder:
            return _numbered(self._read_folder())
        if self.splits_prose and self._whole_lines:
            return map(prose.read_whole_lines, lines.blocks())
        if self.splits_prose:
            return prose.read_prose(lines.blocks(), wrapped=self._wrapped)
        match self.format:
            case "nltk":
                return nltk_corpus.read_nltk(self.name)
            case "text":
                return map(text.read_text, lines.blocks())
            case "tagged":
                return (text.read_tagged(block, self.name) for block in lines.blocks())
            case "penn":
                return _numbered(penn.read_penn(lines, self._keep_function_tags))
        return conll.read_conll(lines, self.format)

    def _read_folder(self) -> Iterator[Batch]:
        found = False
        for path in files_in(self.name):
            lines = Lines(path, self._encoding)
            for batch in penn.read_penn(lines, self._keep_function_tags, needs_tree=False):
                found = True
                yield batch.replaced(file=path)
        if not found:
            raise InputError(f"{self.name}: no file in this folder has a Penn tree")


def _numbered(batches: Iterator[Batch]) -> Iterator[Batch]:
    first = 1
    for batch in batches:
        yield batch.replaced(numbers=np.arange(first, first + len(batch)))
        first += len(batch)
