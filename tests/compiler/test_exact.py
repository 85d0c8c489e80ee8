"""Each example, collapsed and not, beside the posterior that listing every assignment gives."""

import itertools
from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy import special, stats
from support import ROOT, json_lines

from unsupnlp import Posterior
from unsupnlp.compiler import memory

DOCUMENTS = [[1, 1, 2], [], [3, 2]]
SENTENCES = [[1, 1, 1, 2], [], [2]]
SOURCES, TARGETS = [[1, 2], [1]], [[1, 2], [1, 1]]
POINTS = [-1.5, 2.0, 3.0, 2.5]
# Evenly spaced quantiles of Gam(0.1, 1) and Gam(1, 1): a mean over them is an integral.
VAGUE, EXPONENTIAL = (stats.gamma.ppf((np.arange(2000) + 0.5) / 2000, a) for a in (0.1, 1))


def polya(pairs, prior, size):
    """The probability of some (row, value) draws, with the rows integrated out."""
    cells, rows = Counter(pairs), Counter(row for row, _ in pairs)
    above = np.prod([special.poch(prior, count) for count in cells.values()], axis=0)
    return above / np.prod([special.poch(size * prior, count) for count in rows.values()], axis=0)


def tokens(rows):
    return [(number, word) for number, row in enumerate(rows) for word in row]


def lda(z, prior=VAGUE):
    documents, words = zip(*tokens(DOCUMENTS), strict=True)
    of_words = polya(list(zip(z, words, strict=True)), prior, 3)
    return polya(list(zip(documents, z, strict=True)), prior, 2).mean() * of_words.mean()


def multinomials(z, prior=EXPONENTIAL):
    words = [(z[document], word) for document, word in tokens(DOCUMENTS)]
    return polya([(0, each) for each in z], 1, 2) * polya(words, prior, 3).mean()


def hmm(t, prior=EXPONENTIAL):
    moves = [*itertools.pairwise([0, *t[:4]]), (0, t[4])]
    words = list(zip(t, itertools.chain(*SENTENCES), strict=True))
    return polya(moves, prior, 2).mean() * polya(words, prior, 2).mean()


def model1(a):
    pairs = zip(a, tokens(TARGETS), strict=True)
    return polya([([0, *SOURCES[s]][place - 1], word) for place, (s, word) in pairs], 0.3, 2)


def gaussians(z, precisions=EXPONENTIAL):
    total = polya([(0, each) for each in z], 1, 2)
    for x in (np.array(POINTS)[np.equal(z, k)] for k in set(z)):
        spread = 1 + 100 * len(x) * precisions
        squares = precisions * (x @ x - 100 * precisions * x.sum() ** 2 / spread)
        total *= (
            np.exp(-squares / 2) * np.sqrt((precisions / 2 / np.pi) ** len(x) / spread)
        ).mean()
    return total


# Each one's data, its discrete variable, how many values each site has, and its joint.
EXAMPLES = {
    "lda": ({"w": DOCUMENTS, "K": 2}, "z", [2] * 5, lda),
    "multinomials": ({"w": DOCUMENTS, "K": 2}, "z", [2] * 3, multinomials),
    "hmm": ({"w": SENTENCES, "K": 2}, "t", [2] * 5, hmm),
    "model1": ({"e": SOURCES, "f": TARGETS}, "a", [3, 3, 2, 2], model1),
    "gaussians": ({"x": POINTS, "K": 2}, "z", [2] * 4, gaussians),
}


def lines_of(name):
    """Model 1's own prior is so sparse that a chain on four words would hardly move."""
    text = (ROOT / "examples" / "models" / f"{name}.hier").read_text()
    return text.replace("0.001", "0.3").splitlines()


def agreements(assignments):
    """Which sites have the same value: what is left of them if components can swap."""
    return (assignments[:, :, None] == assignments[:, None, :]).reshape(len(assignments), -1)


@pytest.mark.parametrize("sampler", ["collapsed", "uncollapsed"])
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_has_the_exact_posterior(name, sampler):
    given, latent, sizes, joint = EXAMPLES[name]
    assignments = np.array(list(itertools.product(*(range(1, size + 1) for size in sizes))))
    lines = lines_of(name)
    if (name, sampler) == ("lda", "uncollapsed"):  # which stays for long at a tiny concentration
        lines = [line.replace("Gam(0.1", "Gam(1") for line in lines]
        joint = partial(lda, prior=EXPONENTIAL)
    weights = np.array([joint(tuple(each)) for each in assignments.tolist()])
    expected = weights @ agreements(assignments) / weights.sum()
    options = {"keep": latent, "sampler": sampler, "iterations": 3000, "burn_in": 50}
    draws = Posterior.train(lines, set=given, **options).draws[latent]
    found = agreements(draws.reshape(-1, len(sizes)))
    batches = found.reshape(20, -1, found.shape[1]).mean(axis=1)
    errors = batches.std(axis=0, ddof=1) / np.sqrt(len(batches))
    assert errors.max() < 0.05
    assert (np.abs(found.mean(axis=0) - expected) <= 4 * errors + 1e-3).all()


def test_the_trace_has_the_joint_density(tmp_path):
    options = {"keep": ["a", "b", "t"], "iterations": 1, "trace": tmp_path / "trace"}
    draws = Posterior.train(lines_of("hmm"), set=EXAMPLES["hmm"][0], **options).draws
    a, b, t = (draws[name][0, 0] for name in "abt")
    moves = polya([*itertools.pairwise([0, *t[:4]]), (0, t[4])], a, 2)
    words = polya(list(zip(t, itertools.chain(*SENTENCES), strict=True)), b, 2)
    assert json_lines(tmp_path / "trace")[-1]["log_likelihood"] == pytest.approx(
        np.log(moves * words) - a - b
    )


def test_sparse_counts_give_the_chain_that_dense_ones_do(monkeypatch):
    def means():
        given = {"data": {"e,f": ROOT / "corpora" / "bitext.txt"}, "keep": ["a", "t"]}
        return Posterior.train(lines_of("model1"), **given, iterations=3)

    dense = means()
    monkeypatch.setattr(memory, "_ALWAYS_DENSE", 0)
    sparse = means()
    assert ["sparse" in each.updates["t"] for each in (dense, sparse)] == [False, True]
    for name in "at":
        assert (dense.estimates[name].mean == sparse.estimates[name].mean).all()
