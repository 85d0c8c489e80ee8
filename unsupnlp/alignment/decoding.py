"""Finds the links of a batch of pairs under a trained aligner."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.links import decode, posteriors_of
from unsupnlp._ext.alignment.links import symmetrize as joined
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.direction import expectations, filled_grids, model_named
from unsupnlp.alignment.evidence import Weighing
from unsupnlp.alignment.options import Decoding
from unsupnlp.alignment.parameters import Vector
from unsupnlp.alignment.sides import Batch, Side, in_pieces
from unsupnlp.formats.links import Links

_BATCH_CELLS = 1 << 20, 1 << 23
_BATCH_CELLS_PER_ENTRY = 8
_ENCODED_BATCH_CELLS = 1 << 16  # some seconds of a thread's time
_FORWARD_SHARES = {"forward": 1.0, "reverse": 0.0, "both": 0.5}
_POSTERIOR_THRESHOLD = 0.5


def batch_cells(aligner: Aligner) -> int:
    """How many possible links to give `align_batch` at a time: each call reads the tables once."""
    if aligner.evidence is not None:
        return _ENCODED_BATCH_CELLS
    _, _, counts = aligner.directions[0].translation.levels[0].table
    least, most = _BATCH_CELLS
    return min(max(least, _BATCH_CELLS_PER_ENTRY * len(counts)), most)


def align_batch(aligner: Aligner, batch: Batch, decoding: Decoding) -> Alignment:
    """As `Aligner.align`, for pairs that `batch_of` has turned into numbers. It finds no scores."""
    pairs = len(batch[0].lengths)
    log_probabilities = np.zeros((pairs, 2))
    owners, shifts, pieces = in_pieces(batch, aligner.max_length)
    if not len(owners):
        return Alignment.of_no_links(pairs)
    sides, grids, ratios = posterior_grids(aligner, pieces)
    for d in (0, 1):
        target, vocabulary = sides[1 - d], aligner.vocabularies[1 - d]
        by_token = np.log(vocabulary.background[0][target.numbers])[target.tokens]
        background = np.add.reduceat(by_token, target.offsets[:-1])
        log_probabilities[:, d] = np.bincount(owners, ratios[d] + background, pairs)
    (offsets, keys), posteriors = _decoded(grids, decoding)
    keys += np.repeat(shifts, np.diff(offsets))
    first_pieces = np.searchsorted(owners, np.arange(pairs + 1))
    return Alignment(Links(offsets[first_pieces], keys), posteriors, log_probabilities)


def posterior_grids(
    aligner: Aligner, batch: Batch, *, calibrated: bool = True
) -> tuple[list[Side], list[Grid], list[Vector]]:
    """By side, the encoded pairs; by direction, their posteriors and log-likelihood ratios.

    With an encoder, posteriors that are not `calibrated` are those that training counted.
    """
    for side in batch:
        if not ((side.lengths > 0) & (side.lengths <= aligner.max_length)).all():
            raise ValueError(f"each side needs from 1 to {aligner.max_length} words")
    sides = list(map(Side.of, batch, aligner.vocabularies))
    model = model_named(aligner.model, aligner.textbook)
    directions = aligner.directions

    def expect(weighing: Weighing | None) -> tuple[list[Grid], list[Vector]]:
        grids = filled_grids(aligner.translations, directions, sides, aligner.glossary, weighing)
        return grids, [ratios for ratios, _ in expectations(model, directions, grids, sides)]

    grids, ratios = expect(None)
    if aligner.evidence is not None:  # its factors are no probabilities, so the ratios stay
        weighing = aligner.evidence.on(batch)
        grids, _ = expect(weighing)
        if calibrated:
            weighing.calibrate(grids)
    return sides, grids, ratios


def _decoded(grids: Sequence[Grid], decoding: Decoding) -> tuple[Links, NDArray[np.float32]]:
    """The links that `decoding` picks from the two directions' grids, and their posteriors."""
    forward, reverse = grids
    share, threshold = _FORWARD_SHARES[decoding.direction], decoding.threshold
    if decoding.symmetrize not in (None, "posterior"):
        forward_links = decode(forward, reverse, _FORWARD_SHARES["forward"], threshold or 0)
        reverse_links = decode(forward, reverse, _FORWARD_SHARES["reverse"], threshold or 0)
        links = Links(*joined(forward_links, reverse_links, decoding.symmetrize))
    else:
        if threshold is None:
            threshold = _POSTERIOR_THRESHOLD if decoding.direction == "both" else 0
        links = Links(*decode(forward, reverse, share, threshold))
    return links, posteriors_of(forward, reverse, share, links)
