"""What an aligner has learned, as lines for people and as rows for programs."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.lexicon import Entry, Lexicon
from unsupnlp.alignment.options import DIRECTIONS, SIDES
from unsupnlp.alignment.parameters import Vector
from unsupnlp.errors import InputError

_LEAST_LISTED_COUNT = 0.5
_DEVIATIONS = 1.959964
_SHOWN_WORDS = 15
_SHOWN_TRANSLATIONS = 6
_LEAST_SHOWN_PROBABILITY = 0.01


def summary(aligner: Aligner) -> list[dict[str, Any]]:
    """The rows of a word list. `Aligner.summary` names the keys."""
    source, target = aligner.vocabularies
    offsets, sources, counts = aligner.directions[0].translation.levels[0].table
    totals = np.bincount(sources, counts, len(source.words))
    kept = np.flatnonzero(counts >= _LEAST_LISTED_COUNT)
    targets = np.searchsorted(offsets, kept, "right") - 1
    sources, links = sources[kept], counts[kept].astype(np.float64)
    # The first link may be a guess, which only further ones bear out.
    confidences = least_share((links - 1).clip(0), source.frequencies[sources])
    order = np.lexsort((targets, sources, -links, -confidences))
    columns = {
        "source": np.array(source.words, object)[sources],
        "target": np.array(target.words, object)[targets],
        "confidence": confidences.round(4),
        "probability": (links / totals[sources]).round(4),
        "count": links.round(1),
        "source_count": source.frequencies[sources],
        "target_count": target.frequencies[targets],
    }
    rows = zip(*(column[order].tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def least_share(hits: Vector, trials: NDArray[np.int64]) -> Vector:
    """The lower end of Wilson's (1927) 95% interval."""
    hits = np.minimum(hits, trials)  # in the textbook's models, one sighting may have several links
    reach = _DEVIATIONS * np.sqrt(hits * (trials - hits) / trials + _DEVIATIONS**2 / 4)
    share = (hits + _DEVIATIONS**2 / 2 - reach) / (trials + _DEVIATIONS**2)
    return np.where(hits > 0, share, 0)


def describe(aligner: Aligner) -> Iterator[str]:
    """The lines of `unsupnlp show`."""
    source, target = aligner.vocabularies
    model = f"{aligner.model} (textbook)" if aligner.textbook else aligner.model
    yield f"An aligner: {model}, from {len(source.words):,} words to {len(target.words):,}"
    if aligner.evidence is not None:
        yield f"Its encoder: {aligner.encoder}; {aligner.evidence.describe_trust()}"
    yield ""
    for word, found in commonest(aligner, _SHOWN_WORDS):
        yield f"{word:12}  {'  '.join(found)}"


def commonest(aligner: Aligner, count: int) -> Iterator[tuple[str, list[str]]]:
    """The commonest source words, each with its likeliest translations and their shares."""
    for word, entries in itertools.islice(_by_frequency(aligner), count):
        likely = [entry for entry in entries if entry.probability >= _LEAST_SHOWN_PROBABILITY]
        shown = likely[:_SHOWN_TRANSLATIONS]
        yield word, [f"{entry.word} ({entry.probability:.0%})" for entry in shown]


def _by_frequency(aligner: Aligner) -> Iterator[tuple[str, list[Entry]]]:
    """Each source word with its translations, from the commonest word down."""
    source, lexicon = aligner.vocabularies[0], Lexicon(aligner)
    for number in np.argsort(-source.frequencies, kind="stable").tolist():
        word = source.words[number]
        yield word, lexicon.translations(word)


def describe_word(aligner: Aligner, word: str) -> Iterator[str]:
    """The word's likeliest translations, for each side that has it."""
    sides = [
        side
        for side, vocabulary in enumerate(aligner.vocabularies)
        if vocabulary.number_of(word) < len(vocabulary.words)
    ]
    if not sides:
        raise InputError(f"the model has not seen the word {word!r}")
    for side in sides:
        vocabulary = aligner.vocabularies[side]
        count = vocabulary.frequencies[vocabulary.number_of(word)]
        yield f"{word} ({SIDES[side]}, seen {count:,} times), {DIRECTIONS[side]}:"
        for entry in Lexicon(aligner, side).translations(word)[:_SHOWN_WORDS]:
            yield f"  {entry.probability:6.1%}  {entry.word}"
