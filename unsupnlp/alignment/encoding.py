"""The encoder's pass over the training pairs. It is nearly all of the time, so it has a checkpoint.

That is a file beside the ladder's. Its first line says what is read, and each task's result is
added to it with a checksum.
"""

import hashlib
import itertools
import logging
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np

from unsupnlp import __version__
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.comparer import Comparer, in_tasks
from unsupnlp.alignment.comparing import (
    TALLIES_SHAPE,
    Levels,
    Tallies,
    Texts,
    compare_and_tally,
    size_of,
    texts_of,
    words_in,
)
from unsupnlp.alignment.evidence import Evidence
from unsupnlp.encoder import Encoder
from unsupnlp.encoder.spooling import progress
from unsupnlp.errors import InputError
from unsupnlp.training import Run

log = logging.getLogger(__name__)

CHECKPOINT_PART = "encoder"
_CHECKSUM_BYTES = 4
_TALLIES_BYTES = np.zeros(TALLIES_SHAPE, np.int64).nbytes

Result = tuple[Levels, Tallies]


def read(encoder: Encoder, bitext: Bitext, run: Run, earlier: Evidence | None = None) -> Evidence:
    """The encoder's evidence on these pairs, with its trust learned from them and any `earlier`."""
    tallies = np.zeros(TALLIES_SHAPE, np.int64) if earlier is None else earlier.tallies.copy()

    def known() -> Iterator[tuple[list[Texts], Levels]]:
        with progress(bitext.tokens) as advance:
            for task, (levels, own) in zip(
                _tasks(bitext), _results(encoder, bitext, run), strict=True
            ):
                tallies[:] += own
                advance(sum(map(words_in, task)))
                yield task, levels

    evidence = Evidence(Comparer(encoder, known()), tallies)
    log.info("encoder: %s", evidence.describe_trust())
    return evidence


def _tasks(bitext: Bitext) -> Iterator[list[Texts]]:
    for shard in range(len(bitext)):
        yield from in_tasks(texts_of(bitext.spelled(shard)))


def _results(encoder: Encoder, bitext: Bitext, run: Run) -> Iterator[Result]:
    work, tasks = partial(compare_and_tally, encoder), _tasks(bitext)
    path = run.sequel(CHECKPOINT_PART).checkpoint
    with run.workers() as workers:
        if path is None:
            yield from workers.stream(work, tasks)
            return
        journal = _Journal(os.fspath(path), (encoder, bitext.digest(), __version__))
        for task in tasks:
            if (result := journal.take(task)) is None:
                yield from map(journal.add, workers.stream(work, itertools.chain([task], tasks)))
            else:
                yield result


class _Journal:
    """Results are taken in their order, and the first that is not whole is written over."""

    def __init__(self, path: str, identity: object) -> None:
        self._path = path
        digest = hashlib.sha256(ascii(identity).encode()).hexdigest()
        heading = f"unsupnlp: an encoder's checkpoint {digest}\n".encode()
        self._place = 0
        with self._opened() as file:
            if not heading.startswith(file.read(len(heading))):
                cause = "this checkpoint is of another run (it differs in text or encoder)"
                raise InputError(f"{path}: {cause}; delete it or name another file")
            file.seek(0)
            self._place = file.write(heading)

    def take(self, task: list[Texts]) -> Result | None:
        size = _TALLIES_BYTES + sum(map(size_of, task))
        with self._opened() as file:
            checksum, data = file.read(_CHECKSUM_BYTES), file.read(size)
        if len(data) < size or checksum != _checksum(data):
            return None
        self._place += _CHECKSUM_BYTES + size
        tallies = np.frombuffer(data[:_TALLIES_BYTES], np.int64).reshape(TALLIES_SHAPE)
        return np.frombuffer(data[_TALLIES_BYTES:], np.uint8), tallies

    def add(self, result: Result) -> Result:
        levels, tallies = result
        data = tallies.tobytes() + levels.tobytes()
        with self._opened() as file:
            self._place += file.write(_checksum(data) + data)
        return result

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
                file.seek(self._place)
                yield file
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from error


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
