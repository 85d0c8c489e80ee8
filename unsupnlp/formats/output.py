"""Files that appear whole or not at all, and the checks that come before any training."""

import errno
import hashlib
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from xopen import xopen

from unsupnlp.errors import InputError, OptionError

_COMPRESSED: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}


@contextmanager
def naming_write_errors(name: str) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into a message that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror or error}") from error


def _is_stream(path: str) -> bool:
    """Devices, named pipes and open descriptors are written to, never replaced."""
    descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _identity(path: str) -> tuple[int, int] | str:
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def check_outputs(outputs: Mapping[str, str | None], inputs: Mapping[str, str | None]) -> None:
    """Refuse an output that cannot be written, or that is an input or another output.

    Both mappings go from an option's name to its path, or to None if it was not given.
    """
    if list(inputs.values()).count("-") > 1:
        raise OptionError("only one input can be stdin")
    taken = {_identity(path): option for option, path in inputs.items() if path is not None}
    for option, path in outputs.items():
        if path is None or path == "-":
            continue
        with naming_write_errors(path):
            if os.path.isdir(path) or not os.path.basename(path):
                raise OSError(errno.EISDIR, "it names a folder")
            if _is_stream(path):
                continue
            if (other := taken.setdefault(_identity(path), option)) != option:
                raise OptionError(f"{option} and {other} are the same file, {path}")
            for folder in Path(os.path.realpath(path)).parents:
                if (read := taken.get(_identity(str(folder)))) is not None:
                    raise OptionError(f"{option} is inside {read}, a folder that is read whole")
            if os.path.exists(path) and not os.access(path, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            with suppress(FileNotFoundError):
                os.stat(path)  # fails on a name that is too long, or a loop of links
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Write beside `path`, and move the result there only if the block ends without an error."""
    path = os.fspath(path)
    with naming_write_errors(path):
        if _is_stream(path):
            with open(path, "ab") as stream:
                yield stream
            return
        folder, name = os.path.split(target := os.path.realpath(path))
        # Its name follows from the target's, so a run clears away what a killed one has left.
        draft = os.path.join(
            folder, f".unsupnlp-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"
        )
        with suppress(FileNotFoundError):
            os.unlink(draft)
        with open(draft, "xb") as file:
            own = _identity(draft)
            try:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
                if _identity(draft) != own:
                    raise OSError(errno.EBUSY, "another command is writing it too")
                os.replace(draft, target)
            finally:
                if _identity(draft) == own:
                    os.unlink(draft)


class _NotebookStdout(io.BytesIO):
    """A notebook's stdout takes only text."""

    def write(self, data: Any, /) -> int:
        sys.stdout.write(str(data, "utf-8"))
        return len(data)


class Output:
    """Text that goes to a stream as UTF-8 at once. A failure names this stream and no other."""

    def __init__(self, stream: IO[bytes], name: str, flushes: bool = True) -> None:
        self._stream, self._name, self._flushes = stream, name, flushes

    def write(self, parts: Iterable[str]) -> None:
        self.write_bytes("".join(parts).encode())

    def write_bytes(self, data: bytes) -> None:
        with naming_write_errors(self._name):
            rest = memoryview(data)
            while rest:  # an unbuffered stdout may take only a part
                rest = rest[self._stream.write(rest) :]
            if self._flushes:
                self._stream.flush()

    def write_lines(self, lines: Iterable[str]) -> None:
        self.write(f"{line}\n" for line in lines)


@contextmanager
def text_output(target: str | os.PathLike[str] | None) -> Iterator[Output]:
    """Where a command's text goes: stdout, or a whole file, compressed if its name says so."""
    path = "-" if target is None else os.fspath(target)
    if path == "-":
        if sys.stdout is None:
            raise InputError("cannot write <stdout>: it is closed")
        sys.stdout.flush()
        yield Output(getattr(sys.stdout, "buffer", _NotebookStdout()), "<stdout>")
    elif compression := _COMPRESSED.get(os.path.splitext(path)[1]):
        with whole_file(path) as file:
            # The compressor closes the handle that it is given, and `file` must outlive it.
            handle = io.BufferedWriter(io.FileIO(file.fileno(), "w", closefd=False))
            with handle, xopen(handle, "wb", threads=0, format=compression) as compressed:
                # A flush would leave a mark in the bytes, wherever a batch happened to end.
                yield Output(compressed, path, flushes=False)
    else:
        with whole_file(path) as file:
            yield Output(file, path)
