"""Pairs in invented languages, which translate word for word."""

import numpy as np

WORDS = 400
SOUNDS = {
    "source": ("bdfhlmnrstw", "aeio"),
    "target": ("hjklmnpstv", "aiuyä"),
    "neighbour": ("bcdgmnprsz", "aeou"),
    "other script": ("бвгдклмнпрст", "аеиоу"),
}


def _words(number, consonants, vowels):
    random, words = np.random.default_rng(number), {}
    while len(words) < WORDS:
        syllables = range(random.integers(1, 3) + (len(words) > 30))
        words["".join(random.choice(list(s)) for _ in syllables for s in (consonants, vowels))] = 1
    return list(words)


LANGUAGES = {name: _words(number, *SOUNDS[name]) for number, name in enumerate(SOUNDS)}


def meanings(count, seed):
    random, weights = np.random.default_rng(seed), 1 / np.arange(2, WORDS + 2)
    lengths = random.integers(6, 14, count)
    return [random.choice(WORDS, length, p=weights / weights.sum()) for length in lengths]


def said(meaning, language):
    return [*(LANGUAGES[language][word] for word in meaning), "."]


def pairs(count, seed=0):
    return [(said(each, "source"), said(each, "target")) for each in meanings(count, seed)]
