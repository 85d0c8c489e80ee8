"""`--trace`: one JSON line per iteration, written as training goes."""

import json
import os
import threading
from contextlib import suppress
from typing import IO, Any, Self

from unsupnlp.errors import InputError
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.output import naming_write_errors

Record = dict[str, Any]

_NUMBERS = ("iteration", "log_likelihood", "seconds")


def read_trace(path: str) -> list[Record]:
    records, lines = [], Lines(path)
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records.append(_checked(json.loads(line)))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            cause = f"this is not a line of a trace: JSON with stage, {', '.join(_NUMBERS)}"
            raise InputError.at(lines.name, number, cause) from error
    return records


def _checked(record: Record) -> Record:
    optional = [name for name in ("chain", "score") if name in record]
    return {
        "stage": "" + record["stage"],
        **{name: float(record[name]) for name in (*_NUMBERS, *optional)},
    }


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
