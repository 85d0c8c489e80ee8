"""Files that appear whole or not at all, and the checks that come before any training."""

import errno
import io
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Literal

from xopen import xopen

from unsupnlp.errors import InputError, OptionError

_COMPRESSED: dict[str, Literal["gz", "bz2", "xz"]] = {".gz": "gz", ".bz2": "bz2", ".xz": "xz"}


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
        target = os.path.realpath(path)
        temporary = os.path.join(os.path.dirname(target), f".unsupnlp-{secrets.token_hex(8)}")
        try:
            with open(temporary, "xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(temporary, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)


@contextmanager
def text_output(path: str | None) -> Iterator[IO[bytes]]:
    """Where a command's UTF-8 goes: stdout, or a whole file, compressed if its name says so."""
    if path is None or path == "-":
        with naming_write_errors("<stdout>"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    elif compression := _COMPRESSED.get(os.path.splitext(path)[1]):
        with whole_file(path) as file:
            # The compressor closes the handle that it is given, and `file` must outlive it.
            handle = io.FileIO(file.fileno(), "w", closefd=False)
            with (
                io.BufferedWriter(handle) as raw,
                xopen(raw, "wb", threads=0, format=compression) as compressed,
            ):
                yield compressed
    else:
        with whole_file(path) as file:
            yield file
