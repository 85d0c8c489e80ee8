"""A glossary as a prior on the translation probabilities.

Where a pair has both terms of an entry, each word f of the target term becomes likelier from the
source term. With n the frequency of the source term's rarest word, k its number of entries, and m
the length of the target term:

    t(f | source term) += weight (h / (n + h) / k) ^ (1 / m)

That fades with n as so many added counts would. So an entry decides for a rare term, and the text
outweighs it for a common one. A term is matched by its letters, to any run of whole words that
spells it, and so need not be split as the text is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp._ext.alignment.terms import favour, prefix_keys, word_keys
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import word_of
from unsupnlp.corpus.histogram import places_in
from unsupnlp.formats.columns import offsets_of
from unsupnlp.formats.glossary import Entry
from unsupnlp.formats.splitting.characters import with_plain_spaces

Numbers = NDArray[np.intp]

# These were tuned on the corpora of docs/align.md, with right and with wrong glossaries.
_HALVING_FREQUENCY = 15
_WORD_WEIGHT = 10.0
# The models resist linking several words to one, and a phrase seldom matches by chance.
_PHRASE_WEIGHT = 3000.0
# Inside terms of several words, words keep their order unless the table prefers another by this.
_DIAGONAL = 30.0

# About as many as a sentence has terms. It changes only how matches are found.
_FEW_TRANSLATIONS = 20


class Runs(NamedTuple):
    """Runs of one side's tokens, each of which spells a term."""

    pairs: Numbers
    starts: Numbers
    """In the side's tokens."""
    lengths: Numbers
    terms: Numbers

    def take(self, runs: Numbers) -> "Runs":
        return Runs(*(column[runs] for column in self))


class Terms:
    """One side's terms. `numbers` has each given one's place among the distinct ones."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._keys, self.numbers = np.unique(word_keys(terms)[0], return_inverse=True)
        self._beginnings = np.unique(prefix_keys(terms))

    def __len__(self) -> int:
        return len(self._keys)

    def runs_in(self, side: Side) -> Runs:
        """Each run grows by a word at a time, for as long as it is the beginning of a term."""
        keys, shifts, owners = side.words["key"], side.words["shift"], side.owners
        may_start = (places_in(self._keys, keys) >= 0) | (places_in(self._beginnings, keys) >= 0)
        starts = np.flatnonzero(may_start[side.tokens])
        spelled, length, found = keys[side.tokens[starts]], 1, []
        while True:
            terms = places_in(self._keys, spelled)
            whole = starts[terms >= 0]
            found.append((owners[whole], whole, np.full(len(whole), length), terms[terms >= 0]))
            grows = places_in(self._beginnings, spelled) >= 0
            grows &= starts + length < side.offsets[owners[starts] + 1]
            if not grows.any():
                return Runs(*map(np.concatenate, zip(*found, strict=True)))
            starts = starts[grows]
            words = side.tokens[starts + length]
            spelled, length = spelled[grows] * shifts[words] + keys[words], length + 1


@dataclass(frozen=True, eq=False)
class Glossary:
    entries: Sequence[Entry] = ()
    """Sorted and distinct. Each term is the letters of its words, with no spaces."""

    def with_entries(self, entries: Iterable[Entry], fold: bool) -> "Glossary":
        def letters(term: str) -> str:
            return "".join(word_of(word, fold) for word in with_plain_spaces(term).split())

        new = ((letters(source), letters(target)) for source, target in entries)
        return Glossary(sorted({*self.entries, *new}))

    @cached_property
    def _terms(self) -> list[Terms]:
        return [Terms(side) for side in zip(*self.entries, strict=True)]

    @cached_property
    def _entry_keys(self) -> NDArray[np.int64]:
        source, target = self._terms
        return np.sort(source.numbers * len(target) + target.numbers)

    @cached_property
    def _translations(self) -> list[Numbers]:
        """By side and term, how many entries it has."""
        return [np.bincount(terms.numbers) for terms in self._terms]

    def matches(self, sides: Sequence[Side]) -> tuple[Runs, Runs]:
        """Wherever a pair has both terms of an entry: the source's runs, and the target's."""
        sources, targets = map(Terms.runs_in, self._terms, sides)
        count = len(self._terms[1])
        present = targets.pairs * count + targets.terms
        order = np.argsort(present, kind="stable")
        has_few = self._translations[0][sources.terms] <= _FEW_TRANSLATIONS
        few, many = np.flatnonzero(has_few), np.flatnonzero(~has_few)

        # Look for each of a term's few translations in the pair.
        runs, entries = _between(self._entry_keys, sources.terms[few] * count, count)
        wanted = sources.pairs[few[runs]] * count + self._entry_keys[entries] % count
        met, others = _between(present[order], wanted, 1)

        # Look for each of the pair's target terms among a term's many translations.
        more, rivals = _between(present[order], sources.pairs[many] * count, count)
        keys = sources.terms[many[more]] * count + targets.terms[order[rivals]]
        listed = places_in(self._entry_keys, keys) >= 0
        return (
            sources.take(np.hstack([few[runs[met]], many[more[listed]]])),
            targets.take(order[np.hstack([others, rivals[listed]])]),
        )

    def add_to(
        self,
        grids: Sequence[Grid],
        sides: Sequence[Side],
        translations: Sequence[Translation],
    ) -> None:
        """Add the prior to each direction's cells, which `Translation.grid` has filled."""
        if not self.entries:
            return
        runs = self.matches(sides)
        is_phrase = (runs[0].lengths > 1) | (runs[1].lengths > 1)
        weights = np.where(is_phrase, _PHRASE_WEIGHT, _WORD_WEIGHT)
        places = [
            (own.starts - side.offsets[own.pairs], own.lengths)
            for own, side in zip(runs, sides, strict=True)
        ]
        for d, grid in enumerate(grids):
            source, target = sides[d], sides[1 - d]
            frequencies = np.hstack([translations[d].source.frequencies, 0])[source.numbers]
            rarest = _least_in(runs[d], frequencies[source.tokens])
            fading = _HALVING_FREQUENCY / (rarest + _HALVING_FREQUENCY)
            shares = fading / self._translations[d][runs[d].terms]
            masses = weights * shares ** (1 / runs[1 - d].lengths)
            blocks = np.column_stack([runs[d].pairs, *places[d], *places[1 - d]]).astype(np.int32)
            background = translations[d].target.background[0][target.numbers]
            favour(grid, blocks, masses, background, _DIAGONAL)


NO_GLOSSARY = Glossary()


def _between(keys: Numbers, lows: Numbers, width: int) -> tuple[Numbers, Numbers]:
    """Each (i, j) such that `lows[i] <= keys[j] < lows[i] + width`. The keys are sorted."""
    starts = np.searchsorted(keys, lows)
    counts = np.searchsorted(keys, lows + width) - starts
    owners = np.repeat(np.arange(len(lows)), counts)
    return owners, starts[owners] + np.arange(len(owners)) - offsets_of(counts)[owners]


def _least_in(runs: Runs, values: NDArray[np.int64]) -> NDArray[np.int64]:
    least = values[runs.starts]
    for place in range(1, runs.lengths.max(initial=0)):
        least = np.minimum(least, values[runs.starts + np.minimum(place, runs.lengths - 1)])
    return least
