"""A user's pairs as the model's words, and the model's links as links between the user's tokens."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.alignment import Alignment
from unsupnlp.alignment.options import DIRECTIONS, SIDES
from unsupnlp.alignment.splitting import (
    Inside,
    SideRules,
    SideSplitter,
    has_clause_as_token,
)
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import offsets_of
from unsupnlp.formats.links import Links
from unsupnlp.formats.originals import Original, Span, spans_in
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.formats.splitting import Splitting

_AS_THEY_STAND = SideRules(Splitting(tokenize=False))


@dataclass(frozen=True, eq=False)
class SplitPairs:
    """A batch of pairs."""

    sides: tuple[Inside, Inside]
    originals: Sequence[Original] = ()

    @classmethod
    def of(cls, words: Pairs) -> "SplitPairs":
        return cls((Inside(words[0], words[0]), Inside(words[1], words[1])))

    @classmethod
    def by(cls, splitters: Sequence[SideSplitter], tokens: Pairs) -> "SplitPairs":
        return cls((splitters[0].split(tokens[0]), splitters[1].split(tokens[1])))

    def __getitem__(self, pairs: slice) -> "SplitPairs":
        return SplitPairs((self.sides[0][pairs], self.sides[1][pairs]), self.originals[pairs])

    @property
    def with_clauses(self) -> int:
        """How many pairs have a token that is a clause of a script with no spaces."""
        source, target = map(has_clause_as_token, self.sides)
        return int((source | target).sum())

    @property
    def words(self) -> Pairs:
        """What the model reads."""
        return self.sides[0].words, self.sides[1].words

    @property
    def tokens(self) -> Pairs:
        """What links count."""
        return self.sides[0].tokens, self.sides[1].tokens

    def offsets(self, side: int) -> list[list[Span]]:
        """By pair and token, where the source's (0) or the target's (1) text has it."""
        texts = ((pair.source, pair.target)[side] for pair in self.originals)
        return list(map(spans_in, texts, self.tokens[side]))

    def between_tokens(self, found: Alignment, direction: str) -> Alignment:
        """Two tokens have the best link between their words. Marks that stick to one have none."""
        if all(side.owners is None for side in self.sides):
            return found
        pairs = found.links.owners
        places = found.links.keys >> 32, found.links.keys & 0xFFFFFFFF
        sources, targets = (
            own if side.owners is None else side.owners[side.words.offsets[pairs] + own]
            for side, own in zip(self.sides, places, strict=True)
        )
        keys = sources << 32 | targets
        # In one direction, a token of the side that is explained has at most one link.
        rivals = dict(zip(DIRECTIONS, (targets, sources), strict=True)).get(direction)
        if rivals is None:
            rivals = sources * self.tokens[1].lengths[pairs] + targets
        lengths = np.array([side.lengths for side in self.tokens]) + 1
        firsts = offsets_of(lengths.prod(axis=0))[pairs]
        kept = np.flatnonzero(keys >= 0)
        kept = kept[_best_of_each((firsts + rivals)[kept], found.posteriors[kept])]
        if direction == "forward":
            kept = kept[np.lexsort((keys[kept], pairs[kept]))]
        links = Links(offsets_of(np.bincount(pairs[kept], minlength=len(found))), keys[kept])
        return dataclasses.replace(found, links=links, posteriors=found.posteriors[kept])


def _best_of_each(groups: NDArray[np.int64], scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """The index of each group's highest score, in the order of the groups."""
    order = np.argsort(groups, kind="stable")
    is_first = np.diff(groups[order], prepend=-1) != 0
    numbers = is_first.cumsum() - 1
    highest = np.maximum.reduceat(scores[order], np.flatnonzero(is_first))
    best = np.flatnonzero(scores[order] == highest[numbers])
    return np.asarray(order[best[np.diff(numbers[best], prepend=-1) != 0]])


def rules_in(options: Mapping[str, Any]) -> list[SideRules]:
    """From an aligner's options. One that has none was trained on tokens as they stand."""
    Splitting.from_options(options)  # checks `tokenize`
    if "sides" not in options:
        return [_AS_THEY_STAND] * 2
    if not isinstance(options["sides"], list) or len(options["sides"]) != len(SIDES):
        raise InputError("it does not say how its text was split")
    return list(map(SideRules.of_saved, options["sides"]))
