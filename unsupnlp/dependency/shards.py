"""Runs of sentences as the kernel takes them: units and segments, with no punctuation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.dependency.dependencies import Dependencies
from unsupnlp.corpus import even_ranges
from unsupnlp.dependency.tables import Barriers, Bias, Tables
from unsupnlp.dependency.units import Tagged, Units

_SHARD_WORK = 2_000_000


@dataclass(frozen=True)
class Shard:
    units: NDArray[np.int32]
    segments: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def cut(cls, text: Tagged, use: str | None, units: Units, longest: int) -> Iterator["Shard"]:
        """The sentences of up to `longest` words, in shards that take about equally long."""
        for piece in text.pieces():
            stripped = piece.stripped(use)
            lengths = np.diff(stripped.offsets)
            is_kept = np.repeat(lengths <= longest, lengths)
            tokens = units.encode(piece, stripped)[is_kept]
            segments = stripped.segments[is_kept]
            lengths = lengths[lengths <= longest]
            offsets = np.hstack([0, lengths]).cumsum()
            work = np.hstack([0, lengths**2 * (lengths + 40) // 8]).cumsum()
            for part in even_ranges(work, _SHARD_WORK):
                own = offsets[part.start : part.stop + 1]
                span = slice(own[0], own[-1])
                yield cls(tokens[span].copy(), segments[span].copy(), own - own[0])

    def weighted(
        self, units: Units, weights: Tables, bias: Bias, barriers: Barriers
    ) -> Dependencies:
        """The kernel that counts or parses these sentences under the weights."""
        passing = units.class_of.astype(np.int32), barriers.bits, barriers.factors
        text = self.units, self.segments, self.offsets
        return Dependencies(weights.arrays(), bias.lengths, bias.crossing, passing, *text)
