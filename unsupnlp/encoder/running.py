"""Runs a loaded encoder on sentences, in batches of texts that have the same number of pieces."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.encoder.config import Config
from unsupnlp.encoder.files import Files
from unsupnlp.encoder.network import Network
from unsupnlp.encoder.pieces import Pieces, Window, windows
from unsupnlp.encoder.weights import Weights
from unsupnlp.formats.columns import Lists, Offsets, cut_by_weight

_MOST_POSITIONS = 256  # attention takes time in the square of this
_BATCH_PIECES = 256  # enough to pay for reading the weights, and few enough to stay in the cache
_WORDS_AT_ONCE = 1 << 13


class Runner:
    def __init__(self, files: Files, config: Config, layers: int) -> None:
        self._width = config.width
        self._weights = weights = Weights(files, config.width)
        self._pieces = Pieces(files, weights.pieces)
        self._network = Network(weights, config, layers)
        places = weights.array(
            "embeddings.position_embeddings.weight", config.positions.stop, self._width
        )
        segments = weights.array("embeddings.token_type_embeddings.weight", None, self._width)
        self._positions = places[config.positions[:_MOST_POSITIONS]] + segments[0]

    def vectors(self, sentences: Lists) -> NDArray[np.float32]:
        vectors = np.empty((len(sentences.values), self._width), np.float32)
        for part in cut_by_weight(sentences.lengths, _WORDS_AT_ONCE):
            first, last = sentences.offsets[[part.start, part.stop]]
            states, starts = self.states(sentences[part])
            counts = np.diff(starts).astype(np.float32)
            vectors[first:last] = np.add.reduceat(states, starts[:-1]) / counts[:, None]
        return vectors

    def states(self, sentences: Lists) -> tuple[NDArray[np.float32], Offsets]:
        pieces, starts = self._pieces.of(sentences.values)
        marks = np.array([self._pieces.start, self._pieces.end], np.int32)
        distinct, rows = np.unique(np.hstack([pieces, marks]), return_inverse=True)
        table = self._weights.embeddings(distinct)
        start, end = rows[-2:]
        states = np.empty((len(pieces), self._width), np.float32)
        for batch in self._batches(starts[sentences.offsets]):
            texts = np.array([[start, *rows[read.start : read.stop], end] for read, _ in batch])
            found = self._network(table[texts] + self._positions[: texts.shape[1]])
            for own, (read, kept) in zip(found, batch, strict=True):
                states[kept.start : kept.stop] = own[1 + kept.start - read.start :][: len(kept)]
        return states, starts

    def _batches(self, offsets: Offsets) -> Iterator[list[Window]]:
        """For the sentences whose pieces start at these `offsets`."""
        by_length = defaultdict(list)
        for sentence in itertools.starmap(range, itertools.pairwise(offsets.tolist())):
            for window in windows(sentence, len(self._positions) - 2):
                by_length[len(window.read)].append(window)
        for length, alike in by_length.items():
            size = max(1, _BATCH_PIECES // length)
            yield from (alike[first : first + size] for first in range(0, len(alike), size))
