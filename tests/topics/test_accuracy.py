"""Floors under how well each model, with its default options, recovers known topics."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from unsupnlp.corpus import Corpus
from unsupnlp.topics.ladder import train
from unsupnlp.topics.options import DEFAULT_TOPICS, Options
from unsupnlp.training import Run

WORDS = [f"w{number}" for number in range(400)]


def generated(topics, documents, length):
    """Documents from LDA whose topics share words, and the true P(word | topic)."""
    random = np.random.default_rng(0)
    truth = random.dirichlet(np.full(len(WORDS), 0.05), topics)
    proportions = random.dirichlet(np.full(topics, 0.15), documents)
    return [random.choice(WORDS, length, p=row @ truth).tolist() for row in proportions], truth


def with_function_words(documents):
    random = np.random.default_rng(0)
    phrases = [["of", "the"], ["in", "the"], ["of", "a"], ["in", "a"], [",", "the"]]
    return [
        [token for word in words for token in (*phrases[random.integers(5)], word)]
        for words in documents
    ]


def overlap(words, counts, truth):
    """The probability mass that a true topic shares with its match, on average.

    Topics are matched one to one, and a true topic with no match has none.
    """
    learned = counts / counts.sum(axis=0).clip(1e-9)
    rows = dict(zip(words, learned, strict=True))
    learned = np.array([rows.get(word, np.zeros(counts.shape[1])) for word in WORDS]).T
    shared = np.minimum(truth[:, None], learned[None]).sum(axis=2)
    return shared[linear_sum_assignment(shared, maximize=True)].sum() / len(truth)


def recovered(documents, truth, options, seed=0):
    model = train(Corpus.encode(documents), options, Run(seed=seed, threads=1))
    return overlap(model.words, model.counts, truth)


def baseline(documents, truth):
    """Every topic is the whole text's distribution of words."""
    corpus = Corpus.encode(documents)
    counts = np.tile(corpus.frequencies[:, None], len(truth))
    return overlap(corpus.words, counts, truth)


@pytest.mark.parametrize(("sampler", "floor"), [(None, 0.73), ("uncollapsed", 0.71), ("vb", 0.69)])
def test_lda_recovers_its_topics(sampler, floor):
    documents, truth = generated(DEFAULT_TOPICS, 400, 60)
    assert baseline(documents, truth) < 0.3
    assert recovered(documents, truth, Options(sampler=sampler)) > floor


def test_hdp_recovers_topics_without_being_told_how_many():
    documents, truth = generated(8, 150, 50)
    assert baseline(documents, truth) < 0.3
    assert recovered(documents, truth, Options(model="hdp")) > 0.85


def test_hmm_lda_recovers_topics_from_among_function_words():
    documents, truth = generated(DEFAULT_TOPICS, 300, 50)
    documents = with_function_words(documents)
    assert baseline(documents, truth) < 0.3
    assert recovered(documents, truth, Options(model="syntax")) > 0.74
