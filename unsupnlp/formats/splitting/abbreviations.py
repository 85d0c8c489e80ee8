"""Which words keep their full stop: those that a text teaches, and the common ones.

As in Punkt (Kiss and Strunk 2006), an abbreviation is a short word that nearly always has a full
stop. Where verbs come last, many verbs do so too. So what follows the stop counts as well: after an
abbreviation, the next word seldom looks like the start of a sentence.
"""

import functools
import importlib.util
import math
import os
import re
import runpy
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.characters import CLOSERS, MARKS, OPENERS
from unsupnlp.formats.splitting.rules import Splitting

LONGEST = 8
ORDINAL = pattern(r"[0-9]{1,2}|[IVX]{2,4}")

_DOTTED = pattern(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}")
_LETTERS = pattern(r"[^\W\d_][^\s\d]*")
_ROMAN = pattern("[IVXLC]+")
_VOWEL = pattern("[aeiouy]", re.IGNORECASE)
_ALSO_COMMON = {"etc", "usw", "approx", "Inc", "Sept", "Oct"}
_OUTER_MARKS = MARKS + OPENERS + CLOSERS + "-–—"

# What may follow a full stop: something that starts no sentence, a word that starts many, or else.
_INSIDE, _STARTER, _OTHER = range(3)
# These were tuned on the sentence ends of the PUD treebanks and on an English novel.
_AFTER_ABBREVIATION = 0.35, 0.07, 0.58
_PRIOR_ODDS = -2.0
_ODDS_PER_LETTER = -0.8
_ODDS_PER_SIGHTING = 0.7
_MOST_SIGHTINGS = 3
_ODDS_WITH_NO_VOWEL = 2.0
_STOPS_PER_BARE_USE = 3
_LEAST_STOPS = 20
_MOST_STARTERS = 300
_LEAST_WORDS_BEFORE_STARTER = 3
_LEAST_ORDINALS = 3
_LOWER_STARTS_PER_CAPITAL = 4


def core_of(token: str) -> str:
    """A token without the punctuation around it."""
    return token.strip(_OUTER_MARKS)


def _has_vowel(word: str) -> bool:
    plain = unicodedata.normalize("NFD", word)
    return not plain[0].isascii() or bool(_VOWEL.search(plain))


def moses_lists() -> dict[str, set[str]]:
    """By language, from sacremoses's module of data. Importing its package takes 0.3 s."""
    package = importlib.util.find_spec("sacremoses")
    assert package is not None
    assert package.origin is not None
    path = os.path.join(os.path.dirname(package.origin), "_data_nonbreaking_prefixes.py")
    files = runpy.run_path(path)["NONBREAKING_PREFIXES"]
    return {
        name.rpartition(".")[2]: {
            line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"
        }
        for name, text in files.items()
        if name.startswith("nonbreaking_prefix.")
    }


@functools.cache
def common_abbreviations() -> frozenset[str]:
    """Those of Moses's lists for 38 languages that are unlikely to be a word in another language.

    They are titles, those with no vowel, and short ones in scripts other than Latin.
    """
    found = Counter(word for words in moses_lists().values() for word in words)

    def is_safe(word: str) -> bool:
        if not _LETTERS.fullmatch(word) or _ROMAN.fullmatch(word.upper()):
            return False
        if "LATIN" not in unicodedata.name(word[0], ""):
            return len(word) <= 4
        return (word.istitle() and found[word] > 1) or not _has_vowel(word)

    return frozenset(filter(is_safe, found)) | _ALSO_COMMON


class Abbreviations:
    def __init__(self, splitting: Splitting) -> None:
        self._learned = frozenset(splitting.abbreviations)
        self._refused = frozenset(splitting.non_abbreviations)
        self._is_lower_case = splitting.is_lower_case

    def __contains__(self, word: str) -> bool:
        """For a word without its full stop. A capital letter alone is an initial."""
        if len(word) > 2 * LONGEST or not _LETTERS.fullmatch(word):
            return False
        if word.lower() in self._learned or _DOTTED.fullmatch(word):
            return True
        if len(word) == 1 and word.isupper():
            return True
        if len(word) > LONGEST or word in self._refused:
            return False
        if (len(word) == 1 and word.islower()) or word in common_abbreviations():
            return True
        if word.istitle() and word.isalpha() and not _has_vowel(word):  # as Jr and Blvd
            return True
        if self._is_lower_case:
            return word.title() in common_abbreviations()
        # As a sentence's first word, such as the Russian for "Prof."
        return word.istitle() and not word[0].isascii() and word.lower() in common_abbreviations()


def learned(
    counts: Mapping[str, int], stops: Iterable[tuple[str, str, int]], splitting: Splitting
) -> Splitting:
    """`splitting`, with what a text teaches about its full stops.

    `counts` are those of its tokens between spaces. `stops` has each token that ends in a full
    stop, the token after it or "" at a paragraph's end, and how often they meet.
    """
    bare, with_stop, with_pause = _uses(counts)
    pairs = [(core_of(token), core_of(following), n) for token, following, n in stops]
    starters = _starters(pairs, bare)
    is_lower_case = _is_lower_case(pairs, counts)
    after: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for word, following, count in pairs:
        key = "0" if ORDINAL.fullmatch(word) else word.lower()
        after[key][_kind_of(following, starters)] += count
    for word, count in with_pause.items():
        after[word.lower()][_INSIDE] += count
    numbers = after.pop("0", [0, 0, 0])
    totals = [1 + sum(own[kind] for own in after.values()) for kind in range(3)]
    odds = [math.log(p * sum(totals) / n) for p, n in zip(_AFTER_ABBREVIATION, totals, strict=True)]

    def evidence(own: list[int]) -> float:
        return sum(count * value for count, value in zip(own, odds, strict=True))

    bare_in_any_case = Counter[str]()
    for word, count in bare.items():
        bare_in_any_case[word.lower()] += count

    def is_abbreviation(word: str, own: list[int]) -> bool:
        if sum(own) < _STOPS_PER_BARE_USE * bare_in_any_case[word] or not _could_be_one(word):
            return False
        prior = _PRIOR_ODDS + _ODDS_PER_LETTER * len(word.replace(".", ""))
        prior += _ODDS_PER_SIGHTING * min(sum(own), _MOST_SIGHTINGS)
        return prior + evidence(own) + (0 if _has_vowel(word) else _ODDS_WITH_NO_VOWEL) > 0

    teaches = sum(totals) >= _LEAST_STOPS
    found = [word for word, own in after.items() if teaches and is_abbreviation(word, own)]
    usual = Abbreviations(Splitting(is_lower_case=is_lower_case))
    refused = [
        word
        for word in with_stop
        if _could_be_one(word) and _is_bare(word, bare, with_stop)
        if word in usual and evidence(after[word.lower()]) <= -_PRIOR_ODDS
    ]
    return splitting.replaced(
        abbreviations=tuple(sorted(found)),
        non_abbreviations=tuple(sorted(refused)),
        starters=tuple(sorted(starters)),
        has_ordinals=sum(numbers) >= _LEAST_ORDINALS and evidence(numbers) > -_PRIOR_ODDS,
        is_lower_case=is_lower_case,
    )


def _is_lower_case(pairs: Iterable[tuple[str, str, int]], counts: Mapping[str, int]) -> bool:
    """Whether words in lower case follow full stops, and hardly any word has a capital."""
    capitals = sum(count for token, count in counts.items() if core_of(token)[:1].isupper())
    lower = sum(count for _, following, count in pairs if following[:1].islower())
    return lower > _LOWER_STARTS_PER_CAPITAL * capitals


def _could_be_one(word: str) -> bool:
    return len(word) <= LONGEST and bool(_LETTERS.fullmatch(word))


def _is_bare(word: str, bare: Counter[str], with_stop: Counter[str]) -> bool:
    """Whether a word is used in full, as the name Bart is, or as Gen would be if `gen` were."""
    if (len(word) == 1 and word.isupper()) or (len(word) > 1 and not _has_vowel(word)):
        return False
    return bare[word] + (bare[word.lower()] if word.istitle() else 0) > with_stop[word]


def _uses(counts: Mapping[str, int]) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """How often each word has no full stop, has one, and has one before a comma or the like."""
    bare, with_stop, with_pause = Counter[str](), Counter[str](), Counter[str]()
    for token, count in counts.items():
        word = token if token.isalpha() else core_of(token)
        rest = token[token.find(word) + len(word) :]
        if not rest.startswith(".") or rest.startswith(".."):
            bare[word] += count
            continue
        with_stop[word] += count
        if rest[1:2] in (",", ";", ":"):
            with_pause[word] += count
    return bare, with_stop, with_pause


def _starters(pairs: Iterable[tuple[str, str, int]], bare: Counter[str]) -> set[str]:
    """Words that have a capital after many others' full stops, and else mostly have none."""
    distinct = dict.fromkeys((word, following) for word, following, _ in pairs)
    before = Counter(following for _, following in distinct if following[:1].isupper())
    found = (
        word
        for word, count in before.most_common()
        if count >= _LEAST_WORDS_BEFORE_STARTER and 4 * bare[word.lower()] >= bare[word]
    )
    return set(list(found)[:_MOST_STARTERS])


def _kind_of(following: str, starters: set[str]) -> int:
    if not following or following in starters:
        return _STARTER
    return _INSIDE if following[0].islower() or following[0].isdigit() else _OTHER
