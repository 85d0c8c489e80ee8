import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from unsupnlp._ext.tagging.classes import ClassSampler
from unsupnlp.corpus import Corpus
from unsupnlp.tagging.text import Text

ALPHA = 0.4
SENTENCES = ["the dogs walked", "the the dog walks the dogs", "dog dog dog", "Walk 2 the", "the"]


def pair_counts(text, classes, power):
    """Each pair of words counts as its frequency to the power, rounded to an eighth."""
    class_of = dict(zip(text.corpus.words, classes, strict=True)) | {None: text.tags}
    words = [None, *(word for line in SENTENCES for word in [*line.split(), None])]
    pairs = np.zeros((text.tags + 1, text.tags + 1))
    for (first, second), count in Counter(itertools.pairwise(words)).items():
        pairs[class_of[first], class_of[second]] += round(8 * count**power) / 8
    return pairs


def log_context(text, classes, power):
    pairs = pair_counts(text, classes, power)
    sizes = np.hstack([pairs.sum(axis=0)[:-1], pairs.sum(axis=1)[:-1]])
    return gammaln(pairs + ALPHA).sum() - gammaln(sizes + len(pairs) * ALPHA).sum()


@pytest.mark.parametrize("power", [1, 0.7])
@pytest.mark.parametrize("spells", [False, True])
@pytest.mark.parametrize("tags", [2, 9])
def test_each_move_is_the_conditional_that_scoring_from_scratch_gives(tags, spells, power):
    text = Text(Corpus.encode(map(str.split, SENTENCES)), tags)
    random, words = np.random.default_rng(0), len(text.corpus.words)
    classes = np.hstack([random.integers(2, size=words), tags]).astype(np.uint16)
    bigrams = text.bigrams if power == 1 else text.bigrams.damped(power)
    sampler = ClassSampler(tags, text.width, ALPHA, classes, bigrams)
    if spells:
        sampler.use_spelling(text.spelling, 1.3, text.emphasis)
    for word in list(range(words)) * 3:
        trial = classes[:-1].copy()
        scores = np.zeros(tags)
        for trial[word] in range(tags):
            scores[trial[word]] = log_context(text, trial, power)
        if spells:
            size, spelling = text.spelling.held_out_log_odds(np.eye(tags, dtype="f")[trial])
            scores += size[word] + text.emphasis[word] * spelling[word]
        beliefs = np.zeros((words, text.width), np.float32)
        sampler.sweep(word, word + 1, 2.0, beliefs, random)
        np.testing.assert_allclose(beliefs[word, :tags], softmax(scores / 2), atol=1e-5)
    expected = pair_counts(text, classes[:-1], power)
    assert (sampler.pair_counts()[: tags + 1, : tags + 1] == expected).all()
