"""The models over an encoder's vectors, against scipy and against listing every tagging."""

import itertools

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from slow_hmm import sentence_posterior

from unsupnlp import Tagger
from unsupnlp.corpus import Corpus
from unsupnlp.formats.columns import Lists
from unsupnlp.tagging.encoded import stages, trust
from unsupnlp.tagging.encoded.affine import Affine, unit
from unsupnlp.tagging.encoded.counting import neighbours, sums_by
from unsupnlp.tagging.encoded.merging import agglomerated
from unsupnlp.tagging.text import Text, Weights
from unsupnlp.tagging.token_start import count_labels
from unsupnlp.training import Run

SENTENCES = [["a", "dog", "ran"], ["a", "cat", "ran", "off"], ["dog"], ["cat", "a"]]
TAGS = 3


def vectors(count, dimensions=4, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, dimensions)))


def marginals(steps, emissions):
    """The summed weight of one sentence's taggings, and each token's posteriors."""
    weights = Weights(TAGS, steps, emissions, np.ones(TAGS))
    total, shares = sentence_posterior(range(len(emissions)), weights)
    return total, sum(share * np.eye(TAGS)[list(tags)] for tags, share in shares.items())


def test_an_affine_map_is_exact_in_any_order():
    rows, weights = vectors(50, 768), np.random.default_rng(1).normal(size=(768, 8))
    found = Affine.of(weights, np.arange(8))(rows)
    assert found == pytest.approx(rows @ weights + np.arange(8), abs=0.01)
    backwards = Affine.of(weights[::-1], np.arange(8))
    assert np.array_equal(found, np.vstack([backwards(row[None, ::-1]) for row in rows]))


def test_neighbours_stop_at_a_sentence_s_edge():
    found = neighbours(np.array([0, 1, 1, 0]), np.array([0, 3, 4])).toarray()
    assert found[:, :3].argmax(axis=1).tolist() == [2, 0, 1, 2]
    assert found[:, 3:].argmax(axis=1).tolist() == [1, 1, 2, 2]


def test_a_step_of_em_is_that_of_all_taggings():
    text = Text(Corpus.encode(SENTENCES), TAGS)
    words, tags = text.corpus.tokens, np.array([0, 1, 2, 0, 1, 2, 2, 1, 0, 0], np.uint16)
    sample = stages.Sample(text, rows := vectors(len(tags)), tags)
    state = stages.Moments(*count_labels(text, tags), sums_by(tags, rows, text.width).T)
    with Run().step() as step:
        found, measures = stages.VectorStage(sample).iterate(state, step)

    points = (rows + [rows[words == word].mean(axis=0) for word in words]) / 2
    means = np.array([points[tags == tag].mean(axis=0) for tag in range(TAGS)])
    ridge = stages._RIDGE * np.square(points).mean() * np.eye(4)
    covariance = np.cov((points - means[tags]).T, bias=True) + ridge
    emissions = np.array([multivariate_normal(mean, covariance).pdf(points) for mean in means]).T
    shares = state.emissions[:, :TAGS] / text.corpus.frequencies[:, None]
    emissions *= np.exp(text.spelling.held_out_log_odds(shares.astype(np.float32))[1][words])
    steps = state.transitions[: TAGS + 1, : TAGS + 1] + stages.PSEUDO_TRANSITIONS
    steps /= steps.sum(axis=1, keepdims=True)
    sentences = np.split(emissions, text.corpus.offsets[1:-1])
    totals, posteriors = zip(*(marginals(steps, each) for each in sentences), strict=True)
    posteriors = np.vstack(posteriors)

    assert measures["log_likelihood"] == pytest.approx(np.log(totals).sum(), abs=1e-3)
    assert found.sums[:, :TAGS] == pytest.approx(rows.T @ posteriors, abs=1e-4)
    by_word = np.eye(words.max() + 1)[words].T @ posteriors
    assert found.emissions[:, :TAGS] == pytest.approx(by_word, abs=1e-4)


def test_a_token_s_scores_multiply_its_emissions():
    hmm = Tagger.train(SENTENCES, tags=TAGS, init="random", sampler="vb", iterations=1)
    sentence = SENTENCES[1]
    scores = np.random.default_rng(0).normal(0, 2, (len(sentence), TAGS)).astype(np.float32)
    emissions = hmm.emissions[list(map(hmm.words.index, sentence))] * np.exp(scores)
    _, expected = marginals(hmm.transitions, emissions)
    tags, posteriors = hmm._decoder.best_tags(Lists.of([sentence]), scores)
    assert tags.tolist() == expected.argmax(axis=1).tolist()
    assert posteriors == pytest.approx(expected.max(axis=1), abs=1e-4)


def test_a_step_of_k_means():
    text = Text(Corpus.encode(SENTENCES * 30), TAGS)
    stage = stages.StateStage(stages.Sample(text, vectors(300), np.zeros(300, np.uint16)))
    with Run().step() as step:
        before = stage.start(None, step)
        after, measures = stage.iterate(before, step)
    points = stage._sample.directions
    means = [points[before.states == state].mean(axis=0) for state in np.unique(before.states)]
    distances = np.square(points[:, None] - means).sum(axis=2)
    assert after.states.tolist() == distances.argmin(axis=1).tolist()
    assert measures["log_likelihood"] == pytest.approx(-distances.min(axis=1).sum() / 2, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_states_merge_as_if_every_cost_were_found_again(seed):
    means, sizes = vectors(12, seed=seed), np.random.default_rng(seed).integers(1, 50, 12)

    def cost(pair):
        first, second = (sizes[own] @ means[own] for own in pair)
        cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
        return (1 - cosine) / sum(1 / sizes[own].sum() for own in pair) ** 0.4

    groups = [[row] for row in range(12)]
    while len(groups) > 4:
        pair = min(itertools.combinations(groups, 2), key=cost)
        groups = [own for own in groups if own not in pair] + [sorted(pair[0] + pair[1])]
    found = agglomerated(means, sizes, 4)
    assert sorted(np.flatnonzero(found == group).tolist() for group in range(4)) == sorted(groups)


def test_the_variance_that_is_explained_is_held_out():
    random = np.random.default_rng(0)
    inputs, weights, folds = vectors(100), random.uniform(0.5, 2, 100), np.arange(100) % 5
    targets = inputs @ random.normal(size=(4, 2)) + random.normal(size=(100, 2))
    x, y = (
        (each - weights @ each / weights.sum()) * np.sqrt(weights)[:, None]
        for each in (inputs, targets)
    )

    def error(ridge, held):
        penalty = np.sqrt(ridge * np.square(x).sum() / weights.sum()) * np.eye(4)
        stacked = np.vstack([x[~held], penalty]), np.vstack([y[~held], np.zeros((4, 2))])
        return np.square(y[held] - x[held] @ np.linalg.lstsq(*stacked)[0]).sum()

    least = min(sum(error(ridge, folds == fold) for fold in range(5)) for ridge in trust._RIDGES)
    expected = 1 - least / np.square(y).sum()
    assert trust._explained(inputs, targets, weights, folds) == pytest.approx(expected, abs=1e-5)
