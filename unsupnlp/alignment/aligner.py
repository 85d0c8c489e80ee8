"""A trained aligner, which links any pairs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.links import decode, posteriors_of, symmetrize
from unsupnlp.alignment import direction
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.parameters import Parameters, Vector
from unsupnlp.alignment.sides import Batch, Pair, Side, Spelled, batch_of
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.links import Links

EMPTY_SCORE = -100.0
_BATCH_CELLS = 1 << 20, 1 << 23
_BATCH_CELLS_PER_ENTRY = 8
_FORWARD_SHARES = {"forward": 1.0, "reverse": 0.0, "both": 0.5}
_POSTERIOR_THRESHOLD = 0.5


@dataclass(frozen=True)
class Alignment:
    """The links and scores of a batch of pairs."""

    links: Links
    posteriors: NDArray[np.float32]
    """One for each link, in the order of `links`."""
    scores: NDArray[np.float64]
    """By pair and direction, the mean over target words of ln (P(word | source) / P(word))."""
    log_probabilities: NDArray[np.float64]
    """By pair and direction, ln P(target | source)."""


@dataclass(frozen=True, eq=False)
class Aligner:
    """Links the words of sentence pairs. `ladder.train` makes one, and `load` opens one."""

    vocabularies: Sequence[Vocabulary]
    model: str
    directions: Sequence[Parameters]
    """Forward, then reverse."""
    options: Mapping[str, Any]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Aligner":
        """Open a file that `save` wrote."""
        from unsupnlp.alignment import saved

        return saved.load(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the aligner to one file, whole or not at all."""
        from unsupnlp.alignment import saved

        saved.save(self, path)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each word and each of its translations with a probability of 0.001 or more.

        The keys are `source`, `target`, `probability` (the share of the source word's links) and
        `count` (the expected number of links). The commonest source words come first, each with
        its likeliest translation first.
        """
        from unsupnlp.alignment.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines of `unsupnlp show`."""
        from unsupnlp.alignment.summary import describe

        return describe(self)

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    @property
    def textbook(self) -> bool:
        return bool(self.options["textbook"])

    @property
    def batch_cells(self) -> int:
        """How many possible links to give `align` at a time: each call reads the tables once."""
        _, _, counts = self.directions[0].translation.levels[0].table
        least, most = _BATCH_CELLS
        return min(max(least, _BATCH_CELLS_PER_ENTRY * len(counts)), most)

    def align(self, pairs: Sequence[Pair], decoding: Decoding | None = None) -> Alignment:
        """Link each pair by itself. One that is longer than `max_length` is linked in pieces."""
        return self.align_batch(batch_of(pairs), decoding or Decoding())

    def align_batch(self, batch: Batch, decoding: Decoding) -> Alignment:
        """As `align`, for pairs that `batch_of` has turned into numbers."""
        pairs = len(batch[0].lengths)
        scores = np.full((pairs, 2), EMPTY_SCORE)
        log_probabilities = np.zeros((pairs, 2))
        owners, shifts, pieces = _in_pieces(batch, self.max_length)
        if not len(owners):
            no_posteriors = np.zeros(0, np.float32)
            return Alignment(Links.of([[]] * pairs), no_posteriors, scores, log_probabilities)

        def by_pair(by_piece: NDArray[Any]) -> NDArray[Any]:
            return np.bincount(owners, by_piece, pairs)

        sides, grids, ratios = self.posteriors(pieces)
        for d in (0, 1):
            target, vocabulary = sides[1 - d], self.vocabularies[1 - d]
            by_token = np.log(vocabulary.background[0][target.numbers])[target.tokens]
            background = by_pair(np.add.reduceat(by_token, target.offsets[:-1]))
            ratio = by_pair(ratios[d])
            words = by_pair(np.diff(target.offsets))
            np.divide(ratio, words, out=scores[:, d], where=words > 0)
            log_probabilities[:, d] = ratio + background
        (offsets, keys), posteriors = _decoded(grids, decoding)
        keys += np.repeat(shifts, np.diff(offsets))
        first_pieces = np.searchsorted(owners, np.arange(pairs + 1))
        return Alignment(Links(offsets[first_pieces], keys), posteriors, scores, log_probabilities)

    def posteriors(self, batch: Batch) -> tuple[list[Side], list[Grid], list[Vector]]:
        """By side, the encoded pairs; by direction, their posteriors and log-likelihood ratios."""
        for side in batch:
            if not ((side.lengths > 0) & (side.lengths <= self.max_length)).all():
                raise ValueError(f"each side needs from 1 to {self.max_length} words")
        sides = list(map(Side.of, batch, self.vocabularies))
        model = direction.model_named(self.model, self.textbook)
        grids, ratios = [], []
        for d, translation in enumerate(direction.translations(self.vocabularies, self.textbook)):
            parameters, source, target = self.directions[d], sides[d], sides[1 - d]
            grid = translation.grid(parameters.translation, source, target)
            ratios.append(model.expect(parameters, grid, source, target)[0])
            grids.append(grid)
        return sides, grids, ratios


def _in_pieces(batch: Batch, longest: int) -> tuple[NDArray[np.intp], NDArray[np.int64], Batch]:
    """Cut both sides of each pair evenly, into as few pieces as fit `longest`.

    Only pieces with words on both sides are kept. Return each one's pair, the key of its first
    possible link, and the pieces as a batch.
    """
    lengths = np.array([side.lengths for side in batch], np.int64)
    counts = (lengths.max(axis=0) + longest - 1) // longest
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    starts = places * lengths[:, owners] // counts[owners]
    stops = (places + 1) * lengths[:, owners] // counts[owners]
    kept = (starts < stops).all(axis=0)
    source, target = (
        Spelled(side.spellings, side.tokens[kept.repeat(sizes)], sizes[kept].astype(np.int32))
        for side, sizes in zip(batch, stops - starts, strict=True)
    )
    first_keys = starts[0] << 32 | starts[1]
    return owners[kept], first_keys[kept], (source, target)


def _decoded(grids: Sequence[Grid], decoding: Decoding) -> tuple[Links, NDArray[np.float32]]:
    """The links that `decoding` picks from the two directions' grids, and their posteriors."""
    forward, reverse = grids
    share, threshold = _FORWARD_SHARES[decoding.direction], decoding.threshold
    if decoding.symmetrize not in (None, "posterior"):
        forward_links = decode(forward, reverse, _FORWARD_SHARES["forward"], threshold or 0)
        reverse_links = decode(forward, reverse, _FORWARD_SHARES["reverse"], threshold or 0)
        links = Links(*symmetrize(forward_links, reverse_links, decoding.symmetrize))
    else:
        if threshold is None:
            threshold = _POSTERIOR_THRESHOLD if decoding.direction == "both" else 0
        links = Links(*decode(forward, reverse, share, threshold))
    return links, posteriors_of(forward, reverse, share, links)
