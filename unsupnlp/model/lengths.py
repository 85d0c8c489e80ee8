"""Records that are too long for a model: left out of training, answered in pieces, and counted."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.pair_blocks import Pairs

log = logging.getLogger(__name__)


@dataclass
class LengthLimit:
    """Counts the `records` that have over `longest` words, in one pass over some data."""

    longest: int
    records: str = "sentences"
    count: int = 0

    def add(self, lengths: NDArray[Any]) -> None:
        self.count += int(np.count_nonzero(lengths > self.longest))

    def counting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self.add(batch.lengths)
            yield batch

    def add_pairs(self, pairs: Pairs) -> None:
        """A pair with an empty side has no links, however long the other is."""
        lengths = np.array([side.lengths for side in pairs])
        self.add(lengths.max(axis=0)[lengths.all(axis=0)])

    def counting_pairs(self, batches: Iterable[Pairs]) -> Iterator[Pairs]:
        for pairs in batches:
            self.add_pairs(pairs)
            yield pairs

    def learnable(self, batches: Iterable[Batch], name: str) -> Iterator[Batch]:
        """The sentences that have from one word to `longest`. To have none is an error."""
        has_any = False
        for batch in self.counting(batches):
            fits = (batch.lengths > 0) & (batch.lengths <= self.longest)
            if fits.any():
                has_any = True
                yield batch if fits.all() else batch[fits]
        if not has_any:
            cause = f"no sentence is within {option('max_length')}, {self.longest:,} words"
            raise InputError(f"{name}: {cause if self.count else 'it has no words'}")

    @classmethod
    def more_text(cls, batches: Iterable[Batch], longest: int, name: str) -> Iterator[Batch]:
        """The batches of a text that is only learned from. To have no words is an error."""
        limit, has_words = cls(longest, f"{name}: sentences"), False
        for batch in limit.counting(batches):
            has_words = has_words or batch.size > 0
            yield batch
        if not has_words:
            raise InputError(f"{name}: it has no words")
        limit.report("left out")

    def report(self, fate: str) -> None:
        if self.count:
            log.warning("%s of over %d words, %s: %d", self.records, self.longest, fate, self.count)
