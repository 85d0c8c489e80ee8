"""Keeps what the encoder has said of pairs, since asking it again takes far longer than aligning.

A pair's levels follow from its words alone, so what is kept changes no result.
"""

import hashlib
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from unsupnlp.alignment.comparing import Levels, Texts, compare, size_of, words_in
from unsupnlp.corpus.histogram import places_in
from unsupnlp.encoder import Encoder
from unsupnlp.encoder.spooling import TASK_WORDS
from unsupnlp.formats.columns import cut_by_weight
from unsupnlp.spool import Spool

_RECENT_BYTES = 1 << 24
_BYTES_PER_ENTRY = 200


class Comparer:
    """The `known` pairs, each with its levels, wait in a spool. The latest others are in memory."""

    def __init__(
        self, encoder: Encoder, known: Iterable[tuple[Sequence[Texts], Levels]] = ()
    ) -> None:
        self.encoder = encoder
        self._spool = Spool(np.uint8)
        keys, ends = array("Q"), array("q", [0])
        for pairs, levels in known:
            self._spool.append(levels)
            for pair in pairs:
                keys.append(_key_of(pair))
                ends.append(ends[-1] + size_of(pair))
        self._keys, firsts = np.unique(np.array(keys, np.uint64), return_index=True)
        self._starts = np.asarray(ends)[firsts]
        self._recent: dict[int, Levels] = {}
        self._recent_bytes, self._lock = 0, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparer, (self.encoder,)

    def levels_of(self, pairs: Sequence[Texts]) -> list[Levels]:
        keys = list(map(_key_of, pairs))
        places = places_in(self._keys, np.array(keys, np.uint64)).tolist()
        found: dict[int, Levels] = {}
        missing: dict[Texts, int] = {}
        for pair, key, place in zip(pairs, keys, places, strict=True):
            if place >= 0:
                found[key] = self._spool[self._starts[place] : self._starts[place] + size_of(pair)]
            elif (recent := self._recent.get(key)) is not None:
                found[key] = recent
            else:
                missing[pair] = key
        for task in in_tasks(list(missing)):
            for pair, levels in zip(task, compare(self.encoder, task), strict=True):
                found[missing[pair]] = levels
                self._remember(missing[pair], levels)
        return [found[key] for key in keys]

    def _remember(self, key: int, levels: Levels) -> None:
        with self._lock:
            if self._recent_bytes > _RECENT_BYTES:
                self._recent, self._recent_bytes = {}, 0
            self._recent[key] = levels
            self._recent_bytes += len(levels) + _BYTES_PER_ENTRY


def in_tasks(pairs: list[Texts]) -> Iterator[list[Texts]]:
    """Runs of pairs whose vectors may be in memory together."""
    return (pairs[run] for run in cut_by_weight(np.array(list(map(words_in, pairs))), TASK_WORDS))


def _key_of(pair: Texts) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(pair).encode(), digest_size=8).digest())
