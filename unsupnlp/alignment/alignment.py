"""What an aligner returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.columns import offsets_of
from unsupnlp.formats.links import Link, Links
from unsupnlp.formats.originals import Span

Scores = NDArray[np.float64]


@dataclass(frozen=True, repr=False)
class Alignment:
    """The links and scores of some pairs. Item i is pair i's list of (source, target) indices."""

    links: Links
    posteriors: NDArray[np.float32]
    """One for each link, in the order of `links`."""
    log_probabilities: NDArray[np.float64]
    """By pair and direction, ln P(target | source)."""
    scoring: Scores | Callable[[], Scores] | None = None
    """The scores, or what finds them when they are first asked for."""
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
            np.concatenate([part.log_probabilities for part in parts]),
        )

    @classmethod
    def of_no_links(cls, pairs: int) -> "Alignment":
        return cls(Links.of([[]] * pairs), np.zeros(0, np.float32), np.zeros((pairs, 2)))

    @cached_property
    def scores(self) -> Scores:
        """By pair, the forward and the reverse score. The higher their sum, the better."""
        assert self.scoring is not None, "`score_batch` gives the scores of a batch"
        return self.scoring() if callable(self.scoring) else self.scoring

    def __len__(self) -> int:
        return len(self.log_probabilities)

    def __iter__(self) -> Iterator[list[Link]]:
        return iter(self._by_pair)

    def __getitem__(self, pair: int) -> list[Link]:
        return self._by_pair[pair]

    def __repr__(self) -> str:
        return f"<Alignment: {len(self):,} pairs, {len(self.posteriors):,} links>"

    @cached_property
    def _by_pair(self) -> list[list[Link]]:
        return self.links.by_pair()
