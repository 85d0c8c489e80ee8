"""`--trace`: one JSON line per iteration, written as training goes."""

import json
import os
import threading
from contextlib import suppress
from typing import IO, Any, Self

from unsupnlp.formats.output import naming_write_errors

Record = dict[str, Any]


class Trace:
    """Writes each record to `path` if there is one, starting with `earlier`."""

    def __init__(
        self, path: str | os.PathLike[str] | None, earlier: list[Record], append: bool
    ) -> None:
        self._lock = threading.Lock()
        self._file: IO[str] | None = None
        if path is not None:
            with naming_write_errors(os.fspath(path)):
                self._file = open(path, "a" if append else "w", 1, "utf-8")  # noqa: SIM115
        for record in earlier:
            self.add(record)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file:
            with suppress(OSError):  # every line was flushed, or its error has been raised
                self._file.close()

    def add(self, record: Record) -> None:
        if self._file:
            with self._lock, naming_write_errors(self._file.name):
                self._file.write(json.dumps(record) + "\n")
