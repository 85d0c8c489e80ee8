"""The linear chain, against listing every sequence of tags."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from unsupnlp._ext.tagging.chain import Chain
from unsupnlp._ext.tagging.features import Index

TAGS, WIDTH, DIMENSIONS, LENGTH = 3, 8, 2, 4
SEQUENCES = np.array(list(itertools.product(range(TAGS), repeat=LENGTH)))


def table(random, rows):
    result = np.zeros((rows, WIDTH), np.float32)
    result[:, :TAGS] = random.normal(size=(rows, TAGS))
    return result


def problem(seed):
    random = np.random.default_rng(seed)
    evidence = np.zeros((3, WIDTH), np.float32)
    evidence[:, :TAGS] = [[1, 1, 1], [0, 1, 0], [1, 0.1, 1]]
    examples = SimpleNamespace(
        rows=np.array([[0, 1], [2, -1], [3, 4], [-1, 5]], np.int32),
        vectors=random.normal(size=(2, DIMENSIONS)).astype(np.float32),
        words=np.array([0, 1, 1, 0], np.int32),
        offsets=np.array([0, LENGTH]),
        labels=np.array([1, 0, 2, 0], np.int32),
        evidence=evidence,
        strengths=np.ones(LENGTH, np.float32),
    )
    return table(random, DIMENSIONS + 6), table(random, TAGS), examples


def masses(weights, transitions, examples):
    """Of each sequence: without the evidence, and with it."""
    scores = examples.vectors[examples.words] @ weights[:DIMENSIONS].astype(float)
    scores += (weights[DIMENSIONS + examples.rows] * (examples.rows >= 0)[..., None]).sum(axis=1)
    steps = transitions[SEQUENCES[:, :-1], SEQUENCES[:, 1:]].sum(axis=1)
    free = np.exp(scores[np.arange(LENGTH), SEQUENCES].sum(axis=1) + steps)
    return free, free * examples.evidence[examples.labels, SEQUENCES].prod(axis=1)


def likelihood(*arguments):
    free, informed = masses(*arguments)
    return np.log(informed.sum() / free.sum())


@pytest.mark.parametrize("seed", range(3))
def test_posteriors(seed):
    _, mass = masses(*problem(seed))
    expected = np.einsum("s,sit->it", mass / mass.sum(), np.eye(TAGS)[SEQUENCES])
    assert Chain(*problem(seed)).posteriors()[:, :TAGS] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_step_follows_the_gradient(seed):
    *before, examples = problem(seed)
    after = [each.copy() for each in before]
    squares = tuple(np.full_like(each, 1e8) for each in before)  # so a step is the gradient
    found = Chain(*after, examples).learn(np.array([0]), squares, 1e4, 0, 0)
    assert found == pytest.approx(likelihood(*before, examples), abs=1e-4)
    for part in range(2):
        for cell in np.ndindex(len(before[part]), TAGS):
            moved = [each.astype(float) for each in before]
            start = likelihood(*moved, examples)
            moved[part][cell] += 1e-6
            gradient = (likelihood(*moved, examples) - start) / 1e-6
            assert after[part][cell] - before[part][cell] == pytest.approx(gradient, abs=5e-3)


def test_an_index_finds_its_keys_and_no_others():
    keys = np.arange(0, 3000, 3, dtype=np.uint32) << np.uint32(8)  # these collide
    places = Index(keys).places(np.arange(3000, dtype=np.uint32) << np.uint32(8))
    assert places.tolist() == [-1 if number % 3 else number // 3 for number in range(3000)]
