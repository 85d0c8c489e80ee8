"""The model of heads, against listing every projective tree."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from unsupnlp._ext.dependency.arcs import NOT_ROOT, SLOTS, TAGS, UNKNOWN, Arcs, product_weights

LENGTH, TEMPLATES = 5, 7
NONE = TAGS


def is_projective_tree(heads):
    def ancestors(word):
        found = [word]
        while found[-1] and len(found) <= LENGTH:
            found.append(heads[found[-1] - 1])
        return found

    lines = [ancestors(word) for word in range(1, LENGTH + 1)]
    return (
        heads.count(0) == 1
        and all(line[-1] == 0 for line in lines)
        and all(
            head in lines[between - 1]
            for word, head in enumerate(heads, 1)
            for between in range(min(word, head) + 1, max(word, head))
        )
    )


TREES = list(filter(is_projective_tree, itertools.product(range(LENGTH + 1), repeat=LENGTH)))
KNOWN = [[UNKNOWN] * 5, [2, UNKNOWN, NOT_ROOT, 0, UNKNOWN], [3, 4, 0, 3, 3]]  # the last crosses


def problem(seed, heads):
    random = np.random.default_rng(seed)
    examples = SimpleNamespace(
        head_keys=random.integers(1 << 32, size=(LENGTH, TEMPLATES), dtype=np.uint32),
        dependent_keys=random.integers(1 << 32, size=(LENGTH, TEMPLATES), dtype=np.uint32),
        pairs=5,
        tags=random.integers(3, size=LENGTH, dtype=np.int32),
        offsets=np.array([0, LENGTH]),
        heads=np.array(heads, np.int32),
        doubts=random.uniform(0.01, 0.3, LENGTH).astype(np.float32),
        prior=random.normal(size=(2, TAGS + 1, TAGS)).astype(np.float32),
        length_prior=random.normal(size=LENGTH).astype(np.float32),
        is_leaf=(np.arange(TAGS) == 0).astype(np.uint8),
        vectors=np.zeros((LENGTH, 0), np.float32),
    )
    siblings = random.normal(0, 0.5, (2, *[TAGS + 1] * 3)).astype(np.float32)
    return np.zeros((1 << 12) + SLOTS, np.float32), siblings, examples


def score(tree, siblings, examples):
    tags, total = examples.tags, 0.0
    for word, head in enumerate(np.array(tree) - 1):
        if head < 0:
            total += examples.prior[0, NONE, tags[word]]
        else:
            total += examples.prior[int(word > head), tags[head], tags[word]]
            total += examples.length_prior[abs(word - head)]
        for side, others in enumerate([range(word - 1, -1, -1), range(word + 1, LENGTH)]):
            children = [NONE, *(tags[other] for other in others if tree[other] == word + 1), NONE]
            for pair in itertools.pairwise(children):
                total += float(siblings[side, tags[word]][pair]) + float(siblings[side, NONE][pair])
    return total


def masses(siblings, examples):
    """Of each tree: without the evidence, and with it."""
    free = np.exp([float(score(tree, siblings, examples)) for tree in TREES])
    known, trees = examples.heads, np.array(TREES)
    fits = (known == UNKNOWN) | (trees == known) | ((known == NOT_ROOT) & (trees > 0))
    return free, free * np.where(fits, 1, examples.doubts).prod(axis=1)


@pytest.mark.parametrize("heads", KNOWN)
@pytest.mark.parametrize("seed", range(8))
def test_the_tree_of_least_expected_error(seed, heads):
    weights, siblings, examples = problem(seed, heads)
    _, mass = masses(siblings, examples)
    marginals = np.einsum("t,twh->wh", mass / mass.sum(), np.eye(LENGTH + 1)[TREES])
    best = max(TREES, key=lambda tree: marginals[range(LENGTH), tree].sum())
    found, posteriors = Arcs(weights, siblings, examples).best_heads()
    assert tuple(found) == best
    assert posteriors == pytest.approx(marginals[range(LENGTH), best], abs=1e-4)


def stepped(weights, siblings, examples):
    """The log-likelihood, and the gradients."""
    after = weights.copy(), siblings.copy()
    squares = tuple(np.full_like(each, 1e8) for each in after)  # so a step is the gradient
    likelihood = Arcs(*after, examples).learn(np.array([0]), squares, 1e4, 0, 0)
    return likelihood, after[0] - weights, after[1] - siblings


@pytest.mark.parametrize("heads", KNOWN[1:])
def test_the_likelihood_and_the_gradient_of_siblings(heads):
    weights, siblings, examples = problem(0, heads)

    def likelihood(table):
        free, informed = masses(table, examples)
        return np.log(informed.sum() / free.sum())

    found, _, gradient = stepped(weights, siblings, examples)
    assert found == pytest.approx(likelihood(siblings), abs=1e-4)
    change = 1e-2 * np.random.default_rng(1).normal(size=siblings.shape)
    expected = (likelihood(siblings + change) - likelihood(siblings - change)) / 2
    assert (gradient * change).sum() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("heads", KNOWN[1:])
def test_the_gradient_of_hashed_weights_is_that_of_the_likelihood(heads):
    weights, *rest = problem(0, heads)
    _, gradient, _ = stepped(weights, *rest)
    change = np.float32(1e-3) * np.sign(gradient)
    expected = (stepped(change, *rest)[0] - stepped(-change, *rest)[0]) / 2
    assert (gradient * change).sum() == pytest.approx(expected, rel=0.02)


def biaffine(products, vectors):
    """By word, and by head as a tree numbers it: what the vectors add to that arc's score."""
    *tables, alike, root = np.split(products.reshape(-1, 16), [17, 34, 35])
    scores = np.zeros((LENGTH, LENGTH + 1))
    scores[:, 0] = vectors @ root[0]
    for word, head in itertools.permutations(range(LENGTH), 2):
        table, own = tables[word > head], vectors[word]
        scores[word, head + 1] = vectors[head] @ (own @ table[:-1] + table[-1] + alike[0] * own)
    return scores


@pytest.mark.parametrize("heads", KNOWN[1:])
def test_the_likelihood_and_the_gradient_with_vectors(heads):
    hashed, siblings, examples = problem(0, heads)
    random = np.random.default_rng(2)
    examples.vectors = random.normal(0, 0.5, (LENGTH, 16)).astype(np.float32)
    products = random.normal(0, 0.2, product_weights(16)).astype(np.float32)
    free, informed = masses(siblings, examples)

    def factors(own):
        return np.exp(biaffine(own, examples.vectors)[range(LENGTH), TREES].sum(axis=1))

    def likelihood(own):
        return np.log(informed @ factors(own) / (free @ factors(own)))

    weights = np.concatenate([hashed, products])
    found, gradient, _ = stepped(weights, siblings, examples)
    assert found == pytest.approx(likelihood(products), abs=1e-4)
    for change in np.eye(36).repeat(16, axis=1) * random.normal(0, 1e-3, len(products)):
        expected = (likelihood(products + change) - likelihood(products - change)) / 2
        assert gradient[len(hashed) :] @ change == pytest.approx(expected, rel=0.02, abs=2e-5)

    mass = informed * factors(products)
    marginals = np.einsum("t,twh->wh", mass / mass.sum(), np.eye(LENGTH + 1)[TREES])
    best, posteriors = Arcs(weights, siblings, examples).best_heads()
    assert posteriors == pytest.approx(marginals[range(LENGTH), best], abs=1e-4)
