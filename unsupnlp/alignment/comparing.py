"""What an encoder says of a pair: how each word shares itself out among the other side's.

Pieces are compared, and not whole words, so that an ending can find its preposition. Each piece's
shares are a softmax of its cosines with the other side's pieces. A word's share of another is what
one of its pieces gives, at most, to all the pieces of that one.

Shares and cosines are kept as levels of one byte, laid out as `_ext/alignment/shares.pyx` says.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.sides import Batch, Spelled
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Lists, offsets_of

Levels = NDArray[np.uint8]
Words = tuple[str, ...]
Texts = tuple[Words, Words]
"""A pair's two sides, neither of which is empty."""
Tallies = NDArray[np.int64]
"""By direction, by own or decoy sentence, and by level: the words that had that best cosine."""

LEVELS = 256
TALLIES_SHAPE = 2, 2, LEVELS

# These were tuned on the corpora of docs/encoder.md.
_TEMPERATURE = 0.08
_LEAST_SHARE = 1e-3

_LOG_STEP = np.log(_LEAST_SHARE) / (LEVELS - 1)
LOG_SHARES = np.arange(LEVELS) * _LOG_STEP
"""What each level of a share stands for."""

# Vectors of whole numbers with this length have exact products, in whatever order BLAS sums them.
_LENGTH = 2048


class _Sentence(NamedTuple):
    words: Words
    vectors: NDArray[np.float32]
    """By piece."""
    starts: NDArray[np.int64]
    """Each word's first piece."""


def texts_of(batch: Batch) -> list[Texts]:
    def sentences(side: Spelled) -> Iterator[Words]:
        words = side.spellings[side.tokens].strings()
        return (tuple(words[a:b]) for a, b in itertools.pairwise(offsets_of(side.lengths).tolist()))

    return list(zip(sentences(batch[0]), sentences(batch[1]), strict=True))


def words_in(pair: Texts) -> int:
    return len(pair[0]) + len(pair[1])


def size_of(pair: Texts) -> int:
    """The number of its levels."""
    return 2 * len(pair[0]) * len(pair[1]) + words_in(pair)


def compare(encoder: Encoder, pairs: Sequence[Texts]) -> list[Levels]:
    return list(itertools.starmap(_levels, _encoded(encoder, pairs)))


def compare_and_tally(encoder: Encoder, pairs: Sequence[Texts]) -> tuple[Levels, Tallies]:
    """All the pairs' levels; and how much better words match in their own pair than in a decoy.

    A pair's decoy is the next in length, so it has the same chances of a match by position or by
    luck. A word that the decoy has too would find a real match there, and is not counted.
    """
    encoded = _encoded(encoder, pairs)
    levels = list(itertools.starmap(_levels, encoded))
    tallies = np.zeros(TALLIES_SHAPE, np.int64)
    order = sorted(range(len(pairs)), key=lambda index: words_in(pairs[index]))
    for own, decoy in zip(order, order[1:] + order[-2:-1], strict=False):
        for d, rows in enumerate(_by_direction(levels[own], pairs[own])):
            if pairs[own][d] == pairs[decoy][d]:  # another translation of the same sentence
                continue
            target, shared = encoded[own][1 - d], {*pairs[decoy][1 - d]}
            counted = np.array([word not in shared for word in target.words])
            by_luck = _best_levels(_cosines(target, encoded[decoy][d]), target)
            tallies[d] += [
                np.bincount(each[counted], minlength=LEVELS) for each in (rows[:, 0], by_luck)
            ]
    return np.concatenate(levels), tallies


def reordered(levels: Levels, pair: Texts, order: NDArray[np.int64]) -> Levels:
    """The levels of a pair whose source words have been put in this order."""
    forward, reverse = _by_direction(levels, pair)
    return np.concatenate([forward[:, np.hstack([0, 1 + order])], reverse[order]], axis=None)


def _by_direction(levels: Levels, pair: Texts) -> tuple[Levels, Levels]:
    sources, targets = map(len, pair)
    forward, reverse = np.split(levels, [targets * (1 + sources)])
    return forward.reshape(targets, -1), reverse.reshape(sources, -1)


def _encoded(encoder: Encoder, pairs: Sequence[Texts]) -> list[tuple[_Sentence, _Sentence]]:
    distinct = list(dict.fromkeys(itertools.chain.from_iterable(pairs)))
    sentences = Lists.of(distinct)
    vectors, starts = encoder.piece_vectors(sentences)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors *= _LENGTH / lengths.clip(np.finfo(np.float32).eps)
    np.rint(vectors, out=vectors)
    found = {}
    for words, (first, last) in zip(distinct, itertools.pairwise(sentences.offsets), strict=True):
        own = vectors[starts[first] : starts[last]]
        found[words] = _Sentence(words, own, starts[first:last] - starts[first])
    return [(found[source], found[target]) for source, target in pairs]


def _cosines(target: _Sentence, source: _Sentence) -> NDArray[np.float32]:
    cosines = target.vectors @ source.vectors.T
    cosines /= _LENGTH**2
    return cosines


def _best_levels(cosines: NDArray[np.float32], target: _Sentence) -> Levels:
    """For each target word, the highest cosine of any of its pieces."""
    best = np.maximum.reduceat(cosines.max(axis=1), target.starts)
    return np.asarray(np.rint(best.clip(0, 1) * (LEVELS - 1)), np.uint8)


def _levels(source: _Sentence, target: _Sentence) -> Levels:
    cosines = _cosines(target, source)
    tables = _rows(cosines, target, source), _rows(cosines.T, source, target)
    return np.concatenate(tables, axis=None)


def _rows(cosines: NDArray[np.float32], target: _Sentence, source: _Sentence) -> Levels:
    """For each target word, the levels of its best cosine and of its share of each source word."""
    shares = np.add.reduceat(np.exp(cosines / _TEMPERATURE), source.starts, axis=1)
    shares /= shares.sum(axis=1, keepdims=True)
    shares = np.maximum.reduceat(shares, target.starts).clip(_LEAST_SHARE, 1)
    levels = np.rint(np.log(shares) / _LOG_STEP).astype(np.uint8)
    return np.column_stack([_best_levels(cosines, target), levels])
