"""The type sampler's approximate move, against sums over every seating."""

import functools
import itertools
from math import log

import numpy as np
import pytest
from slow_hmm import distance, sentences_of
from slow_restaurant import all_seatings, normalized, seating_of

from unsupnlp.corpus import Corpus
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.type_stage import SpelledText, TypeStage
from unsupnlp.training import Step, Workers

CORPUS = Corpus.encode([["a", "b", "a"], ["a", "a", "ab"], ["b"]])
TAGS, NAMES = 2, ("steps", "emissions", "spellings")
DISCOUNT, STRENGTH = 0.5, 1.0


def pairs_of(word):
    return list(itertools.pairwise(f" {word} "))


def describer(state):
    settings = {name: own.settings for name, own in zip(NAMES, state.seatings, strict=True)}

    @functools.cache
    def describe(dish):
        name, *rest = dish
        if name == "emissions":
            tag, word = rest
            letters = [("spellings", tag, *pair) for pair in pairs_of(word)]
            return dish[:-1], *settings[name][0], 1, letters
        kept = 1 if name == "spellings" else 0
        level, shorter = len(rest) - kept - 1, (name, *rest[:kept], *rest[kept + 1 :])
        return dish[:-1], *settings[name][level], *((1, [shorter]) if level else (1 / 3, []))

    return describe


def orders(classes, word=None):
    """The trigrams and the emissions: all of them, or those that have the word."""
    steps, emissions = [], []
    for sentence in sentences_of(CORPUS):
        padded = [-1, -1, *sentence, -1]
        for gram in zip(padded, padded[1:], padded[2:], strict=False):
            if word is None or word in gram:
                steps.append(("steps", *([*classes, TAGS][each] for each in gram)))
        emissions += [
            ("emissions", classes[w], CORPUS.words[w]) for w in sentence if word in (None, w)
        ]
    return steps, emissions


def seatings(histograms, classes):
    """The kernel's seatings of steps, and of words and letters, under the names used here."""
    steps = [("steps", *gram) for n in (1, 2, 3) for gram in itertools.product(range(3), repeat=n)]
    pairs = sorted({pair for word in CORPUS.words for pair in pairs_of(word)})
    letters = [("spellings", tag, *gram) for gram in [*" ab", *pairs] for tag in range(TAGS)]
    words = [("emissions", tag, word) for tag, word in zip(classes, CORPUS.words, strict=True)]
    found = [
        seating_of(h, n.__getitem__)
        for h, n in zip(histograms, (steps, words, letters), strict=True)
    ]
    return found[0], found[1] | found[2]


def started(seed):
    stage, step = TypeStage(Text(CORPUS, TAGS)), Step(Workers(1), seed, 0, 0, 0)
    state = stage.start(None, step)
    for seating in state.seatings:
        seating.settings[:] = DISCOUNT, STRENGTH
    describe = describer(state)
    return *stage.sampler(state, step), describe


def test_the_move_is_near_the_exact_one():
    errors = []
    for seed, word in itertools.product(range(6), range(3)):
        classes, franchises, sampler, describe = started(seed)
        before, weights = classes.tolist(), sampler.conditional(word)
        rest, exact = seatings([each.histogram() for each in franchises], before), []
        for tag in range(TAGS):
            own = orders([*before[:word], tag, *before[word + 1 :]], word)
            parts = map(all_seatings, own, [describe] * 2, rest)
            exact.append(np.prod([sum(part.values()) for part in parts]))
        errors.append(abs(weights[0] / weights.sum() - exact[0] / sum(exact)))
    assert np.mean(errors) < 0.005
    assert max(errors) < 0.01


def test_the_chain_is_near_the_exact_posterior():
    classes, _, sampler, describe = started(0)
    exact = {
        each: np.prod([sum(all_seatings(part, describe).values()) for part in orders(each)])
        for each in itertools.product(range(TAGS), repeat=3)
    }
    samples = []
    for _ in range(50_000):
        sampler.sweep(0, 3, 1)
        samples.append(tuple(classes.tolist()))
    assert distance(samples, normalized(exact)) < 0.015


def test_the_trace_has_the_joint_probability_of_the_state():
    stage, state = TypeStage(Text(CORPUS, TAGS)), None
    state = stage.start(None, Step(Workers(1), 0, 0, 0, 5))
    for iteration in range(1, 3):
        state, measures = stage.iterate(state, Step(Workers(1), 0, 0, iteration, 5))
        describe = describer(state)
        classes = state.classes.tolist()
        parts = zip(
            orders(classes),
            seatings([own.histogram for own in state.seatings], classes),
            strict=True,
        )
        exact = sum(log(all_seatings(own, describe)[seating]) for own, seating in parts)
        assert measures["log_likelihood"] == pytest.approx(exact)


def test_a_word_too_long_for_a_float_still_gets_a_tag():
    corpus = Corpus.encode([["".join(map(str, range(3000))), "a"]] * 2)
    stage, step = TypeStage(Text(corpus, 3)), Step(Workers(1), 0, 0, 1, 1)
    assert len(SpelledText.of(corpus, 3).letters) > 10_000
    assert np.isfinite(stage.iterate(stage.start(None, step), step)[1]["log_likelihood"])
