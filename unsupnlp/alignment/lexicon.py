"""An aligner's translation tables, for people and for other programs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.formats.alignment_writers import LEAST_PROBABILITY, shortlist_line


@dataclass(frozen=True)
class Entry:
    """A translation of some word, and the expected number of links between the two."""

    word: str
    probability: float
    count: float


class Lexicon:
    """One direction's counts as relative frequencies, with each word's likeliest first."""

    def __init__(self, aligner: Aligner, direction: int = 0) -> None:
        self._source = aligner.vocabularies[direction]
        self._target = aligner.vocabularies[1 - direction]
        offsets, columns, counts = aligner.directions[direction].translation.levels[0].table
        totals = np.bincount(columns, counts, len(self._source.words)).clip(1e-30)
        shares = counts / totals[columns]
        kept = np.flatnonzero(shares >= LEAST_PROBABILITY)
        kept = kept[np.lexsort((-shares[kept], columns[kept]))]
        self._offsets = np.searchsorted(columns[kept], np.arange(len(totals) + 2))
        self._targets = np.searchsorted(offsets, kept, "right") - 1
        self._shares = shares[kept]
        self._counts = counts[kept]

    def translations(self, spelling: str) -> list[Entry]:
        """The likeliest first. A word that the aligner has not seen has none."""
        span = self._span(self._source.number_of(spelling))
        words = [self._target.words[number] for number in self._targets[span].tolist()]
        return list(map(Entry, words, self._shares[span].tolist(), self._counts[span].tolist()))

    def _span(self, word: int) -> slice:
        return slice(self._offsets[word], self._offsets[word + 1])

    def shortlist(self) -> Iterator[str]:
        """For each spelling of each source word, its lines of `target source probability`.

        A target word's probability is shared among its spellings by their frequencies.
        """
        source, target = self._source, self._target
        forms: list[list[tuple[str, float]]] = [[] for _ in target.words]
        weights = target.spelling_counts / target.frequencies[target.spelling_words]
        for spelling, word, weight in zip(
            target.spellings, target.spelling_words.tolist(), weights.tolist(), strict=True
        ):
            forms[word].append((spelling, weight))
        for spelling, word in zip(source.spellings, source.spelling_words, strict=True):
            span = self._span(word)
            entries = zip(self._targets[span].tolist(), self._shares[span].tolist(), strict=True)
            yield "".join(
                shortlist_line(spelling, form, share * weight)
                for translation, share in entries
                for form, weight in forms[translation]
            )
