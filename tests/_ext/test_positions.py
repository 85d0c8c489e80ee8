import numpy as np
import pytest
from slow_alignment import grid_of, hmm_weight, jumps_of, posteriors, random_cells, tap

from unsupnlp._ext.alignment.jumps import JUMPS, JumpChart
from unsupnlp._ext.alignment.positions import (
    diagonal_posteriors,
    table_posteriors,
    uniform_posteriors,
)

SHAPES = [(1, 1), (3, 4), (19, 2), (6, 1), (7, 3), (1, 5), (14, 3)]


@pytest.fixture
def cells():
    random = np.random.default_rng(0)
    return [random_cells(random, *shape) for shape in SHAPES]


def check(grid, likelihoods, cells, priors):
    for index, (matrix, prior) in enumerate(zip(cells, priors, strict=True)):
        total, expected, _ = posteriors(matrix * prior, lambda _: 1)
        assert likelihoods[index] == pytest.approx(np.log(total), abs=1e-4)
        np.testing.assert_allclose(grid.matrix(index), expected, atol=1e-5)


def test_model1(cells):
    grid = grid_of(*cells)
    check(grid, uniform_posteriors(grid, 1, 0), cells, [1 / (source + 1) for source, _ in SHAPES])
    grid = grid_of(*cells)
    priors = [np.array([0.1] + [0.9 / source] * source) for source, _ in SHAPES]
    check(grid, uniform_posteriors(grid, 0, 0.1), cells, priors)


def test_diagonal_model2_and_the_slope_of_its_tension(cells):
    priors = []
    for source, target in SHAPES:
        rows, columns = (
            (np.arange(target)[:, None] + 0.5) / target,
            (np.arange(source) + 0.5) / source,
        )
        weights = np.exp(-4 * np.abs(rows - columns))
        priors.append(np.c_[[0.1] * target, 0.9 * weights / weights.sum(axis=1, keepdims=True)])
    grid = grid_of(*cells)
    likelihoods, (slope, _) = diagonal_posteriors(grid, 4, 0.1)
    check(grid, likelihoods, cells, priors)
    low, high = (diagonal_posteriors(grid_of(*cells), x, 0.1)[0].sum() for x in (3.95, 4.05))
    assert slope == pytest.approx((high - low) / 0.1, abs=1e-3)


def test_model2_with_a_table(cells):
    random = np.random.default_rng(1)
    priors = [random_cells(random, *shape) for shape in SHAPES[:-1]]
    table = np.concatenate([prior.ravel() for prior in priors])
    starts = np.hstack([np.cumsum([0, *(prior.size for prior in priors[:-1])]), -1])
    grid, counts = grid_of(*cells), np.zeros(len(table))
    check(grid, table_posteriors(grid, table, starts, counts), cells, [*priors, 1 / 15])
    np.testing.assert_allclose(counts[starts[1] : starts[2]], grid.matrix(1).ravel())


@pytest.mark.parametrize("ends", [False, True])
def test_hmm(cells, ends):
    grid = grid_of(*cells)
    weights = 0.1 + np.random.default_rng(1).random((1 + grid.source_types, JUMPS), np.float32)
    weights[:, -1] = 0.08
    likelihoods, (jumps, _) = JumpChart(grid, weights, 0.3, ends).posteriors()
    expected_jumps, first = np.zeros(jumps.shape), 1
    for index, (source, _) in enumerate(SHAPES):
        rows = [0, *range(first, first + source)]
        total, expected, shares = posteriors(
            cells[index], lambda a, n=source, w=weights[rows]: hmm_weight(a, n, w, 0.3, ends)
        )
        assert likelihoods[index] == pytest.approx(np.log(total), abs=1e-4)
        np.testing.assert_allclose(grid.matrix(index), expected, atol=1e-5)
        for links, share in shares.items():
            for start, end in jumps_of(links, source, ends):
                expected_jumps[rows[start], tap(start, end)] += share
        first += source
    np.testing.assert_allclose(jumps, expected_jumps, atol=1e-4)


def test_the_hmm_does_not_underflow_on_the_longest_pair():
    grid = grid_of(random_cells(np.random.default_rng(0), 1000, 1000) * 1e-6)
    likelihoods, _ = JumpChart(grid, np.ones((1001, JUMPS), np.float32), 0.2, True).posteriors()
    assert -15_000 < likelihoods[0] < -13_000
    np.testing.assert_allclose(grid.matrix(0).sum(axis=1), 1, rtol=1e-3)
