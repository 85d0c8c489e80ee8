from math import log

import numpy as np
import pytest
from scipy.stats import beta
from slow_hmm import distance
from slow_restaurant import all_seatings, normalized, seating_of

from unsupnlp.pitman_yor import FranchiseLayout, log_arrangements, table_counts
from unsupnlp.pitman_yor.seating import STRENGTH_RANGE
from unsupnlp.pitman_yor.slice_sampling import slice_sample

# Two outcomes at the root, and two restaurants above it that serve both.
LAYOUT = FranchiseLayout.of(
    [(np.array([0, 0]), None), (np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))]
)
ORDERS = np.array([2, 2, 2, 2, 3, 4, 4], np.int32)
SETTINGS = [np.array([[0.3, 1.5], [0.6, 0.8]]), np.array([[0, 2.0], [0, 0.7]])]


def describer(settings):
    def describe(dish):
        if dish < 2:
            return 0, *settings[0], 0.5, []
        return dish // 2, *settings[1], 1, [dish % 2]

    return describe


def filled(settings, random):
    franchise = LAYOUT.franchise(settings)
    franchise.seat(ORDERS, np.ones(len(ORDERS), np.int64), np.full(len(ORDERS), 0.5), random)
    return franchise


@pytest.mark.parametrize("settings", SETTINGS)
def test_reseating_draws_from_the_exact_posterior(settings):
    random = np.random.default_rng(0)
    franchise, samples = filled(settings, random), []
    for _ in range(40_000):
        franchise.reseat(ORDERS, 0.5, random)
        samples.append(seating_of(franchise.histogram()))
    assert distance(samples, normalized(all_seatings(ORDERS.tolist(), describer(settings)))) < 0.02


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_seating_has_its_exact_probability_and_predictions(settings):
    describe = describer(settings)
    exact = all_seatings(ORDERS.tolist(), describe)
    for seed in range(30):
        histogram = filled(settings, np.random.default_rng(seed)).histogram()
        levels = LAYOUT.statistics(histogram, 2)
        found = sum(
            level.log_probability(*row) for level, row in zip(levels, settings, strict=True)
        )
        found += log_arrangements(histogram) + LAYOUT.base_draws(histogram) * log(0.5)
        assert found == pytest.approx(log(exact[seating_of(histogram)]))
        reopened = LAYOUT.franchise(settings, histogram)
        assert (reopened.histogram() == histogram).all()
        following = [
            sum(all_seatings([d], describe, seating_of(histogram)).values()) for d in range(6)
        ]
        assert reopened.probabilities(np.arange(6, dtype=np.int32), 0.5) == pytest.approx(following)


def test_a_dish_with_no_customer_cannot_lose_one():
    with pytest.raises(ValueError, match="no customer"):
        LAYOUT.franchise(SETTINGS[0]).reseat(ORDERS, 0.5, np.random.default_rng(0))


def test_slice_sampling_follows_a_known_density():
    random, samples = np.random.default_rng(0), [0.9]
    for _ in range(5000):
        samples.append(slice_sample(lambda x: log(x) + 4 * log(1 - x), samples[-1], (0, 1), random))
    shares = [0.1, 0.5, 0.9]
    assert np.quantile(samples, shares) == pytest.approx(beta(2, 5).ppf(shares), abs=0.015)


def test_settings_are_recovered_from_a_seating_that_they_made():
    random, layout = np.random.default_rng(0), FranchiseLayout.of([(np.arange(200), None)])
    franchise = layout.franchise(np.array([[0.4, 8.0]]))
    franchise.seat(np.arange(200, dtype=np.int32), np.full(200, 300), np.ones(200), random)
    settings, histogram = np.array([[0.9, STRENGTH_RANGE[1]]]), franchise.histogram()
    for _ in range(100):
        settings, _ = layout.resampled(settings, histogram, random)
    assert settings[0] == pytest.approx([0.4, 8.0], rel=0.1)


def test_tables_of_a_dirichlet_process_have_their_expected_number():
    counts, base = np.tile([30, 0, 5], (2000, 1)), np.array([0.5, 0.3, 0.2])
    tables, _ = table_counts(
        (*counts.nonzero(), counts[counts > 0]), base, 4.0, np.random.default_rng(0)
    )
    expected = [
        sum(4 * p / (4 * p + i) for i in range(n)) for n, p in zip(counts[0], base, strict=True)
    ]
    assert tables / 2000 == pytest.approx(expected, rel=0.02)
