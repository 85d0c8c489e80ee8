"""The default aligner must go on finding the known links of a generated language pair."""

import numpy as np
import pytest

from unsupnlp.alignment.ladder import train

WORDS = 600


def spellings(random, letters):
    return ["".join(random.choice(list(letters), 6)) for _ in range(WORDS)]


def generated(seed):
    """Pairs with their true links. The languages share no letter, so spelling gives nothing away.

    Words follow Zipf's law. A translation moves a phrase, swaps some neighbours, drops some words,
    and adds particles that translate nothing.
    """
    random = np.random.default_rng(seed)
    sources, targets = spellings(random, "abcdefghijklm"), spellings(random, "nopqrstuvwxyz")
    weights = 1 / np.arange(1, WORDS + 1)
    pairs, gold = [], []
    for _ in range(250):
        words = random.choice(WORDS, random.integers(6, 18), p=weights / weights.sum())
        order = np.roll(np.arange(len(words)), random.integers(4)).tolist()
        for place in np.flatnonzero(random.random(len(words) - 1) < 0.15):
            order[place], order[place + 1] = order[place + 1], order[place]
        target, links = [], set()
        for place in order:
            if random.random() < 0.1:
                target.append("zu")
            if random.random() < 0.9:
                links.add((place, len(target)))
                target.append(targets[words[place]])
        pairs.append(([sources[word] for word in words], target))
        gold.append(links)
    return pairs, gold


def error_rate(found, gold):
    """The alignment error rate, where every true link is sure."""
    right = sum(len(truth.intersection(links)) for links, truth in zip(found, gold, strict=True))
    return 1 - 2 * right / (sum(map(len, found)) + sum(map(len, gold)))


def diagonal(source, target):
    return [(j * len(source) // len(target), j) for j in range(len(target))]


@pytest.mark.parametrize("seed", range(3))
def test_the_default_aligner_finds_most_links(seed):
    pairs, gold = generated(seed)
    assert error_rate([diagonal(*pair) for pair in pairs], gold) > 0.7
    assert error_rate(train(pairs).align(pairs).links.by_pair(), gold) < 0.09
