"""Any input as sentences: picks the reader, and says what it took plain text to be."""

import itertools
import logging
import os
from collections.abc import Iterator

from unsupnlp.errors import InputError
from unsupnlp.formats import conll, nltk_corpus, penn, prose, text
from unsupnlp.formats.detect import detect_format, is_preamble
from unsupnlp.formats.lines import MAX_LINE_CHARACTERS, Lines, batches, files_in
from unsupnlp.formats.sentence import Sentence

log = logging.getLogger(__name__)

DECIDING_LINES = 100
_LONGEST_PREAMBLE = 10_000


def _looks_tagged(head: list[str]) -> bool:
    tokens = [token for line in head for token in text.split_tokens(line[:10_000])]
    return bool(tokens) and all("/" in token for token in tokens)


def is_prose(head: list[str], name: str) -> bool:
    """Decides from the first lines, and says what it has decided."""
    if found := prose.looks_like_prose(head):
        log.info("%s: reading it as prose (--no-tokenize keeps its tokens)", name)
    elif any(line.strip(" \t") for line in head):
        log.info("%s: reading it as tokenised text (--tokenize splits prose)", name)
    if _looks_tagged(head):
        log.warning("%s: if this is word/TAG, say --from tagged, or name it *.tagged", name)
    return found


class SentenceReader:
    """The sentences of a path, of stdin (`-`) or of `nltk:NAME`, read as they are asked for.

    `format` and `tokenize` are decided from the start of the input where they are None, and
    `plain_format` is taken for input that shows no other. With `replay`, a pipe too can be read
    twice. With `whole_lines`, prose is split into words, and each line stays one sentence. Text
    that `may_be_tagged` is word/TAG if its first lines have a slash in every token.
    """

    def __init__(
        self,
        path: str,
        format: str | None = None,
        *,
        encoding: str = "utf-8",
        tokenize: bool | None = None,
        replay: bool = False,
        plain_format: str = "text",
        keep_function_tags: bool = False,
        whole_lines: bool = False,
        may_be_tagged: bool = False,
    ) -> None:
        self._lines = Lines(path, encoding, replay=replay)
        self.name = self._lines.name
        self._tokenize, self._whole_lines = tokenize, whole_lines
        self._wrapped = False
        self._head: list[str] = []
        self._rest: Iterator[str] | None = iter(self._lines)
        if path.startswith(nltk_corpus.PREFIX):
            self.format = "nltk"
            return
        self._keep_function_tags, self._encoding = keep_function_tags, encoding
        self._is_folder = os.path.isdir(path)
        if self._is_folder and format not in (None, "penn"):
            raise InputError(f"{path}: this is a folder, and only Penn trees are read from one")
        self.format = "penn" if self._is_folder else format or self._detect(path, plain_format)
        if self.format == "text" and may_be_tagged and _looks_tagged(self._peek(DECIDING_LINES)):
            self.format = "tagged"
        if self.format == "text" and tokenize is not False:
            self._decide_tokenization()

    @property
    def splits_prose(self) -> bool:
        return self.format == "text" and bool(self._tokenize)

    def would_wait(self) -> bool:
        return self._lines.would_wait()

    def _peek(self, count: int) -> list[str]:
        """The first `count` lines, or fewer if they are huge. They are read again afterwards."""
        assert self._rest is not None
        size = sum(map(len, self._head))
        while len(self._head) < count and size < MAX_LINE_CHARACTERS:
            if (line := next(self._rest, None)) is None:
                break
            self._head.append(line)
            size += len(line)
        return self._head[:count]

    def _detect(self, path: str, plain_format: str) -> str:
        count = 1
        while all(map(is_preamble, self._peek(count))) and count < _LONGEST_PREAMBLE:
            count *= 2
        # On a pipe, wait for no more lines than the first record needs.
        if self._lines.is_file or "".join(self._head).lstrip().startswith("("):
            self._peek(count + DECIDING_LINES)
        detected = detect_format(path, self._head)
        return plain_format if detected == "text" else detected

    def _decide_tokenization(self) -> None:
        if self._tokenize is None:
            self._tokenize = is_prose(self._peek(DECIDING_LINES), self.name)
        if self._tokenize and not self._whole_lines:
            self._wrapped = prose.looks_wrapped(self._peek(DECIDING_LINES))
        if self._wrapped:
            log.info("%s: joining lines that are wrapped in mid-sentence", self.name)

    def __iter__(self) -> Iterator[Sentence]:
        if self.format == "nltk":
            return nltk_corpus.read_nltk(self.name)
        if self._is_folder:
            return _numbered(self._read_folder())
        lines = itertools.chain(self._head, self._rest or self._lines)
        self._head, self._rest = [], None
        if self.splits_prose and self._whole_lines:
            return prose.read_whole_lines(lines)
        if self.splits_prose:
            return prose.read_prose(lines, wrapped=self._wrapped)
        if self.format == "text":
            return text.read_text(lines)
        if self.format == "tagged":
            return text.read_tagged(lines, self.name)
        if self.format == "penn":
            return _numbered(penn.read_penn(lines, self.name, self._keep_function_tags))
        if self.format == "conll":
            return conll.read_unnumbered(lines, self.name)
        return conll.read_numbered(lines, self.name, self.format)

    def _read_folder(self) -> Iterator[Sentence]:
        found = False
        for path in files_in(self.name):
            lines = Lines(path, self._encoding)
            for tree in penn.read_penn(lines, path, self._keep_function_tags, needs_tree=False):
                found, tree.file = True, path
                yield tree
        if not found:
            raise InputError(f"{self.name}: no file in this folder has a Penn tree")

    def batches(self, tokens: int) -> Iterator[list[Sentence]]:
        """Lists of about so many tokens, or what a pipe has sent so far."""
        return batches(self, self.would_wait, lambda sentence: 1 + len(sentence.words), tokens)


def _numbered(trees: Iterator[Sentence]) -> Iterator[Sentence]:
    for number, tree in enumerate(trees, 1):
        tree.number = number
        yield tree
