"""Floors on what the dependency parser learns with its default options."""

import numpy as np
import pytest
from support import TREES

import unsupnlp
from unsupnlp.dependency.guesses import TAGS, guess_tags
from unsupnlp.dependency.ladder import train
from unsupnlp.dependency.options import Options
from unsupnlp.dependency.traits import UnitText
from unsupnlp.dependency.units import Tagged, Units

VOCABULARIES = {"DET": 2, "ADP": 4, "ADJ": 200, "NOUN": 800, "VERB": 300, "ADV": 100}


def phrase(tag, random, depth=0):
    """A tree as (left dependents, tag, right dependents), with the heads that UD would choose."""

    def maybe(chance, child):
        return [phrase(child, random, depth + 1)] if random.random() < chance else []

    def prepositional(chance):
        return [
            ([phrase("ADP", random), *left], noun, right)
            for left, noun, right in maybe(chance, "NOUN")
        ]

    if tag == "VERB":
        return maybe(1, "NOUN") + maybe(0.3, "ADV"), tag, maybe(0.6, "NOUN") + prepositional(0.4)
    if tag == "NOUN":
        left = maybe(0.7, "DET") + maybe(0.4, "ADJ") + maybe(0.1, "ADJ")
        return left, tag, prepositional(0.1 if depth < 2 else 0)
    return [], tag, []


def flatten(tree, tags, heads):
    """Append the tree's tokens, and return the number of its head, from 1."""
    left, tag, right = tree
    dependents = [flatten(child, tags, heads) for child in left]
    tags.append(tag)
    heads.append(0)
    number = len(tags)
    dependents += [flatten(child, tags, heads) for child in right]
    for dependent in dependents:
        heads[dependent - 1] = number
    return number


def treebank(seed):
    random = np.random.default_rng(seed)
    sentences = []
    for _ in range(500):
        tags, heads = [], []
        flatten(phrase("VERB", random), tags, heads)
        words = [f"{tag}{random.integers(VOCABULARIES[tag])}" for tag in tags]
        sentences.append((words, tags, heads))
    return zip(*sentences, strict=True)


def attachment_score(gold, found):
    return 100 * np.mean(np.concatenate(gold) == np.concatenate(found))


@pytest.mark.parametrize(("use", "floor", "learned"), [("upos", 90, 0.5), ("xpos", 80, 4)])
def test_it_finds_the_heads_of_a_generated_treebank(use, floor, learned):
    words, tags, gold = treebank(seed=0)
    if use == "xpos":  # names that the universal rules do not know
        tags = [[f"x{tag}" for tag in own] for own in tags]

    def score(options):
        return attachment_score(gold, train(Tagged.of(words, tags), options).parse(words, tags))

    next_word = [[*range(2, len(sentence) + 1), 0] for sentence in words]
    assert attachment_score(gold, next_word) < 50
    preferences_alone = Options(use, init="uniform", schedule="all:0")
    assert score(Options(use)) > max(floor, score(preferences_alone) + learned)


def test_the_rules_serve_a_language_whose_heads_come_last():
    words, tags, gold = treebank(seed=0)
    words, tags = ([own[::-1] for own in column] for column in (words, tags))
    gold = [[head and len(own) + 1 - head for head in own[::-1]] for own in gold]
    parser = train(Tagged.of(words, tags), Options("upos"))
    assert attachment_score(gold, parser.parse(words, tags)) > 88


def unit_text(words, classes):
    text = Tagged.of(words, classes)
    stripped = text.stripped("xpos")
    units = Units.of(text, stripped, lexical=False)
    return UnitText(text.words, stripped, units, units.encode(text, stripped))


def test_the_tags_of_unnamed_classes_are_guessed():
    trees = list(unsupnlp.read(TREES))
    text = unit_text([tree.words for tree in trees], [tree.columns["XPOS"] for tree in trees])
    guesses = dict(zip(text.units.classes, np.take(TAGS, guess_tags(text).argmax(1)), strict=True))
    assert [guesses[tag] for tag in ("NN", "VBD")] == ["NOUN", "VERB"]
    assert guesses["DT"] in ("DET", "ADP")


@pytest.mark.parametrize("lines", [["a"], ["a , a"], ["1", "B", "1"], ["a b c"] * 50])
def test_any_text_has_a_guess(lines):
    words = [line.split() for line in lines]
    np.testing.assert_allclose(guess_tags(unit_text(words, words)).sum(axis=1), 1)


def test_a_trait_is_a_log_rate():
    words = [["a", "b", ",", "a", "c"]] * 3000
    text = unit_text(words, words)
    starts = dict(zip(text.units.classes, text.traits()["starts segment"], strict=True))
    np.testing.assert_allclose([starts["a"], starts["b"]], np.log([2.1, 0.1]), atol=0.01)
