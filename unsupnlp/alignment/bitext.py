"""The training pairs as numbers. They are kept in a spool, and read a shard at a time."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.alignment.options import Options
from unsupnlp.alignment.sides import Batch, Side, Spelled
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.corpus import even_ranges
from unsupnlp.errors import InputError
from unsupnlp.formats.bitext import Pairs
from unsupnlp.formats.columns import cut_by_weight, offsets_of
from unsupnlp.spool import Spool

Numbers = NDArray[np.int32]

# Shards end where pieces do, so a change to any of these changes the order of sums, and the model.
_PIECE_CELLS = 1 << 15
# Each shard costs a pass over the tables, so large ones are quicker; threads need several.
_SHARDS = 8
_SHARD_CELLS = 1 << 16, 1 << 22


class Bitext:
    """The pairs to learn from: those with 1 to `options.max_length` words on each side.

    With the `known` vocabularies of earlier pairs, its own are those with its words added.
    """

    def __init__(
        self,
        batches: Iterable[Pairs],
        options: Options,
        name: str,
        known: Sequence[Vocabulary] = (),
    ) -> None:
        self.options = options
        self.shapes: set[tuple[int, int]] = set()
        self._spool = Spool(np.int32)
        self._digest = hashlib.sha256()
        # Where each piece starts in the spool, and how many possible links come before it.
        self._starts, self._cells = [0], [0]
        # By side, how often each spelling is in the pairs that are kept.
        self._counts = [np.zeros(0, np.int64), np.zeros(0, np.int64)]

        numberings = Numbering(), Numbering()
        for tokens, lengths in _pieces(batches, numberings):
            self._add(tokens, lengths, list(map(len, numberings)))
        self._spellings = spellings = [numbering.strings() for numbering in numberings]

        if not self.cells:
            cause = f"no pair has from 1 to {options.max_length} words on each side"
            raise InputError(f"{name}: there is nothing to learn from: {cause}")
        self._digest.update(repr(spellings).encode())
        self.vocabularies: list[Vocabulary] = []
        self._spelling_words: list[Numbers] = []
        self.log_background = 0.0
        """The log-probability of both sides' words, each by itself."""
        for side, counts in enumerate(self._counts):
            self._add_vocabulary(spellings[side], counts, known[side] if known else None)
        self._shards = self._cut_into_shards()

    @property
    def cells(self) -> int:
        """The number of links that the training pairs could have."""
        return self._cells[-1]

    @property
    def tokens(self) -> int:
        """Of both sides."""
        return sum(int(counts.sum()) for counts in self._counts)

    def digest(self) -> str:
        return self._digest.hexdigest()

    def __len__(self) -> int:
        """The number of shards."""
        return len(self._shards)

    def __iter__(self) -> Iterator[list[Side]]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, shard: int) -> list[Side]:
        """The two sides of a shard's pairs."""
        tokens, lengths = self._read(self._shards[shard])
        sides = []
        for side, vocabulary in enumerate(self.vocabularies):
            words = self._spelling_words[side].take(tokens[side])
            used, words = _renumbered(words, len(vocabulary.words))
            offsets = np.append(0, lengths[side]).cumsum(dtype=np.int64)
            sides.append(Side(vocabulary.records.take(used), words, offsets))
        return sides

    def spelled(self, shard: int) -> Batch:
        """A shard's pairs as the text has them."""
        source, target = map(Spelled, self._spellings, *self._read(self._shards[shard]))
        return source, target

    def _add(self, tokens: Sequence[Numbers], lengths: Numbers, spellings: Sequence[int]) -> None:
        """Count and keep a piece's pairs, but for the empty and the long.

        Each argument is by side, and `spellings` says how many there are so far. In the spool, a
        piece is its number of pairs, each side's lengths, and each side's tokens.
        """
        kept = ((lengths > 0) & (lengths <= self.options.max_length)).all(axis=0)
        tokens = [tokens[side][kept.repeat(lengths[side])] for side in (0, 1)]
        lengths = lengths[:, kept]
        for side, count in enumerate(spellings):
            if count > len(self._counts[side]):
                self._counts[side] = np.append(self._counts[side], np.zeros(count, np.int64))
            np.add.at(self._counts[side], tokens[side], 1)
        piece = np.concatenate([[lengths.shape[1]], *lengths, *tokens], dtype=np.int32)
        self._spool.append(piece)
        self._digest.update(piece.data)
        self._starts.append(len(self._spool))
        self._cells.append(self.cells + int(lengths.prod(axis=0).sum()))
        self.shapes.update(zip(*lengths.tolist(), strict=True))

    def _add_vocabulary(
        self, spellings: list[str], counts: NDArray[np.int64], known: Vocabulary | None
    ) -> None:
        """Make the next side's vocabulary, from the spellings that are in a pair that was kept."""
        kept = list(itertools.compress(spellings, counts))
        words = np.zeros(len(counts), np.int32)
        if known is None:
            vocabulary = Vocabulary.of(kept, counts[counts > 0], fold=not self.options.textbook)
            words[counts > 0] = vocabulary.spelling_words
        else:
            vocabulary = known.extended(kept, counts[counts > 0])
            words[counts > 0] = list(map(vocabulary.number_of, kept))
        self.log_background += float((counts * np.log(vocabulary.background[0][words])).sum())
        self.vocabularies.append(vocabulary)
        self._spelling_words.append(words)

    def _cut_into_shards(self) -> list[slice]:
        """Runs of pieces with about equally many possible links, and none with no pair."""
        least, most = _SHARD_CELLS
        size = min(max(self.cells // _SHARDS + 1, least), most)
        runs = even_ranges(np.array(self._cells), size)
        return [run for run in runs if self._cells[run.start] < self._cells[run.stop]]

    def _read(self, pieces: slice) -> tuple[list[Numbers], Numbers]:
        """By side, the tokens and the lengths of a run of pieces."""
        starts = self._starts[pieces.start : pieces.stop + 1]
        data = self._spool[starts[0] : starts[-1]]
        lengths, sources, targets = [], [], []
        for start, stop in itertools.pairwise(starts):
            piece = data[start - starts[0] : stop - starts[0]]
            pairs = piece[0]
            lengths.append(piece[1 : 1 + 2 * pairs].reshape(2, pairs))
            tokens = piece[1 + 2 * pairs :]
            source_tokens = lengths[-1][0].sum()
            sources.append(tokens[:source_tokens])
            targets.append(tokens[source_tokens:])
        return [np.concatenate(sources), np.concatenate(targets)], np.concatenate(lengths, axis=1)


def _renumbered(tokens: Numbers, count: int) -> tuple[NDArray[np.intp], Numbers]:
    """Which of `count` numbers the tokens use, and the tokens as indices of those."""
    present = np.zeros(count, bool)
    present[tokens] = True
    return np.flatnonzero(present), (present.cumsum(dtype=np.int32) - 1).take(tokens)


def _pieces(
    batches: Iterable[Pairs], numberings: Sequence[Numbering]
) -> Iterator[tuple[list[Numbers], Numbers]]:
    """By side, the tokens and the lengths of runs of pairs, which do not depend on the batches."""
    tokens, lengths = [np.zeros(0, np.int32)] * 2, np.zeros((2, 0), np.int32)
    for pairs in batches:
        new = [
            numbering.number(side.values) for numbering, side in zip(numberings, pairs, strict=True)
        ]
        tokens = [np.concatenate(parts) for parts in zip(tokens, new, strict=True)]
        lengths = np.hstack([lengths, [side.lengths for side in pairs]], dtype=np.int32)
        cells, done = (lengths + 1).prod(axis=0), 0
        offsets = [offsets_of(own) for own in lengths]
        for piece in cut_by_weight(cells, _PIECE_CELLS):
            if cells[piece].sum() >= _PIECE_CELLS:  # or else it goes on in the next batch
                spans = [slice(own[piece.start], own[piece.stop]) for own in offsets]
                yield [tokens[side][spans[side]] for side in (0, 1)], lengths[:, piece]
                done = piece.stop
        tokens, lengths = (
            [tokens[side][offsets[side][done] :] for side in (0, 1)],
            lengths[:, done:],
        )
    if lengths.size:
        yield tokens, lengths
