"""`--checkpoint`: the state of a run, saved as often as is cheap."""

import hashlib
import json
import logging
import os
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from unsupnlp import __version__
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.spool import Flat, chunks
from unsupnlp.training.build import build
from unsupnlp.training.climbing import Position
from unsupnlp.training.state import flattened, rebuilt

log = logging.getLogger(__name__)

_KIND = "checkpoint"
_VERSION = 2
# Training runs this many times as long as the last save took, which keeps saving under 5%.
_WORK_PER_SAVE = 25


class Checkpoint:
    """The checkpoint file of one run. `identity` is all that decides the run's result."""

    def __init__(self, path: str | os.PathLike[str], identity: Mapping[str, Any]) -> None:
        self._path = path
        self._identity = json.loads(json.dumps({**identity, "unsupnlp version": __version__}))
        self._due, self._closed = 0.0, False
        self._saved: list[tuple[int, int] | None] = []
        self._lock = threading.Lock()

    def load(self) -> list[Position | None] | None:
        """Where each chain of an earlier run stopped, or None if there is no file yet."""
        if not os.path.exists(self._path):
            return None
        file = ModelFile.read(self._path, _KIND, _VERSION)
        if file.header["version"] < _VERSION:
            cause = "an earlier unsupnlp wrote this checkpoint; delete it or name another file"
            raise InputError(f"{file.name}: {cause}")
        saved = file.field("identity", dict)
        if changed := [key for key, value in self._identity.items() if saved.get(key) != value]:
            raise InputError(
                f"{file.name}: this checkpoint is of another run (it differs in "
                f"{', '.join(changed)}); delete it or name another file"
            )
        chains = file.field("chains", list)
        arrays: list[Flat] = list(file.arrays.values())
        # Kernels trust the indices in a state, so it must be exactly the one that was saved.
        file.require(file.field("digest", str) == _digest(chains, arrays), "it has been changed")
        if (made := file.field("build", str)) != build():
            log.warning("%s: made with %s, so an unbroken run here may differ", file.name, made)
        positions = [chain and _position(chain, arrays) for chain in chains]
        self._saved = _places(positions)
        return positions

    def save_if_due(self, positions: Sequence[Position | None]) -> None:
        if time.monotonic() >= self._due and not self._lock.locked():
            self.save(positions)

    def save(self, positions: Sequence[Position | None], *, last: bool = False) -> None:
        """After the `last` save, chains that are still running save nothing."""
        with self._lock:
            positions = list(positions)
            places = _places(positions)
            was_closed, self._closed = self._closed, self._closed or last
            if was_closed or places == self._saved or not any(places):
                return
            began = time.monotonic()
            arrays: list[Flat] = []
            chains = [position and _outline(position, arrays) for position in positions]
            header = {"identity": self._identity, "build": build(), "chains": chains}
            header["digest"] = _digest(chains, arrays)
            by_place = {str(place): array for place, array in enumerate(arrays)}
            write_model_file(self._path, _KIND, _VERSION, header, by_place, compress=False)
            self._saved, ended = places, time.monotonic()
            self._due = ended + _WORK_PER_SAVE * (ended - began)


def _places(positions: Sequence[Position | None]) -> list[tuple[int, int] | None]:
    return [(each.rung, each.iteration) if each else None for each in positions]


def _outline(position: Position, arrays: list[Flat]) -> list[Any]:
    return [position.rung, position.iteration, position.records, flattened(position.state, arrays)]


def _position(outline: list[Any], arrays: list[Flat]) -> Position:
    rung, iteration, records, state = outline
    return Position(rung, iteration, rebuilt(state, arrays), records, len(records))


def _digest(chains: object, arrays: Sequence[Flat]) -> str:
    digest = hashlib.sha256(json.dumps(chains).encode())
    for array in arrays:
        digest.update(repr((array.dtype.str, array.shape)).encode())
        for part in chunks(array):
            digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()
