"""Flat arrays in temporary files."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unsupnlp.errors import InputError

_BYTES_IN_MEMORY = 1 << 22
_CHUNK_ITEMS = 1 << 20


def folder() -> str:
    """tempfile alone would pass over a mistyped TMPDIR, and fill a smaller disk."""
    return os.environ.get("TMPDIR") or tempfile.gettempdir()


@contextmanager
def naming_folder() -> Iterator[None]:
    """Turn a failure to write a temporary file into a message that says where."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write a temporary file in {folder()}: {error.strerror}; "
            "TMPDIR can name another folder"
        ) from error


def discard(file: IO[Any]) -> None:
    with suppress(OSError):  # closing tries a write that has failed once more
        file.close()


class Spool:
    """A flat array that is written from start to end, and then read in slices by any thread."""

    def __init__(self, dtype: DTypeLike, parts: Iterable[Any] = ()) -> None:
        self.dtype, self._size = np.dtype(dtype), 0
        self._lock = threading.Lock()
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=folder())  # noqa: SIM115
        weakref.finalize(self, discard, self._file)
        for part in parts:
            self.append(part)

    def append(self, values: Any) -> None:
        part = np.ascontiguousarray(values, self.dtype).ravel()
        with self._lock, naming_folder():
            self._file.seek(self.nbytes)
            self._file.write(part.data)
            self._file.flush()
            self._size += len(part)

    def __len__(self) -> int:
        return self._size

    @property
    def shape(self) -> tuple[int]:
        return (self._size,)

    @property
    def nbytes(self) -> int:
        return self._size * self.dtype.itemsize

    def __getitem__(self, span: slice) -> NDArray[Any]:
        """A copy, which the caller may change."""
        start, stop, step = span.indices(self._size)
        part = np.empty(max(0, stop - start), self.dtype)
        with self._lock:
            self._file.seek(start * self.dtype.itemsize)
            self._file.readinto(part.data.cast("B"))
        return part[::step]

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (self.dtype, [self[:]])


# An item for each token. A stage writes a spool, and gets an array back from a checkpoint.
Flat = Spool | NDArray[Any]


def chunks(values: Flat) -> Iterator[NDArray[Any]]:
    return (values[start : start + _CHUNK_ITEMS] for start in range(0, len(values), _CHUNK_ITEMS))


def share_changed(old: Flat, new: Flat) -> float:
    return int(sum(map(np.count_nonzero, map(np.not_equal, chunks(old), chunks(new))))) / len(new)
