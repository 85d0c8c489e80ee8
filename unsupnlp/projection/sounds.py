"""Finds a name in a script with no spaces, such as Chinese, by how it sounds in Latin letters.

No dictionary has most foreign names, so they are split into syllables, which links seldom all find.
"""

import functools
import re
from collections.abc import Mapping, Sequence

from anyascii import anyascii

from unsupnlp.formats.splitting.characters import UNSPACED_LETTER

# Sounds that transcriptions confuse. Vowels say little, so all are one.
_CLASSES = {"a": "aeiouy", "p": "bp", "f": "fvw", "t": "dt", "k": "cgkq", "s": "jsxz", "l": "lr"}
_TO_CLASS = str.maketrans({letter: name for name, own in _CLASSES.items() for letter in own})
_SPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in [
        ("[^a-z]", ""),
        ("ph", "f"),
        ("th", "t"),
        ("[csz]h|[cq](?=[eiy])", "s"),
        ("ng", "n"),
    ]
]
_REPEATED = re.compile(r"(.)\1+")
_JOINTS = frozenset("·・‧•")  # between the parts of a name

# These were checked on the names of the Chinese PUD treebank, where no nearby value does better.
_VOWEL_WEIGHT = 0.3
_GAIN_IF_SHARED = 0.7
_COST_IF_MISSING = 0.3
_COST_IF_ADDED = 0.4
_SHARE_OF_LINKS = 0.5
_COST_OF_A_RUN = 0.2

_MOST_SOUNDS = 40
_MOST_WORDS = 10
_MOST_GROWTH = 2  # a transcription has at most so many times the name's sounds


@functools.lru_cache(1 << 16)
def _sounds_of(text: str) -> str:
    letters = anyascii(text).lower()
    for pattern, sound in _SPELLINGS:
        letters = pattern.sub(sound, letters)
    return _REPEATED.sub(r"\1", letters.translate(_TO_CLASS))


def _weight_of(sounds: str) -> float:
    return len(sounds) - (1 - _VOWEL_WEIGHT) * sounds.count("a")


@functools.lru_cache(1 << 16)
def _shared_weight(one: str, other: str) -> float:
    """That of the heaviest subsequence that both have."""
    above = [0.0] * (len(other) + 1)
    for sound in one:
        row, weight = [0.0], _weight_of(sound)
        for place, own in enumerate(other):
            row.append(max(row[-1], above[place + 1], above[place] + weight * (own == sound)))
        above = row
    return above[-1]


def _gain_of(wanted: str, heard: str) -> float:
    shared = _shared_weight(wanted, heard)
    missing, added = _weight_of(wanted) - shared, _weight_of(heard) - shared
    return _GAIN_IF_SHARED * shared - _COST_IF_MISSING * missing - _COST_IF_ADDED * added


def transcription(
    name: str, words: Sequence[str], gains: Mapping[int, float]
) -> tuple[float, range]:
    """What the run of words that best spells out a name gains by its sounds and links, and the run.

    `gains` has those of the links, for each word that may be taken.
    """
    wanted, best = _sounds_of(name), (0.0, range(0))
    if len(wanted) > _MOST_SOUNDS:
        return best
    syllables = {word for word in gains if UNSPACED_LETTER.match(words[word])}
    for start in sorted(syllables):
        heard, linked = "", 0.0
        for word in range(start, start + _MOST_WORDS):
            if word in gains and words[word] in _JOINTS:
                linked += gains[word]
                continue
            if word not in syllables:
                break
            heard, linked = heard + _sounds_of(words[word]), linked + gains[word]
            if _weight_of(heard) > _MOST_GROWTH * _weight_of(wanted):
                break
            gain = _gain_of(wanted, heard) + _SHARE_OF_LINKS * linked - _COST_OF_A_RUN
            if gain > best[0]:
                best = gain, range(start, word + 1)
    return best
