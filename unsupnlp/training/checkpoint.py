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
from unsupnlp.spool import chunks
from unsupnlp.training.build import build
from unsupnlp.training.climbing import Position
from unsupnlp.training.stage import State

log = logging.getLogger(__name__)

_KIND = "checkpoint"
_VERSION = 1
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
        saved = file.field("identity", dict)
        if changed := [key for key, value in self._identity.items() if saved.get(key) != value]:
            raise InputError(
                f"{file.name}: this checkpoint is of another run (it differs in "
                f"{', '.join(changed)}); delete it or name another file"
            )
        chains = file.field("chains", list)
        # Kernels trust the indices in a state, so it must be exactly the one that was saved.
        file.require(
            file.field("digest", str) == _digest(chains, file.arrays), "it has been changed"
        )
        if (made := file.field("build", str)) != build():
            log.warning("%s: made with %s, so an unbroken run here may differ", file.name, made)
        states: list[State] = [{} for _ in chains]
        for name, array in file.arrays.items():
            chain, _, own_name = name.partition(" ")
            states[int(chain)][own_name] = array
        self._saved = [chain and (chain[0], chain[1]) for chain in chains]
        return [
            chain and Position(chain[0], chain[1], state, chain[2], len(chain[2]))
            for chain, state in zip(chains, states, strict=True)
        ]

    def save_if_due(self, positions: Sequence[Position | None]) -> None:
        if time.monotonic() >= self._due and not self._lock.locked():
            self.save(positions)

    def save(self, positions: Sequence[Position | None], *, last: bool = False) -> None:
        """After the `last` save, chains that are still running save nothing."""
        with self._lock:
            positions = list(positions)
            places = [(each.rung, each.iteration) if each else None for each in positions]
            was_closed, self._closed = self._closed, self._closed or last
            if was_closed or places == self._saved or not any(places):
                return
            began = time.monotonic()
            chains = [each and [each.rung, each.iteration, each.records] for each in positions]
            arrays = {
                f"{chain} {name}": array
                for chain, position in enumerate(positions)
                for name, array in (position.state if position else {}).items()
            }
            header = {"identity": self._identity, "build": build(), "chains": chains}
            header["digest"] = _digest(chains, arrays)
            write_model_file(self._path, _KIND, _VERSION, header, arrays, compress=False)
            self._saved, ended = places, time.monotonic()
            self._due = ended + _WORK_PER_SAVE * (ended - began)


def _digest(chains: object, arrays: State) -> str:
    digest = hashlib.sha256(json.dumps(chains).encode())
    for name, array in sorted(arrays.items()):
        digest.update(repr((name, array.dtype.str, array.shape)).encode())
        for part in chunks(array):
            digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()
