"""A trained dependency parser, which gives heads to any tagged text."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.punctuation import attach_punctuation
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.tables import Bias, Tables
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.tagging.tagger import Tagger


@dataclass(frozen=True, eq=False)
class DependencyParser:
    units: Units
    weights: Tables
    bias: Bias
    options: Mapping[str, Any]
    tagger: Tagger | None = None
    """What gives words their classes, if those were induced."""

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    def parse(
        self, words: Sequence[Sequence[str]], classes: Sequence[Sequence[str]]
    ) -> list[list[int]]:
        """Each token's head, from 1, with 0 for the one root of each sentence.

        A sentence past `max_length` is parsed in pieces, whose roots depend on the first one's.
        """
        text = Tagged.of(words, classes)
        stripped = text.stripped(self.options["use"])
        offsets = np.append(0, [len(sentence) for sentence in words]).cumsum(dtype=np.int64)
        # Each sentence's start and end among the stripped tokens.
        spans = list(itertools.pairwise(np.searchsorted(stripped.positions, offsets).tolist()))
        cuts = np.array([0, *(end for span in spans for end in self._piece_ends(*span))], np.int64)
        shard = Shard(self.units.encode(text, stripped), stripped.segments, cuts)
        heads = shard.weighted(self.weights, self.bias).best_heads()
        piece_starts = np.repeat(cuts[:-1], np.diff(cuts))
        heads = np.where(heads < 0, -1, heads + piece_starts)
        parses = []
        for sentence, offset, (start, stop) in zip(words, offsets, spans, strict=False):
            positions = (stripped.positions[start:stop] - offset).tolist()
            own_heads = _with_one_root(heads[start:stop] - start)
            parses.append(attach_punctuation(len(sentence), positions, own_heads))
        return parses

    def _piece_ends(self, start: int, stop: int) -> Iterator[int]:
        """Cut a sentence into as few even pieces as `max_length` allows."""
        length = stop - start
        pieces = (length + self.max_length - 1) // self.max_length
        return (start + (piece + 1) * length // pieces for piece in range(pieces))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the parser, and its tagger if it has one, to a file that `load` reads."""
        from unsupnlp.dependency import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "DependencyParser":
        """Read a parser that `save` wrote."""
        from unsupnlp.dependency import saved

        return saved.load(path)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each likely root, and for each class's likely nearest dependents on each side.

        The keys are `head` (a class, or "ROOT"), `head_words` (its commonest words), `side`
        ("left", "right" or "root"), `side_probability` (that the head has any dependent there),
        `dependent` (a class) and `probability` (that the nearest one is of that class).
        """
        from unsupnlp.dependency.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.dependency.summary import describe

        return describe(self)


def _with_one_root(heads: NDArray[np.integer]) -> list[int]:
    """Attach all later roots, which have negative heads, to the first. This changes `heads`."""
    roots = np.flatnonzero(heads < 0)
    if len(roots):
        heads[roots] = roots[0]
        heads[roots[0]] = -1
    result: list[int] = heads.tolist()
    return result
