import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma, gammaln

from unsupnlp._ext.shared.dirichlet import Block


@pytest.mark.parametrize("count", [0.001, 1, 2, 17.5, 1e3, 1e6])
def test_evidence_is_a_ratio_of_gamma_functions(count):
    priors = np.logspace(-15, 6, 16)
    block = Block(np.full((1, 16), count, np.float32), np.ones((1, 16), np.float32), priors)
    expected = gammaln(priors + count) - gammaln(priors)
    np.testing.assert_allclose(block.evidence(priors[None])[0], expected, rtol=2e-6, atol=1e-5)


def test_expected_logs_are_digammas():
    counts = np.float32([[0, 0.3, 1, 2.5, 40, 1e4, 0, 0]])
    out = np.empty_like(counts)
    Block(counts, np.ones_like(counts), np.full(6, 0.2)).expect_logs(out)
    logs = digamma(counts[0, :6] + 0.2)
    np.testing.assert_allclose(out[0], [*np.exp(logs - logs.max()), 0, 0], rtol=1e-4)


def test_draws_are_gamma_distributed():
    shapes = np.array([0.3, 1.0, 7.5])
    out = np.empty((20_000, 8), np.float32)
    block = Block(np.zeros(out.shape, np.int32), np.ones_like(out), shapes)
    block.draw(out, np.random.default_rng(0))
    for column, shape in enumerate(shapes):
        assert stats.kstest(out[:, column], stats.gamma(shape).cdf).pvalue > 0.001
    assert not out[:, 3:].any()
