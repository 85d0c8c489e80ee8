"""Bytes to lines: the one place where input is opened, decompressed and decoded."""

import codecs
import io
import lzma
import os
import select
import stat
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TypeVar

from xopen import xopen

from unsupnlp.errors import InputError
from unsupnlp.spool import spool

Record = TypeVar("Record")

MAX_LINE_CHARACTERS = 10_000_000

# Undecodable bytes become NUL, which no text contains. One search of each line then finds them
# at their true line number, along with the NULs of UTF-16 that is read as UTF-8.
_MARK_WITH_NUL = "unsupnlp.nul"
codecs.register_error(_MARK_WITH_NUL, lambda error: ("\0", error.end))


def _decompression_errors() -> tuple[type[Exception], ...]:
    """What a damaged file raises. xopen's fast gzip libraries each have an error of their own."""
    fast = [sys.modules.get(name) for name in ("isal.isal_zlib", "zlib_ng.zlib_ng")]
    return OSError, EOFError, lzma.LZMAError, zlib.error, *(lib.error for lib in fast if lib)


class Lines:
    """The lines of a file, or of stdin for `-`, without byte-order marks and line ends.

    With `replay`, a pipe too can be read again: the first pass keeps it in a temporary file.
    """

    def __init__(self, path: str, encoding: str = "utf-8", *, replay: bool = False) -> None:
        self.path = path
        self.name = "<stdin>" if path == "-" else path
        self._encoding = encoding
        self._copy: IO[str] | None = None
        self._replay = replay
        self._pipe: int | None = None

    @property
    def is_file(self) -> bool:
        """False for a pipe or terminal."""
        if self._copy is not None:
            return True
        return stat.S_ISREG(os.stat(sys.stdin.fileno() if self.path == "-" else self.path).st_mode)

    def would_wait(self) -> bool:
        """Whether a pipe has run dry, so that its writer may be waiting for our answer."""
        return self._pipe is not None and not select.select([self._pipe], [], [], 0)[0]

    def __iter__(self) -> Iterator[str]:
        if self._copy is not None:
            return self._read_copy(self._copy)
        if self._replay and (self.path == "-" or not os.path.isfile(self.path)):
            return self._read_and_copy()
        return self._read()

    def _read_and_copy(self) -> Iterator[str]:
        with spool.naming_folder():
            copy = tempfile.TemporaryFile(  # noqa: SIM115
                "w+", encoding="utf-8", newline="\n", dir=spool.folder()
            )
            weakref.finalize(self, spool.discard, copy)
            for line in self._read():
                copy.write(line + "\n")
                yield line
            copy.flush()
        self._copy = copy

    def _read_copy(self, copy: IO[str]) -> Iterator[str]:
        with copy:
            copy.seek(0)
            yield from (line[:-1] for line in copy)

    def _read(self) -> Iterator[str]:
        number = 0
        try:
            raw = xopen(self.path, "rb", threads=0)
            self._pipe = None if self.is_file else raw.fileno()
            with io.TextIOWrapper(raw, self._encoding, _MARK_WITH_NUL, newline="\n") as text:
                while line := text.readline(MAX_LINE_CHARACTERS + 2):
                    number += 1
                    clean = line.rstrip("\r\n")
                    if "\0" in clean or len(clean) > MAX_LINE_CHARACTERS:
                        raise self._unreadable(clean, number)
                    if number == 1 and clean.count("\r") > line.endswith("\n"):
                        cause = "lines end in a carriage return alone; save it with LF or CRLF"
                        raise InputError.at(self.name, number, cause)
                    yield clean.lstrip("\ufeff")
        except UnicodeError as error:  # UTF-16 with no byte-order mark never reaches the handler
            raise self._unreadable("\0", number + 1) from error
        except _decompression_errors() as error:
            cause = getattr(error, "strerror", None) or f"damaged compressed data ({error})"
            place = f"{self.name}:{number + 1}" if number else self.name
            raise InputError(f"{place}: {cause}") from error
        finally:
            self._pipe = None

    def _unreadable(self, line: str, number: int) -> InputError:
        if "\0" in line:
            cause = (
                f"this is not {self._encoding} text; name its encoding with --encoding, "
                "such as --encoding latin-1 or --encoding utf-16"
            )
        else:
            cause = f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
        return InputError.at(self.name, number, cause)


def files_in(folder: str) -> list[str]:
    """Those at any depth, in order of their names, but for hidden ones."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [os.path.join(parent, name) for name in files if not name.startswith(".")]
    return sorted(found)


def batches(
    records: Iterable[Record],
    would_wait: Callable[[], bool],
    weight: Callable[[Record], int],
    size: int,
) -> Iterator[list[Record]]:
    """Lists of records that weigh about `size`, cut short when their source runs dry."""
    batch: list[Record] = []
    total = 0
    for record in records:
        batch.append(record)
        total += weight(record)
        if total >= size or would_wait():
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
