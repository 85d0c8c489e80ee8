"""An aligner's translation tables, for people and for other programs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.options import DIRECTIONS
from unsupnlp.alignment.sides import Pair, batch_of
from unsupnlp.alignment.translation import TABLE_PARTS
from unsupnlp.errors import InputError
from unsupnlp.formats.alignment_writers import LEAST_PROBABILITY, shortlist_line

_SHOWN_WORDS = 15
_SHOWN_TRANSLATIONS = 6
_SHADES = "·░▒▓█"


class Lexicon:
    """One direction's counts as relative frequencies, with each word's likeliest first."""

    def __init__(self, aligner: Aligner, given: int = 0) -> None:
        self._given, self._made = aligner.vocabularies[given], aligner.vocabularies[1 - given]
        state = direction.split(aligner.state)[given]
        offsets, columns, counts = (state[f"{part} 0"] for part in TABLE_PARTS)
        totals = np.bincount(columns, counts, len(self._given.words)).clip(1e-30)
        shares = counts / totals[columns]
        kept = np.flatnonzero(shares >= LEAST_PROBABILITY)
        kept = kept[np.lexsort((-shares[kept], columns[kept]))]
        self._offsets = np.searchsorted(columns[kept], np.arange(len(totals) + 2))
        self._rows, self._shares = np.searchsorted(offsets, kept, "right") - 1, shares[kept]

    def translations(self, spelling: str) -> list[tuple[str, float]]:
        rows, shares = self._entries(self._given.number_of(spelling))
        return [(self._made.words[row], share) for row, share in zip(rows, shares, strict=True)]

    def _entries(self, word: int) -> tuple[list[int], list[float]]:
        span = slice(self._offsets[word], self._offsets[word + 1])
        return self._rows[span].tolist(), self._shares[span].tolist()

    def shortlist(self) -> Iterator[str]:
        """For each spelling of each given word, its lines of `made given probability`.

        A made word's probability is shared among its spellings by their frequencies.
        """
        made = self._made
        forms: list[list[tuple[str, float]]] = [[] for _ in made.words]
        weights = made.spelling_counts / made.frequencies[made.spelling_words]
        for spelling, word, weight in zip(
            made.spellings, made.spelling_words.tolist(), weights.tolist(), strict=True
        ):
            forms[word].append((spelling, weight))
        for given, word in zip(self._given.spellings, self._given.spelling_words, strict=True):
            yield "".join(
                shortlist_line(given, spelling, share * weight)
                for row, share in zip(*self._entries(word), strict=True)
                for spelling, weight in forms[row]
            )


def describe(aligner: Aligner) -> Iterator[str]:
    source, target = aligner.vocabularies
    model = aligner.model + " (textbook)" * aligner.options["textbook"]
    yield f"An aligner: {model}, from {len(source.words):,} words to {len(target.words):,}"
    yield ""
    for word, found in commonest(aligner, _SHOWN_WORDS):
        yield f"{word:12}  {'  '.join(found)}"


def commonest(aligner: Aligner, count: int) -> Iterator[tuple[str, list[str]]]:
    """The commonest source words, each with its likeliest translations and their shares."""
    source, lexicon = aligner.vocabularies[0], Lexicon(aligner)
    for number in np.argsort(-source.frequencies, kind="stable")[:count].tolist():
        found = lexicon.translations(word := source.words[number])[:_SHOWN_TRANSLATIONS]
        yield word, [f"{made} ({share:.0%})" for made, share in found if share >= 0.01]


def describe_word(aligner: Aligner, word: str) -> Iterator[str]:
    sides = [
        s
        for s, known in enumerate(aligner.vocabularies)
        if known.number_of(word) < len(known.words)
    ]
    if not sides:
        raise InputError(f"the model has not seen the word {word!r}")
    for side in sides:
        vocabulary = aligner.vocabularies[side]
        count = vocabulary.frequencies[vocabulary.number_of(word)]
        yield f"{word} ({('source', 'target')[side]}, seen {count:,} times), {DIRECTIONS[side]}:"
        for made, share in Lexicon(aligner, side).translations(word)[:_SHOWN_WORDS]:
            yield f"  {share:6.1%}  {made}"


def mean_posteriors(aligner: Aligner, pair: Pair) -> NDArray[np.float32]:
    """By source and target word."""
    if not all(0 < len(side) <= aligner.max_length for side in pair):
        raise InputError(f"to be drawn, each side needs from 1 to {aligner.max_length} words")
    forward, reverse = aligner.posteriors(batch_of([pair]))[1]
    return np.asarray((forward.matrix(0)[:, 1:].T + reverse.matrix(0)[:, 1:]).clip(0, 2) / 2)


def draw_grid(aligner: Aligner, pair: Pair) -> Iterator[str]:
    """A row for each source word. Labels follow the cells, so wide letters shift nothing."""
    source, target = pair
    for word, row in zip(source, mean_posteriors(aligner, pair), strict=True):
        cells = (_SHADES[round(4 * posterior)] for posterior in row.tolist())
        yield "".join(f"{cell} " if cell == _SHADES[0] else cell * 2 for cell in cells) + f" {word}"
    for column in reversed(range(len(target))):
        yield "│ " * column + f"└ {target[column]}"
