"""What an aligner has learned, as lines for people and as rows for programs."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.lexicon import Entry, Lexicon
from unsupnlp.alignment.options import DIRECTIONS, SIDES
from unsupnlp.errors import InputError

_SHOWN_WORDS = 15
_SHOWN_TRANSLATIONS = 6
_LEAST_SHOWN_PROBABILITY = 0.01


def summary(aligner: Aligner) -> list[dict[str, Any]]:
    """A row for each word pair of the forward lexicon. `Aligner.summary` names the keys."""
    return [
        {
            "source": word,
            "target": entry.word,
            "probability": entry.probability,
            "count": entry.count,
        }
        for word, entries in _by_frequency(aligner)
        for entry in entries
    ]


def describe(aligner: Aligner) -> Iterator[str]:
    """The lines of `unsupnlp show`."""
    source, target = aligner.vocabularies
    model = f"{aligner.model} (textbook)" if aligner.textbook else aligner.model
    yield f"An aligner: {model}, from {len(source.words):,} words to {len(target.words):,}"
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
