"""Bytes to lines: the one place where input is opened, decompressed and decoded."""

import codecs
import itertools
import lzma
import os
import re
import select
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xopen import xopen

from unsupnlp.errors import InputError, option
from unsupnlp.errors.naming import in_python
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.sources import Items, Path, is_path, read_again_error
from unsupnlp.spool import Spool

MAX_LINE_CHARACTERS = 10_000_000

_BLOCK_BYTES = 1 << 20
_PIECE_BYTES = 1 << 15  # decoding is three times as fast in pieces that stay in the cache
_LINE_START_MARKS = pattern(b"^(?:\xef\xbb\xbf)+", re.MULTILINE)
_LINE_END_RETURNS = pattern(b"(?<!\r)\r+\n")

# Undecodable bytes become NUL, which no text contains. One search then finds them at their true
# line number, along with the NULs of UTF-16 that is read as UTF-8.
_MARK_WITH_NUL = "unsupnlp.nul"
codecs.register_error(_MARK_WITH_NUL, lambda error: ("\0", error.end))


class Block(NamedTuple):
    """Whole lines as UTF-8, each of which ends in a newline."""

    data: bytes
    first_line: int
    with_returns: bytes = b""
    """The same lines with their own ends, if a file had carriage returns in them."""
    row_lines: Sequence[int] = ()
    """If the lines were made from a table's rows, the line of the file at which each row starts."""

    def lines(self, count: int = -1) -> list[str]:
        """All of them, or the first so many."""
        return [line.decode() for line in self.data.split(b"\n", count)[:-1]]


class _Unreadable(Exception):
    """The cause for which the line after the last whole one cannot be read."""


class _Undecodable(_Unreadable):
    """It is not in the encoding that was named."""


_NO_TEXT_EXTENSIONS = (".xls", ".xlsx", ".ods", ".doc", ".docx", ".odt", ".pdf", ".zip", ".parquet")


class EncodingError(InputError):
    """A line of `file` is not in the encoding that the option `keyword` names."""

    def __init__(self, file: str, line: int, encoding: str, keyword: str = "encoding") -> None:
        super().__init__(file, line, encoding, keyword)
        self.file, self.line, self.encoding = file, line, encoding
        examples = " or ".join(option(keyword, name) for name in ("latin-1", "utf-16"))
        remedy = f"name its encoding with {option(keyword)}, such as {examples}"
        if file.lower().endswith(_NO_TEXT_EXTENSIONS):
            remedy = "save what it holds as plain text or CSV"
        self._message = f"{file}:{line}: this is not {encoding} text; {remedy}"

    def __str__(self) -> str:
        return self._message


class Lines:
    """The lines of a file, of stdin (`-`) or of some texts, without byte-order marks and line ends.

    With `replay`, a pipe too can be read any number of times: it is kept in a temporary file. A
    text that has line breaks is several lines, unless there is to be `one_line_each`.
    """

    def __init__(
        self,
        source: Path | Items,
        encoding: str = "utf-8",
        *,
        replay: bool = False,
        one_line_each: bool = False,
    ) -> None:
        self._texts = source if isinstance(source, Items) else None
        self.path = "" if isinstance(source, Items) else os.fspath(source)
        self.name = "<stdin>" if self.path == "-" else self.path
        self.name = self._texts.name if self._texts else self.name
        self._encoding, self._one_line_each = encoding, one_line_each
        self._is_once = self._texts.is_once if self._texts else not os.path.isfile(self.path)
        self._is_once |= self.path == "-"
        self._pipe: int | None = None
        self._is_inside_block = False
        self._head: list[Block] = []
        self._rest: Iterator[Block] | None = self._read()
        self._copy: _Copy | None = None
        if replay:
            self.keep()

    def keep(self) -> None:
        """Before the first pass: make sure that there can be others."""
        if self._is_once and self._copy is None and self._rest is not None:
            self._copy = _Copy(itertools.chain(self._head, self._rest))
            self._head, self._rest = [], iter(self._copy)

    @classmethod
    def of(
        cls, data: Path | Iterable[str], encoding: str = "utf-8", name: str = "<data>"
    ) -> "Lines":
        """The lines of a file, or some texts as a line each, which messages call `name`."""
        return cls(data if is_path(data) else Items(data, name), encoding, one_line_each=True)

    @property
    def is_file(self) -> bool:
        """False for a pipe or terminal, whose next line may be long in coming."""
        if self._texts is not None:
            return True
        return stat.S_ISREG(os.stat(sys.stdin.fileno() if self.path == "-" else self.path).st_mode)

    def would_wait(self) -> bool:
        """Whether a pipe has run dry, so that its writer may be waiting for our answer."""
        if self._pipe is None or self._is_inside_block:
            return False
        return not select.select([self._pipe], [], [], 0)[0]

    def peek(self, count: int) -> list[str]:
        """The first `count` lines, or fewer if they are huge. The next pass still gives them."""
        if self._rest is None:
            self._rest = self.blocks()
        lines: list[str] = []
        for place in itertools.count():
            if len(lines) >= count or sum(map(len, lines)) >= MAX_LINE_CHARACTERS:
                break
            if place == len(self._head):
                self._head += itertools.islice(self._rest, 1)
            if place == len(self._head):
                break
            lines += self._head[place].lines(count - len(lines))
        return lines

    def blocks(self) -> Iterator[Block]:
        """One pass: about a megabyte at a time, or what a pipe has sent so far."""
        head, rest = self._head, self._rest
        self._head, self._rest = [], None
        if rest is not None:
            return itertools.chain(head, rest)
        if self._copy is not None:
            return iter(self._copy)
        if self._is_once and os.path.exists("/" if self.path == "-" else self.path):
            raise read_again_error(self.name)
        return self._read()

    def __iter__(self) -> Iterator[str]:
        yield from self._lines_of(self.blocks())

    def with_returns(self) -> Iterator[str]:
        """The lines, each with the carriage returns that it ended in."""
        return self._lines_of(Block(x.with_returns or x.data, x.first_line) for x in self.blocks())

    def _lines_of(self, blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            *lines, last = block.lines()
            self._is_inside_block = True
            yield from lines
            self._is_inside_block = False
            yield last

    def undecoded(self) -> Iterator[bytes]:
        """One pass over a file's bytes, for a format that says which encoding it is in."""
        try:
            with xopen(self.path, "rb", threads=0) as file:
                while data := file.read(_BLOCK_BYTES):
                    yield data
        except _decompression_errors() as error:
            raise InputError(f"{self.name}: {_cause_of(error)}") from error

    def _read(self) -> Iterator[Block]:
        line = 1
        try:
            for data, has_marks in self._whole_lines():
                if line == 1 and data[: data.index(b"\n")].rstrip(b"\r").count(b"\r") > 1:
                    raise _Unreadable(_RETURNS_ALONE)
                yield _block_of(_LINE_START_MARKS.sub(b"", data) if has_marks else data, line)
                line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        except _Undecodable as error:
            raise EncodingError(self.name, line, self._encoding) from error
        except _Unreadable as error:
            raise InputError.at(self.name, line, str(error)) from error
        except _decompression_errors() as error:
            if self._texts is not None:
                raise  # the user's own
            cause = _cause_of(error)
            if isinstance(error, OSError) and " " in self.path and not os.path.exists(self.path):
                cause += in_python("; a string is a path, so put a text in a list")
            place = f"{self.name}:{line}" if line > 1 else self.name
            raise InputError(f"{place}: {cause}") from error

    def _whole_lines(self) -> Iterator[tuple[bytes, bool]]:
        """Runs of lines, each with whether it may have a byte-order mark."""
        parts: list[bytes] = []
        size, has_marks, is_first = 0, False, True
        try:
            for piece in self._checked(self._pieces_of_texts() if self._texts else self._pieces()):
                has_marks = has_marks or "\ufeff" in piece
                data = piece.encode()
                size += len(data)
                if (size >= _BLOCK_BYTES or self.would_wait()) and (cut := data.rfind(b"\n") + 1):
                    yield b"".join([*parts, data[:cut]]), has_marks
                    parts, data, is_first = [], data[cut:], False
                    size, has_marks = len(data), "\ufeff" in piece
                parts.append(data)
        except Exception as error:
            data = b"".join(parts)  # an error in the lines before this one comes first
            if cut := data.rfind(b"\n") + 1:
                yield data[:cut], has_marks
            if isinstance(error, UnicodeError):  # as UTF-16 with no byte-order mark gives
                raise self._undecodable() from error
            raise
        if data := b"".join(parts):
            if is_first and b"\n" not in data and b"\r" in data.rstrip(b"\r"):
                raise _Unreadable(_RETURNS_ALONE)
            yield data if data.endswith(b"\n") else data + b"\n", has_marks

    def _checked(self, pieces: Iterator[str]) -> Iterator[str]:
        """Up to the first line that is too long, or that could not be decoded."""
        width = 0  # of the line that the last piece left unfinished
        for whole in pieces:
            piece, nul, _ = whole.partition("\0")
            end = piece.find("\n")
            first = piece if end < 0 else piece[:end]
            if width + len(first) - first.endswith("\r") > MAX_LINE_CHARACTERS + (not first):
                limit = f"the limit of {MAX_LINE_CHARACTERS:,} characters"
                raise _Unreadable(f"the line is longer than {limit}")
            width = width + len(piece) if end < 0 else len(piece) - piece.rfind("\n") - 1
            yield piece
            if nul:
                raise self._undecodable()

    def _pieces(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self._encoding)(_MARK_WITH_NUL)
        try:
            with xopen(self.path, "rb", threads=0) as file:
                self._pipe = None if self.is_file else file.fileno()
                while data := file.read1(_PIECE_BYTES):  # type: ignore[attr-defined]
                    yield decoder.decode(data)
        finally:
            self._pipe = None
        yield decoder.decode(b"", final=True)

    def _pieces_of_texts(self) -> Iterator[str]:
        assert self._texts is not None
        for text in self._texts.all_of(str, "a text, as the first is"):
            text = text.rstrip("\r\n")
            if self._one_line_each:
                text = text.replace("\r", " ").replace("\n", " ")
            text += "\n"
            for start in range(0, len(text), _PIECE_BYTES):
                yield text[start : start + _PIECE_BYTES]

    def _undecodable(self) -> _Unreadable:
        if self._texts is not None:
            return _Unreadable("this has a NUL or half of a surrogate pair, which no text has")
        return _Undecodable()


_RETURNS_ALONE = "lines end in a carriage return alone; save it with LF or CRLF"


def _block_of(data: bytes, first_line: int) -> Block:
    if b"\r" not in data:
        return Block(data, first_line)
    cleaned = data.replace(b"\r\n", b"\n")
    cleaned = _LINE_END_RETURNS.sub(b"\n", cleaned) if b"\r\n" in cleaned else cleaned
    return Block(cleaned, first_line, data)


def _cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or f"damaged compressed data ({error})"


def _decompression_errors() -> tuple[type[Exception], ...]:
    """What a damaged file raises. xopen's fast gzip libraries each have an error of their own."""
    fast = [sys.modules.get(name) for name in ("isal.isal_zlib", "zlib_ng.zlib_ng")]
    zstd = [sys.modules.get(name) for name in ("compression.zstd", "backports.zstd")]
    own = [lib.error for lib in fast if lib] + [lib.ZstdError for lib in zstd if lib]
    return OSError, EOFError, lzma.LZMAError, zlib.error, *own


class _Copy:
    """Blocks that can be read only once, kept in a spool as they are first asked for."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self._coming, self._spool = blocks, Spool(np.uint8)
        self._kept: list[tuple[slice, int]] = []

    def __iter__(self) -> Iterator[Block]:
        for place in itertools.count():
            if place < len(self._kept):
                span, first_line = self._kept[place]
                yield _block_of(self._spool[span].tobytes(), first_line)
            elif block := next(self._coming, None):
                start = len(self._spool)
                self._spool.append(np.frombuffer(block.with_returns or block.data, np.uint8))
                self._kept.append((slice(start, len(self._spool)), block.first_line))
                yield block
            else:
                return
