"""An encoder's shares as one more factor in every model, and how far they are trusted.

With t a cell's translation ratio, s the target word's share of the source word, n how often the
rarer of the two was seen, and r the target word's trust, from 0 to 1:

    cell = t ^ (1 - r) (t ^ (n / (n + h)) (s / s0) ^ w) ^ r

The null word has a fixed share, and keeps its whole ratio. A rare word's table only repeats its
own links, so it counts for little beside the encoder.

Trust needs no gold. Training notes each word's best cosine in its own pair, and in a decoy pair. An
encoder that cannot read a language finds matches as good in the decoy, and gets no trust, except
at the cosines that luck does not reach, such as those of names and numbers.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.shares import soften, weigh
from unsupnlp.alignment.comparer import Comparer
from unsupnlp.alignment.comparing import LOG_SHARES, Levels, Tallies, Texts, reordered, texts_of
from unsupnlp.alignment.options import SIDES
from unsupnlp.alignment.sides import Batch, Side
from unsupnlp.alignment.translation import Translation
from unsupnlp.encoder import Encoder
from unsupnlp.formats.links import Indices
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.sources import Path

Trusts = NDArray[np.float32]

# These were tuned on the corpora of docs/encoder.md.
_WEIGHT = 4.0
_NULL_SHARE = 0.06
_NEUTRAL_SHARE = 0.25  # it matters only beside a glossary's prior
_HALVING_FREQUENCY = 30.0
# That weight keeps the jumps in their place, but leaves posteriors far too sure. This undoes it.
_SOFTENING = 3.0

# These were tuned with all of the target's words, and with 60% of them, put through a cipher.
_CAUTION = 3  # a lucky match does far more harm than a real one does good
_SMOOTHING_LEVELS = 8
_PSEUDO_COUNT = 0.05


@dataclass(frozen=True, eq=False)
class Evidence:
    comparer: Comparer
    tallies: Tallies

    @property
    def encoder(self) -> Encoder:
        return self.comparer.encoder

    def moved_to(self, name: Path) -> "Evidence":
        encoder = self.encoder.moved_to(name)
        return self if encoder == self.encoder else replace(self, comparer=Comparer(encoder))

    @cached_property
    def trusts(self) -> Trusts:
        """By direction, and by the level of a word's best cosine."""
        return np.array([trusts_of(*tallies) for tallies in self.tallies], np.float32)

    @property
    def mean_trusts(self) -> list[float]:
        """Over the training words of the source, and of the target."""
        counts = self.tallies[:, 0] + np.finfo(float).eps
        target, source = np.average(self.trusts, axis=1, weights=counts).tolist()
        return [source, target]

    def describe_trust(self) -> str:
        source, target = (
            f"{share:.0%} in the {side}"
            for share, side in zip(self.mean_trusts, SIDES, strict=True)
        )
        return f"trusted {source} and {target}"

    def reordered(self, batches: Iterable[tuple[Pairs, Indices]], longest: int) -> "Evidence":
        """What is known of these pairs, for when each batch's source words are in its new order.

        Only pairs with up to `longest` words a side have been read whole.
        """

        def known() -> Iterator[tuple[list[Texts], Levels]]:
            for (sources, targets), order in batches:
                orders = sources.split(
                    (order - sources.offsets[:-1].repeat(sources.lengths)).tolist()
                )
                for source, target, places in zip(sources, targets, orders, strict=True):
                    if 0 < len(source) <= longest and 0 < len(target) <= longest:
                        pair = tuple(source), tuple(target)
                        (levels,) = self.comparer.levels_of([pair])
                        moved = tuple(source[place] for place in places), pair[1]
                        yield [moved], reordered(levels, pair, np.array(places))

        return replace(self, comparer=Comparer(self.encoder, known()))

    def on(self, batch: Batch) -> "Weighing":
        """For pairs that have words on both sides."""
        return Weighing(np.concatenate(self.comparer.levels_of(texts_of(batch))), self.trusts)


@dataclass(frozen=True, eq=False)
class Weighing:
    """An encoder's evidence on some pairs."""

    levels: Levels
    trusts: Trusts

    def weigh(
        self, grids: Sequence[Grid], sides: Sequence[Side], translations: Sequence[Translation]
    ) -> None:
        """Change each direction's cells, which `Translation.grid` has filled."""
        log_factors = (_WEIGHT * (LOG_SHARES - np.log(_NEUTRAL_SHARE))).astype(np.float32)
        factors = log_factors, _WEIGHT * math.log(_NULL_SHARE / _NEUTRAL_SHARE)
        powers = []
        for side, translation in zip(sides, translations, strict=True):
            frequencies = np.hstack([translation.source.frequencies, 0])[side.numbers]
            powers.append((frequencies / (frequencies + _HALVING_FREQUENCY)).astype(np.float32))
        for d, grid in enumerate(grids):
            weigh(grid, self.levels, bool(d), self.trusts[d], *factors, powers[d], powers[1 - d])

    def calibrate(self, grids: Sequence[Grid]) -> None:
        """Make the posteriors of weighed cells fit to be read as probabilities."""
        for d, grid in enumerate(grids):
            soften(grid, self.levels, bool(d), 1 / (1 + self.trusts[d] * (_SOFTENING - 1)))


def trusts_of(own: NDArray[np.int64], decoy: NDArray[np.int64]) -> NDArray[np.float64]:
    """By level, from how many words had it in their own pair and in a decoy. It never falls.

    Words that match no better than half of the decoys do tell how many words are not understood
    (Storey 2002). Those match as decoys do, which gives each level's share of lucky matches.
    """
    from scipy.ndimage import gaussian_filter1d

    median = int(np.searchsorted(decoy.cumsum(), decoy.sum() / 2))
    unread = min(1, own[: median + 1].sum() / max(decoy[: median + 1].sum(), 1))
    own_density, decoy_density = (
        gaussian_filter1d(counts.astype(float), _SMOOTHING_LEVELS) + _PSEUDO_COUNT
        for counts in (own, decoy)
    )
    real = (1 - unread * decoy_density / own_density).clip(0)
    real[:median] = real[:median].clip(max=real[median])
    return np.asarray((1 - unread) * np.maximum.accumulate(real) ** _CAUTION)
