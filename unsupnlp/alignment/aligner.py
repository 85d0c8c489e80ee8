"""A trained aligner, which links any pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.links import decode, posteriors_of, symmetrize
from unsupnlp.alignment import direction
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.sides import Batch, Pair, Side, Spelled, batch_of
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.formats.links import Links
from unsupnlp.training import State

EMPTY_SCORE = -100.0
_BATCH_CELLS = 1 << 20, 1 << 23
_FORWARD_SHARES = {"forward": 1.0, "reverse": 0.0, "both": 0.5}


@dataclass(frozen=True)
class Alignment:
    """Of a batch of pairs. `scores` and `log_probabilities` are by pair and direction."""

    links: Links
    posteriors: NDArray[np.float32]
    scores: NDArray[np.float64]
    """The mean, over made words, of ln P(word | the other sentence) / P(word)."""
    log_probabilities: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Aligner:
    vocabularies: Sequence[Vocabulary]
    model: str
    state: State
    options: Mapping[str, Any]

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    @property
    def batch_cells(self) -> int:
        """How many possible links to give `align` at a time: each call reads the tables once."""
        return min(max(_BATCH_CELLS[0], 8 * len(self.state["forward counts 0"])), _BATCH_CELLS[1])

    def align(self, pairs: Sequence[Pair], decoding: Decoding | None = None) -> Alignment:
        """Link each pair by itself. One that is longer than `max_length` is linked in pieces."""
        return self.align_batch(batch_of(pairs), decoding or Decoding())

    def align_batch(self, batch: Batch, decoding: Decoding) -> Alignment:
        pairs = len(batch[0].lengths)
        scores, logs = np.full((pairs, 2), EMPTY_SCORE), np.zeros((pairs, 2))
        owners, shifts, pieces = _in_pieces(batch, self.max_length)
        if not len(owners):
            return Alignment(Links.of([[]] * pairs), np.zeros(0, np.float32), scores, logs)
        sides, grids, ratios = self.posteriors(pieces)
        (offsets, keys), posteriors = _decoded(grids, decoding)
        for d, made in enumerate(sides[::-1]):
            alone = np.log(self.vocabularies[1 - d].background[0][made.numbers])[made.tokens]
            by_piece = ratios[d], np.add.reduceat(alone, made.offsets[:-1]), np.diff(made.offsets)
            ratio, alone, words = (np.bincount(owners, part, pairs) for part in by_piece)
            np.divide(ratio, words, out=scores[:, d], where=words > 0)
            logs[:, d] = ratio + alone
        keys += np.repeat(shifts, np.diff(offsets))
        links = Links(offsets[np.searchsorted(owners, np.arange(pairs + 1))], keys)
        return Alignment(links, posteriors, scores, logs)

    def posteriors(self, batch: Batch) -> tuple[list[Side], list[Grid], list[NDArray[np.float64]]]:
        """By side, the encoded pairs; by direction, their posteriors and log-likelihood ratios."""
        textbook = self.options["textbook"]
        sides = list(map(Side.of, batch, self.vocabularies))
        if not all(
            ((side.lengths > 0) & (side.lengths <= self.max_length)).all() for side in batch
        ):
            raise ValueError(f"each side needs from 1 to {self.max_length} words")
        model, states = direction.model_named(self.model, textbook), direction.split(self.state)
        grids, ratios = [], []
        for d, translation in enumerate(direction.translations(self.vocabularies, textbook)):
            grids.append(translation.grid(states[d], sides[d], sides[1 - d]))
            ratios.append(model.expect(states[d], grids[d], sides[d], sides[1 - d])[0])
        return sides, grids, ratios


def _in_pieces(batch: Batch, longest: int) -> tuple[NDArray[np.intp], NDArray[np.int64], Batch]:
    """Cut both sides of each pair evenly into as few pieces as fit `longest`, and keep those that
    have words on both. Return each one's pair, the key of its first possible link, and them."""
    lengths = np.array([side.lengths for side in batch], np.int64)
    counts = -(-lengths.max(axis=0) // longest)
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    starts, stops = (n * lengths[:, owners] // counts[owners] for n in (places, places + 1))
    kept = (starts < stops).all(axis=0)
    source, target = (
        Spelled(side.spellings, side.tokens[kept.repeat(sizes)], sizes[kept].astype(np.int32))
        for side, sizes in zip(batch, stops - starts, strict=True)
    )
    return owners[kept], (starts[0] << 32 | starts[1])[kept], (source, target)


def _decoded(grids: Sequence[Grid], decoding: Decoding) -> tuple[Links, NDArray[np.float32]]:
    forward, reverse = grids
    share, threshold = _FORWARD_SHARES[decoding.direction], decoding.threshold
    if decoding.symmetrize not in (None, "posterior"):
        one, other = (decode(forward, reverse, whole, threshold or 0) for whole in (1, 0))
        links = Links(*symmetrize(one, other, decoding.symmetrize))
    else:
        usual = 0.5 if decoding.direction == "both" else 0
        links = Links(*decode(forward, reverse, share, usual if threshold is None else threshold))
    return links, posteriors_of(forward, reverse, share, links)
