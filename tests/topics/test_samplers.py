import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from slow_hmm import distance as distance_to
from slow_restaurant import normalized
from slow_topics import dirichlet_multinomial, documents_of, joint, rising, words_given

from unsupnlp._ext.topics.lda import TopicSampler
from unsupnlp.corpus import Corpus
from unsupnlp.pitman_yor import Level
from unsupnlp.spool import Spool
from unsupnlp.topics import stage as shared
from unsupnlp.topics import syntax
from unsupnlp.topics.counts import WordTopicCounts
from unsupnlp.topics.hdp import HdpStage
from unsupnlp.topics.options import Options
from unsupnlp.topics.priors import Multinomials, Priors, cells_of
from unsupnlp.topics.samplers import CollapsedStage, UncollapsedStage
from unsupnlp.topics.variational import VariationalStage
from unsupnlp.training import Step, Workers

CORPUS = Corpus.encode(map(str.split, ["a a b", "b c", "a"]))
ALPHA, BETA = np.array([0.3, 0.9]), 0.4
PRIORS = Priors(ALPHA, BETA)
FIXED = Options(alpha=1, beta=BETA)


def distance(samples, weights):
    return distance_to(samples, normalized(weights))


def step(iteration):
    return Step(Workers(1), 0, 0, iteration, 10**9)


def chain(stage, count, state=None, **changes):
    state = replace(state or stage.start(None, step(0)), **changes)
    for iteration in range(1, count + 1):
        state, measures = stage.iterate(state, step(iteration))
        yield state, measures


def posterior():
    return {z: joint(CORPUS, z, ALPHA, BETA) for z in itertools.product(range(2), repeat=6)}


def sweeps(corpus, alpha, beta, count, start=0):
    labels, tokens = np.full(corpus.size, start, np.uint16), corpus.tokens
    counts = WordTopicCounts.counted(corpus, labels, len(alpha))
    sampler = TopicSampler(counts, alpha, beta, np.random.default_rng(0))
    for _ in range(count):
        sampler.sweep(tokens, corpus.offsets, labels)
        yield labels
    again = WordTopicCounts.counted(corpus, labels, len(alpha), sparse=False)
    assert np.array_equal(counts.as_table(), again.dense)
    assert np.array_equal(counts.totals, again.totals)


def two_topics(places, alphas):
    """A prior under which only the topics at these places are ever drawn."""
    alpha = np.full(places[1] + 1, 1e-12)
    alpha[list(places)] = alphas
    return alpha


ROWS, LISTS = 0, 100  # tokens per topic from which a word is dense


@pytest.mark.parametrize(
    ("places", "share"),
    [
        *((places, ROWS) for places in [(0, 1), (9, 14), (3, 20), (17, 31), (2, 44)]),
        ((2, 44), LISTS),
        ((41, 300), LISTS),
    ],
)
def test_the_kernel_draws_from_the_posterior(places, share, monkeypatch):
    monkeypatch.setattr("unsupnlp.topics.counts._DENSE_TOKENS_PER_TOPIC", {8: share})
    samples = [
        tuple(z == places[1]) for z in sweeps(CORPUS, two_topics(places, ALPHA), BETA, 20_000)
    ]
    assert distance(samples, posterior()) < 0.03


@pytest.mark.parametrize(("places", "share"), [((0, 1), ROWS), ((0, 44), ROWS), ((0, 44), LISTS)])
def test_draws_that_are_side_by_side_are_exact(places, share, monkeypatch):
    """With one token in each document, the distribution of a topic's size can be summed."""
    monkeypatch.setattr("unsupnlp.topics.counts._DENSE_TOKENS_PER_TOPIC", {8: share})
    corpus, beta, ways = Corpus.encode([f"w{n % 20}"] for n in range(80)), 0.5, np.ones(1)
    for _ in range(20):
        ways = np.convolve(
            ways, [math.comb(4, j) * rising(beta, j) * rising(beta, 4 - j) for j in range(5)]
        )
    weights = {n: w * 1.1**n / (rising(10, n) * rising(10, 80 - n)) for n, w in enumerate(ways)}
    drawn = sweeps(corpus, two_topics(places, [1, 1.1]), beta, 60_000)
    assert distance(list(map(np.count_nonzero, drawn)), weights) < 0.025


@pytest.mark.parametrize(("topics", "share"), [(20, ROWS), (40, ROWS), (40, LISTS)])
def test_large_topics_and_long_lists_are_drawn_from_the_conditionals(topics, share, monkeypatch):
    """The text comes from the model, so the chain is stationary from its true topics on.

    Tokens must then keep their topics as often as the full conditionals say.
    """
    monkeypatch.setattr("unsupnlp.topics.counts._DENSE_TOKENS_PER_TOPIC", {8: share})
    random, alpha, beta, words = np.random.default_rng(0), np.linspace(0.1, 0.5, topics), 0.3, 300
    labels = np.hstack([random.choice(topics, 50, p=p) for p in random.dirichlet(alpha, 400)])
    tokens, documents = np.zeros_like(labels), np.arange(400).repeat(50)
    for topic, row in enumerate(random.dirichlet([beta] * words, topics)):
        tokens[labels == topic] = random.choice(words, np.count_nonzero(labels == topic), p=row)
    corpus = Corpus.encode(tokens.reshape(400, 50).astype(str).tolist())
    expected = kept = 0
    for drawn in sweeps(corpus, alpha, beta, 20, labels):
        own = np.eye(topics)[labels]
        by_word, by_document = (
            np.bincount(rows * topics + labels, minlength=400 * topics).reshape(400, -1)[rows] - own
            for rows in (tokens, documents)
        )
        weights = (by_document + alpha) * (by_word + beta) / (own.sum(axis=0) - own + words * beta)
        expected += ((weights * own).sum(axis=1) / weights.sum(axis=1)).sum()
        kept += np.count_nonzero(drawn == labels)
        labels = drawn.astype(int)
    assert kept == pytest.approx(expected, rel=0.007)


def test_the_uncollapsed_stage_draws_from_the_posterior_in_shards(monkeypatch):
    monkeypatch.setattr(shared, "SHARD_TOKENS", 3)
    states = chain(UncollapsedStage(CORPUS, FIXED, 2), 3000, priors=PRIORS)
    assert distance([tuple(state.labels[:]) for state, _ in states], posterior()) < 0.075


@pytest.mark.parametrize("kind", [CollapsedStage, UncollapsedStage])
def test_the_trace_has_the_joint_probability(kind):
    for state, measures in chain(kind(CORPUS, Options(), 3), 14):
        expected = joint(CORPUS, state.labels[:].tolist(), state.priors.alpha, state.priors.beta)
        assert measures["log_likelihood"] == pytest.approx(math.log(expected), abs=1e-6)


def test_the_variational_bound_rises_and_stays_under_the_evidence():
    stage = VariationalStage(CORPUS, FIXED, 2)
    bounds = [measures["log_likelihood"] for _, measures in chain(stage, 25, priors=PRIORS)]
    assert np.diff(bounds).min() > -1e-4
    assert (
        math.log(max(posterior().values())) - 0.1 < bounds[-1] < math.log(sum(posterior().values()))
    )
    _, (_, one_topic) = chain(VariationalStage(CORPUS, FIXED, 1), 2)
    assert one_topic["log_likelihood"] == pytest.approx(
        math.log(joint(CORPUS, [0] * 6, [1], BETA)), abs=1e-4
    )


def test_the_fixed_point_is_the_likeliest_prior():
    random = np.random.default_rng(0)
    labels = np.concatenate([random.choice(3, 12, p=p) for p in random.dirichlet([0.2, 1, 2], 40)])
    corpus = Corpus.encode([["a"] * 12] * 40)

    def cost(logs):
        return -sum(
            math.log(dirichlet_multinomial(z, np.exp(logs))) for z in documents_of(corpus, labels)
        )

    fitted = Multinomials.of_documents(cells_of(corpus, labels.astype(np.uint16), 3)).fitted(
        np.ones(3), 500
    )
    np.testing.assert_allclose(fitted, np.exp(minimize(cost, np.zeros(3)).x), rtol=1e-3)


@pytest.mark.parametrize("size", [0, 5, 8, 2049, 5003])
def test_the_histogram_of_counts_has_every_one_but_the_zeros(size):
    values = np.random.default_rng(size).choice([0] * 20 + [1, 1, 2, 7, 5000], size).astype("i4")
    found = Multinomials.symmetric([values], np.ones(1), 1)
    listed = np.repeat(found.counts, found.count_weights.astype(int))
    assert sorted(listed) == sorted(values[values > 0])


def canonical(labels):
    return tuple(map(list(dict.fromkeys(labels)).index, labels))


def franchise_prior(corpus, labels, concentration, gamma):
    """Of a partition, summed over each dish's number of tables."""
    stirling = {1: [1], 2: [1, 1], 3: [2, 3, 1]}
    cells = [cell for own in documents_of(corpus, labels) for cell in Counter(own).items()]
    total = 0
    for seated in itertools.product(*(range(1, count + 1) for _, count in cells)):
        served, weight = Counter(), 1
        for (topic, count), number in zip(cells, seated, strict=True):
            served[topic] += number
            weight *= stirling[count][number - 1] * concentration**number
        top = math.prod(gamma * math.factorial(number - 1) for number in served.values())
        total += weight * top / rising(gamma, sum(seated))
    return total


def test_hdp_draws_from_the_posterior_over_partitions(monkeypatch):
    monkeypatch.setattr(
        Level, "resampled", lambda _, discount, strength, random: (discount, strength)
    )
    monkeypatch.setattr("unsupnlp.topics.hdp._SWEEPS_PER_MERGE", 10**9)
    monkeypatch.setattr("unsupnlp.topics.hdp._MOST_GAMMA_OF_A_FEW_LINES", 1)
    corpus = Corpus.encode(map(str.split, ["a a b", "b"]))
    states = chain(HdpStage(corpus, FIXED, 2), 2500)
    samples = [canonical(state.labels[:].tolist()) for state, _ in states]
    partitions = set(map(canonical, itertools.product(range(4), repeat=4)))
    weights = {
        z: franchise_prior(corpus, z, 2, 1) * words_given(corpus, z, set(z), BETA)
        for z in partitions
    }
    assert distance(samples, weights) < 0.06


def test_hmm_lda_draws_from_the_posterior(monkeypatch):
    monkeypatch.setattr(syntax, "TRANSITION_PRIOR", 0.5)
    monkeypatch.setattr(syntax, "EMISSION_PRIOR", 0.7)
    corpus = Corpus.encode(map(str.split, ["a b a", "c"]))

    def weight(labels):
        edge, transitions = 2, []
        for own in documents_of(corpus, [0 if z == 2 else 1 for z in labels]):
            transitions += itertools.pairwise([edge, *own, edge])
        rows = (
            dirichlet_multinomial([b for a, b in transitions if a == row], [0.5] * 3)
            for row in range(3)
        )
        return (
            math.prod(rows)
            * joint(corpus, labels, ALPHA, BETA)
            * words_given(corpus, labels, [2], 0.7)
        )

    stage = syntax.SyntaxStage(corpus, Options(alpha=1, beta=BETA, classes=1), 2)
    start = stage.state_of(PRIORS, Spool(np.uint16, [[2] * 4]), np.array([True, True, False]))
    samples = []
    for state, measures in chain(stage, 3000, start):
        samples.append(tuple(state.labels[:].tolist()))
        assert measures["log_likelihood"] == pytest.approx(math.log(weight(samples[-1])))
    assert (
        distance(samples, {(*z, 2): weight((*z, 2)) for z in itertools.product(range(3), repeat=3)})
        < 0.05
    )


def test_a_source_that_is_too_common_for_a_list_has_a_row():
    spool = Spool(np.int32, [np.full(70_000, 2)])
    text = Corpus(["a", "b", "c"], spool, np.array([0, 70_000]), np.array([0, 0, 70_000]))
    counts = WordTopicCounts.counted(text, np.full(70_000, 7, np.uint16), 40)
    assert counts.as_table()[2, 7] == 70_000
