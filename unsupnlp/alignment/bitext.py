"""The training pairs as numbers. They are kept in a spool, and read a shard at a time."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.options import Options
from unsupnlp.alignment.sides import Batch, Pair, Side, Spelled, numbered, renumbered
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.corpus import even_ranges, numbering
from unsupnlp.errors import InputError
from unsupnlp.spool import Spool

Numbers = NDArray[np.int32]

_PIECE_CELLS = 1 << 15
# Each shard costs a pass over the tables, so large ones are quicker; threads need several.
_SHARDS = 8
_SHARD_CELLS = 1 << 16, 1 << 22


class Bitext:
    """Holds every pair. Training sees those with 1 to `options.max_length` words on each side."""

    def __init__(self, pairs: Iterable[Pair], options: Options, name: str = "the bitext") -> None:
        self.options = options
        self.shapes: set[tuple[int, int]] = set()
        self._spool, self._starts, self._cells = Spool(np.int32), [0], [0]
        self._digest = hashlib.sha256()
        self._counts = [np.zeros(0, np.int64), np.zeros(0, np.int64)]
        numbers = [numbering(), numbering()]
        for piece in _pieces(pairs):
            self._write(piece, numbers)
        if not self.cells:
            cause = f"no pair has from 1 to {options.max_length} words on each side"
            raise InputError(f"{name}: there is nothing to learn from: {cause}")
        self._spellings = [list(seen) for seen in numbers]
        self._digest.update(repr(self._spellings).encode())
        self.vocabularies: list[Vocabulary] = []
        self._words: list[Numbers] = []
        for spellings, counts in zip(self._spellings, self._counts, strict=True):
            trained = list(itertools.compress(spellings, counts))
            self.vocabularies.append(
                Vocabulary.of(trained, counts[counts > 0], not options.textbook)
            )
            self._words.append(np.zeros(len(counts), np.int32))
            self._words[-1][counts > 0] = self.vocabularies[-1].spelling_words
        size = min(max(self.cells // _SHARDS + 1, _SHARD_CELLS[0]), _SHARD_CELLS[1])
        self.parts = even_ranges(np.array(self._cells), size)
        self._shards = [
            part for part in self.parts if self._cells[part.start] < self._cells[part.stop]
        ]

    @property
    def cells(self) -> int:
        """The number of links that the training pairs could have."""
        return self._cells[-1]

    def digest(self) -> str:
        return self._digest.hexdigest()

    def _is_trained(self, lengths: Numbers) -> NDArray[np.bool_]:
        return np.asarray(((lengths > 0) & (lengths <= self.options.max_length)).all(axis=0))

    def _write(self, pairs: list[Pair], numbers: list[defaultdict[str, int]]) -> None:
        """A piece is its number of pairs, each side's lengths, and each side's tokens."""
        tokens, by_side = zip(*map(numbered, zip(*pairs, strict=True), numbers), strict=True)
        lengths = np.array(by_side)
        trained = self._is_trained(lengths)
        for side, seen in enumerate(numbers):
            if len(seen) > len(self._counts[side]):
                self._counts[side] = np.append(self._counts[side], np.zeros(len(seen), np.int64))
            np.add.at(self._counts[side], tokens[side][trained.repeat(lengths[side])], 1)
        piece = np.concatenate([[len(pairs)], *lengths, *tokens], dtype=np.int32)
        self._spool.append(piece)
        self._starts.append(len(self._spool))
        self._digest.update(piece.data)
        self._cells.append(self.cells + int(lengths[:, trained].prod(axis=0).sum()))
        self.shapes.update(zip(*lengths[:, trained].tolist(), strict=True))

    def _read(self, part: slice) -> tuple[list[Numbers], Numbers]:
        """By side, the tokens and the lengths of a run of pieces."""
        start, stop = self._starts[part.start], self._starts[part.stop]
        data = self._spool[start:stop]
        lengths, sources, targets = [], [], []
        for first, last in itertools.pairwise(self._starts[part.start : part.stop + 1]):
            piece = data[first - start : last - start]
            lengths.append(piece[1 : 1 + 2 * piece[0]].reshape(2, -1))
            tokens, middle = piece[1 + 2 * piece[0] :], lengths[-1][0].sum()
            sources.append(tokens[:middle])
            targets.append(tokens[middle:])
        return [np.concatenate(sources), np.concatenate(targets)], np.concatenate(lengths, axis=1)

    def __len__(self) -> int:
        """The number of shards."""
        return len(self._shards)

    def __getitem__(self, shard: int) -> list[Side]:
        """The two sides of a shard's training pairs."""
        tokens, lengths = self._read(self._shards[shard])
        trained, sides = self._is_trained(lengths), []
        for side, vocabulary in enumerate(self.vocabularies):
            words = self._words[side].take(tokens[side][trained.repeat(lengths[side])])
            used, words = renumbered(words, len(vocabulary.words))
            offsets = np.append(0, lengths[side, trained]).cumsum(dtype=np.int64)
            sides.append(Side(vocabulary.records.take(used), words, offsets))
        return sides

    def batch(self, part: slice) -> Batch:
        """All the pairs of one of `parts`, as they were spelled."""
        tokens, lengths = self._read(part)
        sides = []
        for side, spellings in enumerate(self._spellings):
            used, own = renumbered(tokens[side], len(spellings))
            sides.append(
                Spelled(list(map(spellings.__getitem__, used.tolist())), own, lengths[side])
            )
        return sides[0], sides[1]


def _pieces(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    piece: list[Pair] = []
    cells = 0
    for pair in pairs:
        piece.append(pair)
        cells += (len(pair[0]) + 1) * (len(pair[1]) + 1)
        if cells >= _PIECE_CELLS:
            yield piece
            piece, cells = [], 0
    if piece:
        yield piece
