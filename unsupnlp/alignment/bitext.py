"""The training pairs as numbers, in shards that wait in a spool or on a cluster's workers."""

import bisect
import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from unsupnlp.alignment.numbering import (
    TALLY_ADDERS,
    Numbered,
    NumberedBlock,
    Sizes,
    Tally,
    numbered,
    shard_of,
    tallied,
)
from unsupnlp.alignment.options import Options
from unsupnlp.alignment.pairs import SplitPairs
from unsupnlp.alignment.seen import Seen
from unsupnlp.alignment.sides import Batch, Side
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.errors import InputError
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.spool import Shards, Shelf
from unsupnlp.training import Place, Rows, Workers

# Each shard costs a pass over the tables, so large ones are quicker; threads need several, and
# end together if they divide them evenly. A change to these changes the order of sums.
_SHARDS = 8
_SHARD_CELLS = 1 << 16, 1 << 22


class Bitext:
    """The pairs to learn from: those with 1 to `options.max_length` words on each side.

    `split` finds the words of each of the `blocks`. The `workers` do all that grows with the text,
    and must stay open while this is used. With the `known` vocabularies of earlier pairs, its own
    are those with its words added.
    """

    def __init__(
        self,
        blocks: Shards[Any],
        split: Callable[[Any], SplitPairs],
        options: Options,
        name: str,
        workers: Workers,
        known: Sequence[Vocabulary] = (),
    ) -> None:
        self.options, self.workers = options, workers
        numbered_blocks = workers.kept(numbered, blocks, split, options.max_length)
        *tallies, sizes = workers.summed(tallied, TALLY_ADDERS, numbered_blocks)
        self.sizes: Sizes = sizes
        self.cells = sum(self.sizes.cells)
        """The number of links that the training pairs could have."""
        if not self.cells:
            cause = f"no pair has from 1 to {options.max_length} words on each side"
            raise InputError(f"{name}: there is nothing to learn from: {cause}")
        self.tokens = sum(int(tally.counts.sum()) for tally in tallies)
        """Of both sides."""
        self.vocabularies: list[Vocabulary] = []
        self.log_background = 0.0
        """The log-probability of both sides' words, each by itself."""
        for side, tally in enumerate(tallies):
            self._add_vocabulary(tally, known[side] if known else None)
        self.shards = workers.kept(shard_of, self._cut(numbered_blocks), self.vocabularies)
        seen, digest = workers.summed(
            _known_by, (Seen.added, _hashed), self.shards, self.vocabularies
        )
        self.seen: Seen = seen
        self._digest = _hashed(
            [digest, *(repr(own.spellings).encode() for own in self.vocabularies)]
        )

    @classmethod
    def of_words(
        cls, batches: Iterable[Pairs], options: Options, name: str, workers: Workers
    ) -> "Bitext":
        return cls(Shelf(batches), SplitPairs.of, options, name, workers)

    @property
    def shapes(self) -> set[tuple[int, int]]:
        """The lengths of each pair's source and target."""
        return {divmod(key, 1 << 32) for key in self.sizes.shapes.tolist()}

    def digest(self) -> str:
        return self._digest.hex()

    def __len__(self) -> int:
        """The number of shards."""
        return len(self.shards)

    def __getitem__(self, shard: int) -> list[Side]:
        """The two sides of a shard's pairs."""
        return self.shards[shard].sides(self.vocabularies)

    def spelled(self, shard: int) -> Batch:
        """A shard's pairs as the text has them."""
        return self.shards[shard].spelled(self.vocabularies)

    def _add_vocabulary(self, tally: Tally, known: Vocabulary | None) -> None:
        """Make the next side's vocabulary."""
        own = tally.spellings.strings()
        if known is None:
            vocabulary = Vocabulary.of(own, tally.counts, fold=not self.options.textbook)
        else:
            vocabulary = known.extended(own, tally.counts)
        words = vocabulary.spelling_words[vocabulary.places_of(tally.spellings)]
        self.log_background += float((tally.counts * np.log(vocabulary.background[0][words])).sum())
        self.vocabularies.append(vocabulary)

    def _cut(self, blocks: Shards[NumberedBlock]) -> Rows:
        """For `shard_of`: ranges of equally many possible links, and none with no pair."""
        least, most = _SHARD_CELLS
        count = min(-(-self.cells // least), _SHARDS * -(-self.cells // (_SHARDS * most)))
        count = min(count, self.cells // max(source * target for source, target in self.shapes))
        starts = [0, *itertools.accumulate(self.sizes.cells)]
        rows = []
        for start, stop in itertools.pairwise(n * self.cells // count for n in range(count + 1)):
            own = range(bisect.bisect_right(starts, start) - 1, bisect.bisect_left(starts, stop))
            within = start - starts[own.start], stop - starts[own.start]
            rows.append([within, *(Place(blocks, index) for index in own)])
        return Rows(rows)


def _known_by(shard: Numbered, vocabularies: Sequence[Vocabulary]) -> tuple[Seen, bytes]:
    """What a saved aligner knows these pairs by, and what a checkpoint does."""
    arrays = shard.lengths, *shard.tokens
    return Seen.of(shard.sides(vocabularies)), _hashed([array.tobytes() for array in arrays])


def _hashed(parts: list[bytes]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()
