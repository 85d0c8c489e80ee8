"""What an aligner returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import offsets_of
from unsupnlp.formats.links import Link, Links
from unsupnlp.formats.originals import Span

EMPTY_SCORE = -100.0


@dataclass(frozen=True, repr=False)
class Alignment:
    """The links and scores of some pairs. Item i is pair i's list of (source, target) indices."""

    links: Links
    posteriors: NDArray[np.float32]
    """One for each link, in the order of `links`."""
    scores: NDArray[np.float64]
    """By pair and direction, the mean over target words of ln (P(word | source) / P(word))."""
    log_probabilities: NDArray[np.float64]
    """By pair and direction, ln P(target | source)."""
    words: Sequence[tuple[list[str], list[str]]] = ()
    """With `tokenize`: by pair, the source's and the target's words, which the links count."""
    source_offsets: Sequence[list[Span]] = ()
    """With `tokenize`: by pair and word, its start and end in code points of the source's text."""
    target_offsets: Sequence[list[Span]] = ()

    @classmethod
    def concatenated(cls, parts: Sequence["Alignment"]) -> "Alignment":
        parts = [cls.of_no_links(0), *parts]
        counts = np.concatenate([np.diff(part.links.offsets) for part in parts])
        return cls(
            Links(offsets_of(counts), np.concatenate([part.links.keys for part in parts])),
            np.concatenate([part.posteriors for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.log_probabilities for part in parts]),
        )

    @classmethod
    def of_no_links(cls, pairs: int) -> "Alignment":
        scores = np.full((pairs, 2), EMPTY_SCORE)
        return cls(Links.of([[]] * pairs), np.zeros(0, np.float32), scores, np.zeros((pairs, 2)))

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[list[Link]]:
        return iter(self._by_pair)

    def __getitem__(self, pair: int) -> list[Link]:
        return self._by_pair[pair]

    def __repr__(self) -> str:
        return f"<Alignment: {len(self):,} pairs, {len(self.posteriors):,} links>"

    @cached_property
    def _by_pair(self) -> list[list[Link]]:
        return self.links.by_pair()
