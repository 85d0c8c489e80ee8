"""Each sampler against the exact posterior of a corpus that is small enough to list."""

from dataclasses import replace

import numpy as np
import pytest
from slow_hmm import distance, log_joint, posterior

from unsupnlp._ext.tagging.gibbs import CollapsedSampler
from unsupnlp.corpus import Corpus
from unsupnlp.tagging import samplers
from unsupnlp.tagging import text as text_module
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.options import PRIOR_RANGE, Options
from unsupnlp.tagging.states import SamplerState
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.token_start import count_labels
from unsupnlp.training import Step, Workers

CORPUS = Corpus.encode([["a", "b", "a"], ["b"], ["a"]])
ALPHA, BETA = 0.6, np.array([0.5, 1.5])
BASE = np.zeros((2, 8), np.float32)
BASE[:, :2] = [[1.6, 0.7], [0.4, 1.3]]
STAGES = [
    samplers.CollapsedStage,
    samplers.CollapsedBlockedStage,
    samplers.BlockedStage,
    samplers.UncollapsedStage,
]


def start(text):
    labels = np.zeros(len(CORPUS.tokens), np.uint16)
    return Counts(text, *count_labels(text, labels), BASE, ALPHA, BETA), labels


def chain(stage, text, sweeps):
    counts, labels = start(text)
    state = SamplerState(counts.tables(), labels)
    for iteration in range(1, sweeps + 1):
        state, measures = stage.iterate(state, Step(Workers(1), 0, 1, iteration, sweeps))
        yield state, measures


@pytest.mark.parametrize("kind", STAGES)
def test_a_stage_draws_from_the_posterior(kind, monkeypatch):
    monkeypatch.setattr(text_module, "_SHARD_TOKENS", 2)
    text = Text(CORPUS, 2)
    assert len(text.shards) > 1
    stage = kind(text, Options(alpha=ALPHA, beta=1))
    samples = [tuple(state.labels[:].tolist()) for state, _ in chain(stage, text, 6000)]
    assert distance(samples, posterior(CORPUS, 2, ALPHA, BETA, BASE)) < 0.05


@pytest.mark.parametrize("power", [1.0, 0.5])
@pytest.mark.parametrize("move", [CollapsedSampler.move_tokens, CollapsedSampler.move_sentences])
def test_collapsed_moves_are_exact_where_neighbours_share_a_tag(move, power):
    """Enough samples that leaving out a correction, or the Metropolis-Hastings step, shows."""
    counts, labels = start(Text(CORPUS, 2))
    tables = counts.transitions, counts.emissions, BASE
    sampler = CollapsedSampler(2, *tables, 0.2, BETA, power, np.random.default_rng(0))
    samples = []
    for _ in range(60_000):
        move(sampler, CORPUS.tokens, CORPUS.offsets, labels)
        samples.append(tuple(labels.tolist()))
    assert distance(samples, posterior(CORPUS, 2, 0.2, BETA, BASE, power)) < 0.015


@pytest.mark.parametrize("kind", STAGES)
def test_the_state_and_the_trace_follow_the_labels(kind):
    text = Text(CORPUS, 2)
    previous, tables = np.zeros(5), []
    for state, measures in chain(kind(text, Options()), text, 20):
        labels = state.labels[:]
        transitions, emissions = count_labels(text, labels)
        assert (state.counts.transitions == transitions).all()
        assert (state.counts.emissions == emissions).all()
        joint = log_joint(CORPUS, labels.tolist(), 2, state.counts.alpha, state.counts.beta, BASE)
        assert measures["log_likelihood"] == pytest.approx(joint, abs=1e-4)
        assert measures["changed"] == (labels != previous).mean()
        previous = labels
        tables.append(emissions)
    np.testing.assert_allclose(state.means.emissions, np.mean(tables[10:], axis=0), atol=1e-6)


def test_hyperparameters_are_drawn_from_their_posterior():
    random = np.random.default_rng(0)
    words = [[str(word)] * int(count) for word, count in enumerate(random.zipf(2, 40).clip(1, 30))]
    text = Text(Corpus.encode(words), 3)
    labels = (text.corpus.tokens % 3).astype(np.uint16)
    base = np.ones((40, 8), np.float32)
    counts = Counts(text, *count_labels(text, labels), base, 1.0, np.ones(3))
    grid = np.geomspace(*PRIOR_RANGE, 120)
    by_alpha = [log_joint(text.corpus, labels.tolist(), 3, x, [1] * 3, base) for x in grid]
    by_beta = [log_joint(text.corpus, labels.tolist(), 3, 1, [x, 1, 1], base) for x in grid]
    counts = counts.with_best_priors(True, True, Step(Workers(1), 0, 0, 0, 0))
    best = np.log([grid[np.argmax(by_alpha)], grid[np.argmax(by_beta)]])
    np.testing.assert_allclose(np.log([counts.alpha, counts.beta[0]]), best, atol=0.15)
    counts, samples = replace(counts, alpha=1.0), []
    for iteration in range(6000):
        counts, _ = counts.with_moved_priors(True, True, Step(Workers(1), 0, 0, iteration, 0))
        samples.append(np.log([counts.alpha, counts.beta[0]]))
    for drawn, logs in zip(np.array(samples[300:]).T, (by_alpha, by_beta), strict=True):
        weights = np.exp(np.array(logs) - max(logs))
        mean = np.average(np.log(grid), weights=weights)
        spread = np.average((np.log(grid) - mean) ** 2, weights=weights) ** 0.5
        assert drawn.mean() == pytest.approx(mean, abs=spread / 2)
        assert drawn.std() == pytest.approx(spread, rel=0.3)
