import itertools

import numpy as np
import pytest
from slow_hmm import distance, sentence_posterior, sentences_of

from unsupnlp.corpus import Corpus
from unsupnlp.tagging.text import Text, Weights


def random_weights(text, random):
    tags, width = text.tags, text.width
    transitions = np.zeros((width, width), np.float32)
    transitions[: tags + 1, : tags + 1] = random.dirichlet(np.ones(tags + 1), tags + 1)
    emissions = np.zeros((len(text.corpus.words), width), np.float32)
    emissions[:, :tags] = random.random((len(emissions), tags))
    return Weights(tags, transitions, emissions, 0.5 + random.random(width, np.float32))


@pytest.mark.parametrize(("tags", "longest"), [(1, 5), (3, 4), (8, 3), (17, 2), (33, 2)])
def test_counts_and_decoding_equal_those_of_every_tagging_listed(tags, longest):
    random = np.random.default_rng(tags)
    lengths = random.integers(1, longest + 1, 53)  # more than one batch
    text = Text(Corpus.encode(list(random.choice(list("abcde"), n)) for n in lengths), tags)
    weights, (shard,) = random_weights(text, random), text.shards
    likelihood, best, shares_of_best = 0, [], []
    transitions, emissions = np.zeros((text.width,) * 2), np.zeros(weights.emissions.shape)
    for words in sentences_of(text.corpus):
        total, shares = sentence_posterior(words, weights)
        likelihood += np.log(total)
        marginals = np.zeros((len(words), text.width))
        for labels, share in shares.items():
            marginals[range(len(words)), labels] += share
            for step in itertools.pairwise([tags, *labels, tags]):
                transitions[step] += share
        np.add.at(emissions, words, marginals)
        best += marginals.argmax(axis=1).tolist()
        shares_of_best += marginals.max(axis=1).tolist()
    found = shard.expected_counts(weights)
    assert found[0] == pytest.approx(likelihood, rel=1e-5)
    np.testing.assert_allclose(found[1], transitions, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(found[2], emissions, rtol=1e-4, atol=1e-6)
    assert shard.best_tags(weights).tolist() == best
    np.testing.assert_allclose(shard.trellis(weights).best_tags()[1], shares_of_best, rtol=1e-4)


@pytest.mark.parametrize(("tags", "sentence"), [(3, "aba"), (17, "a")])
def test_backward_sampling_draws_from_the_posterior(tags, sentence):
    random = np.random.default_rng(0)
    text = Text(Corpus.encode([list(sentence)] * 30_000), tags)
    weights = random_weights(text, random)
    labels = np.concatenate([shard.trellis(weights).sample_tags(random) for shard in text.shards])
    samples = list(map(tuple, labels.reshape(-1, len(sentence)).tolist()))
    _, exact = sentence_posterior(sentences_of(text.corpus)[0], weights)
    assert distance(samples, exact) < 0.02


def test_a_long_sentence_does_not_underflow():
    text = Text(Corpus.encode([["a"] * 10_000]), 1)
    weights = random_weights(text, np.random.default_rng(0))
    steps = np.log(weights.transitions[:2, :2].astype(float))
    emission = np.log(float(weights.emissions[0, 0] * weights.scale[0]))
    expected = steps[1, 0] + 9_999 * steps[0, 0] + steps[0, 1] + 10_000 * emission
    assert text.shards[0].expected_counts(weights)[0] == pytest.approx(expected, rel=1e-5)
