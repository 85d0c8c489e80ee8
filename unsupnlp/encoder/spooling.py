"""Encodes a whole corpus on threads, with a bar at a terminal, and keeps the vectors in a spool."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unsupnlp.encoder.encoder import Encoder
from unsupnlp.formats.columns import Lists, cut_by_weight
from unsupnlp.spool import Spool
from unsupnlp.training import Workers

log = logging.getLogger(__name__)

Rows = NDArray[np.float32]

TASK_WORDS = 1 << 12
"""A thread's task: some seconds of work, with enough sentences of each length to batch them."""


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row for each token of a corpus, of which any slice can be read."""

    spool: Spool
    width: int

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        batches: Iterable[Lists],
        threads: int | None = None,
        *,
        words: int | None = None,
        reduce: Callable[[Rows], Rows] | None = None,
        dtype: DTypeLike = np.float16,
    ) -> "Vectors":
        """The vectors of all the sentences in `batches`, which have so many `words`, if known.

        What `reduce` makes of some rows, such as fewer columns, is kept in their place.
        """

        def encode(sentences: Lists) -> Rows:
            rows = encoder.vectors(sentences)
            return rows if reduce is None else reduce(rows)

        tasks = (each[part] for each in batches for part in cut_by_weight(each.lengths, TASK_WORDS))
        spool, width = Spool(dtype), encoder.width
        with Workers(threads) as workers, progress(words) as advance:
            for rows in workers.map(encode, tasks):
                spool.append(rows)
                advance(len(rows))
                width = rows.shape[1]
        return cls(spool, width)

    def __len__(self) -> int:
        return len(self.spool) // self.width

    def __getitem__(self, tokens: slice) -> Rows:
        start, stop, step = tokens.indices(len(self))
        rows = self.spool[start * self.width : stop * self.width].reshape(-1, self.width)
        return rows[::step].astype(np.float32)


@contextmanager
def progress(words: int | None) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each number of words that have been encoded."""
    from tqdm import tqdm

    has_bar = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    done, started = 0, time.perf_counter()
    # Even a disabled bar would leave tqdm's monitor thread running.
    shown = tqdm(desc="encoder", total=words, unit=" words", leave=False) if has_bar else None
    with nullcontext() if shown is None else shown as bar:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if bar is not None:
                bar.update(count)

        yield advance
    log.info("encoder: %s words in %.1f s", f"{done:,}", time.perf_counter() - started)
