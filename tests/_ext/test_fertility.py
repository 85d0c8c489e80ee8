import numpy as np
import pytest
from scipy.special import logsumexp
from slow_alignment import fertility_score, grid_of, model4_events, neighbours, random_cells

from unsupnlp._ext.alignment.fertility import DISPLACEMENTS, FERTILITY_COUNT, Climber


@pytest.mark.parametrize("least_gain", [-np.inf, -3.0])
@pytest.mark.parametrize("climb", [False, True])
@pytest.mark.parametrize("model", [3, 4])
@pytest.mark.parametrize(("source", "target"), [(1, 1), (1, 14), (5, 6), (9, 3), (3, 30)])
def test_each_gain_and_count_equals_that_from_scratch(source, target, model, climb, least_gain):
    random = np.random.default_rng(source * target)

    def logs(*shape):
        return np.log(random.dirichlet(np.ones(shape[-1]), shape[:-1])).astype(np.float32)

    cells, fertilities = random_cells(random, source, target), logs(source, FERTILITY_COUNT)
    heads, tails = logs(3, 3, DISPLACEMENTS), logs(3, DISPLACEMENTS)
    classes = [random.integers(3, size=size, dtype=np.int32) for size in (source, target)]

    def events(links):
        return model4_events(links, *classes) if model == 4 else ([], [])

    def score(links):
        distortions = [
            t[e] for t, part in zip((heads, tails), events(links), strict=True) for e in part
        ]
        return fertility_score(links, cells, fertilities, 0.1) + np.sum(distortions, dtype=float)

    grid, found = grid_of(cells), random.integers(source + 1, size=target, dtype=np.int32)
    start = tuple(found.tolist())
    climber = Climber(grid, found, fertilities, 0.1)
    if model == 4:
        climber.use_model4(heads, tails, *classes)
    (likelihood,), counts = climber.posteriors(climb, least_gain)

    links = tuple(found.tolist())
    others = neighbours(links, source)
    gains = {key: score(other) - score(links) for key, other in others.items()}
    gains = {key: gain for key, gain in gains.items() if gain > least_gain}
    changes, found_gains = climber.last_neighbours()
    assert dict(zip(map(tuple, changes.tolist()), found_gains, strict=True)) == pytest.approx(
        gains, abs=1e-3
    )
    assert max(gains.values(), default=0) < 1e-3 if climb else links == start

    counted = [links, *(others[key] for key in gains)]
    total = logsumexp(list(map(score, counted)))
    assert likelihood == pytest.approx(total, abs=1e-3)
    posteriors, expected = np.zeros(cells.shape), [np.zeros(part.shape) for part in counts]
    for alignment in counted:
        share = np.exp(score(alignment) - total)
        posteriors[range(target), alignment] += share
        expected[0][range(source), [min(9, alignment.count(i + 1)) for i in range(source)]] += share
        expected[1] += share * np.array([alignment.count(0), target - 2 * alignment.count(0)])
        for table, part in zip(expected[2:], events(alignment), strict=True):
            for event in part:
                table[event] += share
    np.testing.assert_allclose(grid.matrix(0), posteriors, atol=1e-4)
    for part, table in zip(counts, expected, strict=True):
        np.testing.assert_allclose(part, table.clip(0), atol=1e-3)
