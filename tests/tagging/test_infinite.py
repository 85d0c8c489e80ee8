"""The beam sampler against the exact posterior over partitions, and on data from a known HMM."""

import itertools
from collections import Counter
from math import factorial, gamma, prod

import numpy as np
import pytest
from slow_hmm import distance, steps_of
from slow_restaurant import normalized

from unsupnlp.corpus import Corpus
from unsupnlp.tagging import infinite
from unsupnlp.tagging import text as text_module
from unsupnlp.tagging.ladder import train
from unsupnlp.tagging.options import Options
from unsupnlp.tagging.text import Text
from unsupnlp.training import Run, Step, Workers

CORPUS = Corpus.encode([["a", "b", "a"], ["b"]])
ALPHA, BETA, GAMMA = 2.0, 0.5, 1.5


def rising(x, n):
    return gamma(x + n) / gamma(x)


def stirling(n, m):
    return int(n == m) if not (n and m) else stirling(n - 1, m - 1) + (n - 1) * stirling(n - 1, m)


def canonical(labels):
    return tuple(list(dict.fromkeys(labels)).index(label) for label in labels)


def joint(labels):
    """Summed over each step's number of tables. The end is a dish that has one table already."""
    steps, total = Counter(steps_of(CORPUS, labels, "end")), 0.0
    for tables in itertools.product(*(range(1, n + 1) for n in steps.values())):
        served = Counter()
        for (_, target), count in zip(steps, tables, strict=True):
            served[target] += count
        weight = prod(
            stirling(n, m) * ALPHA**m for n, m in zip(steps.values(), tables, strict=True)
        )
        weight *= prod(factorial(m) if k == "end" else GAMMA * gamma(m) for k, m in served.items())
        total += weight / rising(GAMMA + 1, sum(tables))
    total /= prod(rising(ALPHA, n) for n in Counter(j for j, _ in steps.elements()).values())
    total *= prod(
        rising(BETA, n) for n in Counter(zip(labels, CORPUS.tokens, strict=True)).values()
    )
    return total / prod(rising(2 * BETA, n) for n in Counter(labels).values())


def test_the_sampler_draws_from_the_posterior_over_partitions(monkeypatch):
    monkeypatch.setattr(text_module, "_SHARD_TOKENS", 2)
    monkeypatch.setattr(infinite, "sample_scale", lambda *_: GAMMA)
    stage = infinite.BeamStage(Text(CORPUS, 2), Options("auto", alpha=ALPHA, beta=BETA))
    assert len(stage.text.shards) == 2
    state, samples = stage.start(None, Step(Workers(1), 0, 0, 0, 0)), []
    for iteration in range(1, 4000):
        state, _ = stage.iterate(state, Step(Workers(1), 0, 0, iteration, 0))
        samples.append(canonical(state.labels.tolist()))
    partitions = {canonical(labels) for labels in itertools.product(range(4), repeat=4)}
    exact = normalized({each: joint(each) for each in partitions})
    assert distance(samples, exact) < 0.06


def drawn_from_an_hmm(states):
    """Each state has words of its own, and shares some with the next."""
    random, sentences = np.random.default_rng(states), []
    transitions = 0.6 * np.roll(np.eye(states), 1, axis=1) + 0.4 * random.dirichlet(
        [1] * states, states
    )
    for _ in range(500):
        state, words = random.integers(states), []
        for _ in range(12):
            words.append(f"w{(8 * state + random.integers(10)) % (8 * states)}")
            state = random.choice(states, p=transitions[state])
        sentences.append(words)
    return Corpus.encode(sentences)


@pytest.mark.parametrize("states", [3, 7])
def test_it_finds_the_number_of_states(states):
    tagger = train(drawn_from_an_hmm(states), Options("auto"), Run(threads=1))
    assert len(tagger.tags) == states


@pytest.mark.parametrize(("tags", "last"), [("auto", "beam"), (15, "em")])
def test_the_start_of_the_beam_alone_is_fitted_to_undamped_counts(tags, last, monkeypatch):
    def trained(power):
        monkeypatch.setattr(text_module, "_DAMPING_POWERS", (power, power))
        options = Options(tags, schedule=f"classes:2,lexicon:2,{last}:1")
        return train(drawn_from_an_hmm(5), options, Run(threads=1)).emissions

    assert np.array_equal(trained(1.0), trained(0.5)) == (tags == "auto")


def test_held_out_likelihood_chooses_enough_states():
    assert len(train(drawn_from_an_hmm(5), Options((2, 3, 5)), Run(threads=1)).tags) == 5
