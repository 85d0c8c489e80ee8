"""Floors on what the dependency parser learns with its default options."""

import numpy as np
import pytest

from unsupnlp.dependency.ladder import train
from unsupnlp.dependency.options import Options
from unsupnlp.dependency.units import Tagged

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


@pytest.mark.parametrize(("use", "floor", "learned"), [("upos", 90, 0.5), ("xpos", 78, 8)])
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
