"""The graph model, against every choice of topics and sources, and against all shortest paths."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import floyd_warshall
from slow_hmm import distance
from slow_restaurant import normalized
from slow_topics import dirichlet_multinomial, documents_of

import unsupnlp
from unsupnlp.corpus import Corpus
from unsupnlp.formats.edges import read_edges
from unsupnlp.topics import graph_stage, neighbourhoods
from unsupnlp.topics.graph_stage import GraphStage
from unsupnlp.topics.options import Options
from unsupnlp.topics.priors import Priors
from unsupnlp.training import Step, Workers

CORPUS = Corpus.encode(map(str.split, ["a b", "c a"]))
EDGES = [("a", "b"), ("b", "unseen"), ("unseen", "c")]
DISTANCES = np.array([[0, 1, 3], [1, 0, 2], [3, 2, 0]])
ALPHA, BETA = np.array([0.3, 0.9]), 0.4


def graph_of(edges, words):
    return neighbourhoods.word_graph(read_edges(edges), list(words))


def distances_of(graph):
    size = len(graph.starts) - 1
    table = np.full((size, size), np.inf)
    table[np.arange(size).repeat(np.diff(graph.starts)), graph.near] = graph.distances
    return table


def chances(distances, damping):
    """P(word | source), with a row for each source."""
    weights = np.where(np.isfinite(distances), float(damping) ** distances, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def joint(labels, sources, alpha, beta, damping):
    prior = math.prod(dirichlet_multinomial(own, alpha) for own in documents_of(CORPUS, labels))
    for topic in range(len(alpha)):
        own = [source for source, label in zip(sources, labels, strict=True) if label == topic]
        prior *= dirichlet_multinomial(own, [beta] * len(CORPUS.words))
    return prior * chances(DISTANCES, damping)[list(sources), CORPUS.tokens].prod()


def chain(options, count):
    stage = GraphStage(CORPUS, options, 2, graph_of(EDGES, CORPUS.words))
    steps = (Step(Workers(1), 0, 0, iteration, 10**9) for iteration in range(count + 1))
    state = replace(stage.start(None, next(steps)), priors=Priors(ALPHA, BETA))
    for step in steps:
        state, measures = stage.iterate(state, step)
        yield tuple(state.labels[:].tolist()), tuple(state.sources[:].tolist()), state, measures


def test_the_stage_draws_topics_and_sources_from_their_posterior(monkeypatch):
    monkeypatch.setattr(graph_stage, "_SWEEPS_PER_SOURCE_SWEEP", 1)
    monkeypatch.setattr(graph_stage, "SHARD_TOKENS", 2)
    choices = itertools.product(*(itertools.product(range(n), repeat=4) for n in (2, 3)))
    posterior = {choice: joint(*choice, ALPHA, BETA, 0.4) for choice in choices}
    drawn = [each[:2] for each in chain(Options(alpha=1, beta=BETA, damping=0.4), 4000)]
    views = [
        lambda labels, sources: labels,
        lambda labels, sources: sources[:2],
        lambda labels, sources: sources[2:],
        lambda labels, sources: (labels[0] == labels[2], sources[0], sources[2]),
    ]
    for view in views:
        weights = Counter()
        for choice, weight in posterior.items():
            weights[view(*choice)] += weight
        assert distance([view(*choice) for choice in drawn], normalized(weights)) < 0.045


def test_the_trace_has_the_joint_probability():
    dampings = set()
    for labels, sources, state, measures in chain(Options(), 40):
        expected = joint(labels, sources, state.priors.alpha, state.priors.beta, state.damping)
        assert measures["log_likelihood"] == pytest.approx(math.log(expected), abs=1e-6)
        dampings.add(measures["damping"])
    assert len(dampings) > 2


@pytest.mark.parametrize("pairs", ["aa bb cc", "aa ab ac cb", "ac ca ac", "aa " * 30 + "ba"])
def test_the_damping_is_the_mode_of_its_posterior(pairs):
    sources, words = np.array([["abc".index(c) for c in pair] for pair in pairs.split()]).T
    grid = np.linspace(0, 1, 2001)
    densities = [x * (1 - x) * chances(DISTANCES, x)[sources, words].prod() for x in grid]
    steps = DISTANCES[sources, words].sum()
    found = graph_of(EDGES, "abc").fitted_damping(np.bincount(sources, minlength=3), steps)
    assert found == pytest.approx(grid[np.argmax(densities)], abs=5e-4)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("most_reached", [6, 1000])
def test_words_are_near_as_all_shortest_paths_say(seed, most_reached, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "MOST_REACHED", most_reached)
    monkeypatch.setattr(neighbourhoods, "_WORDS_AT_A_TIME", 7)
    words = 20 if most_reached == 1000 else 40  # with no others, there are no dead ends to skip
    ends = np.random.default_rng(seed).integers(40, size=(55, 2))
    adjacency = np.zeros((40, 40))
    adjacency[tuple(ends.T)] = 1
    paths = floyd_warshall(adjacency, directed=False)
    radii = [
        max([1, *(r for r in (2, 3) if (row <= r).sum() - 1 <= most_reached)]) for row in paths
    ]
    expected = np.where(paths <= np.minimum.outer(radii, radii), paths, np.inf)[:words, :words]
    graph = graph_of(ends.astype(str).tolist(), map(str, range(words)))
    assert np.array_equal(distances_of(graph), expected)


def test_a_hub_loses_its_edges_unless_they_are_dead_ends(caplog):
    words = [f"w{number}" for number in range(100_000)]
    edges = [("hub", word) for word in words] + [("w1", "w2")]
    graph = graph_of(edges, words)
    assert len(graph.near) == len(words) + 2
    assert "over 256 neighbours, left out of it: 1, such as 'hub'" in caplog.text
    assert distances_of(graph_of(edges, ["w0", "w5"])).tolist() == [[0, 2], [2, 0]]
    with pytest.raises(unsupnlp.InputError, match="but for hubs"):
        graph_of(edges[:300], words[:300])


def test_a_word_among_many_small_hubs_has_few_sources():
    edges = [("centre", f"h{hub}") for hub in range(200)]
    edges += [(f"h{hub}", f"w{hub}.{leaf}") for hub in range(200) for leaf in range(40)]
    graph = graph_of(edges, dict.fromkeys(itertools.chain(*edges)))
    assert np.diff(graph.starts).max() == 201


def test_a_topic_is_its_sources_spread_over_the_graph():
    counts = np.array([[3, 0], [0.5, 1], [0, 7]], np.float32)
    words, spread = graph_of(EDGES, "abc").spread(counts, 0.3)
    plain = unsupnlp.TopicModel.train([["a", "b", "c"]], topics=2, iterations=1)
    model = replace(plain, counts=words, beta=BETA, spread=spread)
    sources = (counts + BETA) / (counts + BETA).sum(axis=0)
    expected = chances(DISTANCES, 0.3).T @ sources
    np.testing.assert_allclose(model.table[:, :2], expected, rtol=1e-6)
    mass = chances(DISTANCES, 0.3) * counts.sum(axis=1, keepdims=True) / counts.sum()
    np.testing.assert_allclose(spread.shares, np.bincount(DISTANCES.ravel(), mass.ravel()), 1e-6)


def test_text_that_is_drawn_from_the_model_gives_its_damping_and_beats_lda():
    size, topics, damping = 600, 4, 0.3
    random = np.random.default_rng(0)
    words = np.array([f"w{number}" for number in range(size)])
    edges = [(words[n], words[(n + 1) % size]) for n in range(size)]
    apart = abs(np.subtract.outer(np.arange(size), np.arange(size)))
    apart = np.minimum(apart, size - apart)
    table = random.dirichlet(np.full(size, 0.05), topics)
    table = table @ chances(np.where(apart <= 3, apart, np.inf), damping)
    mixtures = random.dirichlet(np.full(topics, 0.1), 200) @ table
    documents = [random.choice(words, 40, p=mixture).tolist() for mixture in mixtures]
    plain, model = (
        unsupnlp.TopicModel.train(documents[:60], topics=topics, iterations=200, graph=graph)
        for graph in (None, edges)
    )
    assert model.spread.damping == pytest.approx(damping, abs=0.1)
    before, after = (unsupnlp.score_topics(each, documents[60:]) for each in (plain, model))
    assert after["completion_perplexity"] < 0.97 * before["completion_perplexity"]
