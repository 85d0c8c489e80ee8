"""`--checkpoint`: the state of a run, saved as often as is cheap."""

import hashlib
import json
import logging
import os
import platform
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp import __version__
from unsupnlp._ext.build import instruction_set
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.training.stage import State
from unsupnlp.training.trace import Record

log = logging.getLogger(__name__)

_KIND = "checkpoint"
_VERSION = 1
# Training runs this many times as long as the last save took, which keeps saving under 5%.
_WORK_PER_SAVE = 25


@dataclass(frozen=True)
class Position:
    """A run after a finished iteration. The first `records` lines of the trace lead up to it."""

    rung: int
    iteration: int
    state: State
    records: int


def _build() -> str:
    return f"numpy {np.__version__} on {platform.machine()} ({instruction_set()})"


class Checkpoint:
    """The checkpoint file of one run. `identity` is all that decides the run's result."""

    def __init__(self, path: str | os.PathLike[str], identity: Mapping[str, Any]) -> None:
        self._path = path
        self._identity = json.loads(json.dumps({**identity, "unsupnlp version": __version__}))
        self._due = 0.0
        self._saved: tuple[int, int] | None = None

    def load(self) -> tuple[Position, list[Record]] | None:
        """Where an earlier run stopped and its trace, or None if there is no file yet."""
        if not os.path.exists(self._path):
            return None
        file = ModelFile.read(self._path, _KIND, _VERSION)
        saved = file.field("identity", dict)
        if changed := [key for key, value in self._identity.items() if saved.get(key) != value]:
            raise InputError(
                f"{file.name}: this checkpoint is of another run (it differs in "
                f"{', '.join(changed)}); delete it or name another file"
            )
        rung, iteration = file.field("rung", int), file.field("iteration", int)
        records = file.field("records", list)
        position = Position(rung, iteration, file.arrays, len(records))
        # Kernels trust the indices in a state, so it must be exactly the one that was saved.
        file.require(file.field("digest", str) == _digest(position), "its state has been changed")
        if (build := file.field("build", str)) != _build():
            log.warning("%s: made with %s, so an unbroken run here may differ", file.name, build)
        self._saved = rung, iteration
        return position, records

    def save_if_due(self, position: Position, records: list[Record]) -> None:
        if time.monotonic() >= self._due:
            self.save(position, records)

    def save(self, position: Position, records: list[Record]) -> None:
        if self._saved == (position.rung, position.iteration):
            return
        began = time.monotonic()
        header = {
            "identity": self._identity,
            "build": _build(),
            "rung": position.rung,
            "iteration": position.iteration,
            "digest": _digest(position),
            "records": records[: position.records],
        }
        write_model_file(self._path, _KIND, _VERSION, header, position.state, compress=False)
        self._saved = position.rung, position.iteration
        ended = time.monotonic()
        self._due = ended + _WORK_PER_SAVE * (ended - began)


def _digest(position: Position) -> str:
    digest = hashlib.sha256(repr((position.rung, position.iteration)).encode())
    for name, array in sorted(position.state.items()):
        digest.update(repr((name, array.dtype.str, array.shape)).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
