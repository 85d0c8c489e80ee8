import numpy as np
import pytest
from scipy.special import gammaln, softmax
from slow_hmm import steps_of

from unsupnlp._ext.tagging.classes import ClassSampler
from unsupnlp.corpus import Corpus
from unsupnlp.tagging.text import Text

ALPHA = 0.4
SENTENCES = ["the dogs walked", "the the dog walks the dogs", "dog dog dog", "Walk 2 the", "the"]


def pair_counts(text, classes):
    pairs = np.zeros((text.tags + 1, text.tags + 1))
    for step in steps_of(text.corpus, classes[text.corpus.tokens].tolist(), text.tags):
        pairs[step] += 1
    return pairs


def log_context(text, classes):
    pairs = pair_counts(text, classes)
    sizes = pairs.sum(axis=1)[:-1]
    return gammaln(pairs + ALPHA).sum() - 2 * gammaln(sizes + len(pairs) * ALPHA).sum()


@pytest.mark.parametrize("spells", [False, True])
@pytest.mark.parametrize("tags", [2, 9])
def test_each_move_is_the_conditional_that_scoring_from_scratch_gives(tags, spells):
    text = Text(Corpus.encode(map(str.split, SENTENCES)), tags)
    random, words = np.random.default_rng(0), len(text.corpus.words)
    classes = np.append(random.integers(2, size=words), tags).astype(np.uint16)
    sampler = ClassSampler(tags, text.width, ALPHA, classes, text.bigrams)
    if spells:
        sampler.use_spelling(text.spelling, 1.3, text.emphasis)
    for word in list(range(words)) * 3:
        trial = classes[:-1].copy()
        scores = np.zeros(tags)
        for trial[word] in range(tags):
            scores[trial[word]] = log_context(text, trial)
        if spells:
            size, spelling = text.spelling.held_out_log_odds(np.eye(tags, dtype="f")[trial])
            scores += size[word] + text.emphasis[word] * spelling[word]
        beliefs = np.zeros((words, text.width), np.float32)
        sampler.sweep(word, word + 1, 2.0, beliefs, random)
        np.testing.assert_allclose(beliefs[word, :tags], softmax(scores / 2), atol=1e-5)
    assert (sampler.pair_counts()[: tags + 1, : tags + 1] == pair_counts(text, classes)).all()
