"""Models that are no example, beside likelihood weighting. Each packs several hard cases."""

import pytest
from slow_models import worst_error

from unsupnlp import Posterior

SECOND_ORDER = r"""
p ~ Dir(alpha)
A_{i,j} ~ DirSym(0.3, 2), i \in [0,2], j \in [1,2]
r ~ Gam(2, 2)
l_{k} ~ Gam(k, r), k \in [1,2]
t_{1} ~ Mult(p)
t_{n} ~ Mult(A_{t_{n-2},t_{n-1}}), n \in [2,N]
y_{n} ~ Poi(l_{t_{n}} * e_{n}), n \in [1,N]
"""
BLOCKS = r"""
s ~ Gam(2, 2)
p_{k,l} ~ Beta(s, 0.6), k \in [0,1], l \in [0,1]
z_{i} ~ Bern(0.4), i \in [1,3]
e_{i,j} ~ Bern(p_{z_{i},z_{j}}), i \in [1,3], j \in [1,i]
o_{n} ~ Bern(p_{z_{g_{n}},z_{h_{n}}}), n \in [1,2]
"""
HIERARCHY = r"""
c_{d} ~ Gam(2, 1), d \in [1,2]
a_{v} ~ Gam(v, 2), v \in [1,3]
base ~ Dir(a)
q ~ Mult(base)
N_{d} ~ Poi(3 * base_{2}), d \in [1,2]
theta_{d} ~ Dir(c_{d} * base), d \in [1,2]
w_{d,n} ~ Mult(theta_{d}), d \in [1,2], n \in [1,N_{d}]
"""
REGRESSION = r"""
b_{p} ~ Nor(b_{p-1} / 2, 1), p \in [1,3]
tau ~ Gam(2, 1)
k ~ Poi(2)
y_{n} ~ Nor(b_{1} + b_{2} * x_{n} - b_{g_{n}} / 2 + k, 2 / tau), n \in [1,3]
"""
NAMES_OF_C = r"""
int ~ Beta(1, 2)
linux ~ Nor(int, 1)
value_{site} ~ Bern(logistic(linux)), site \in [1,2]
log_count_{m} ~ Bern(value_{m} * int + (1 - value_{m}) * 0.1), m \in [1,for]
"""
BOTH_PRIOR_AND_COUNTS = r"""
c_{d} ~ MultSym(2), d \in [1,2]
theta_{k} ~ DirSym(b_{c_{1}}, 2), k \in [1,2]
w_{d,n} ~ Mult(theta_{c_{d}}), d \in [1,2], n \in [1,2]
"""
UNDERFLOW = r"""
a ~ Gam(1, 500)
theta_{d} ~ DirSym(a, 3), d \in [1,2]
q ~ Poi(500 * a)
"""
# Each model, its data, the sampler, and the first word of each latent variable's update.
CASES = {
    "second order": (
        SECOND_ORDER,
        {"y": [0, 4, 3, 3, 0], "e": [1, 2, 1, 1, 0.5], "alpha": [1, 2], "N": 5},
        "collapsed",
        "p integrated, A integrated, r conjugate, l conjugate, t Gibbs",
    ),
    "blocks": (
        BLOCKS,
        {"e": [[1], [1, 1], [0, None, 1]], "o": [1, 0], "g": [1, 2], "h": [1, 3]},
        "collapsed",
        "s slice, p integrated, z Gibbs, e Gibbs",
    ),
    "hierarchy": (
        HIERARCHY,
        {"w": [[1, 1], [3]], "q": 2, "N": [2, 1]},
        "collapsed",
        "c slice, a slice, base slice, theta integrated",
    ),
    "regression": (
        REGRESSION,
        {"y": [1, None, 4], "x": [-1, 0.5, 2], "g": [1, 3, 2]},
        "collapsed",
        "b conjugate, tau conjugate, k slice, y conjugate",
    ),
    "names of C": (
        NAMES_OF_C,
        {"log_count": [1, 0], "for": 2},
        "collapsed",
        "int slice, linux slice, value Gibbs",
    ),
    "both prior and counts": (
        BOTH_PRIOR_AND_COUNTS,
        {"w": [[1, 1], [2, 2]], "b": [0.2, 3]},
        "collapsed",
        "c Gibbs, theta conjugate",
    ),
    "underflow": (UNDERFLOW, {"q": 1}, "uncollapsed", "a slice, theta conjugate"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_variant_has_the_right_posterior(name):
    text, given, sampler, expected = CASES[name]
    updates = dict(each.split() for each in expected.split(", "))
    options = {"keep": list(updates), "sampler": sampler, "iterations": 2000, "burn_in": 50}
    posterior = Posterior.train(text.splitlines(), set=given, **options)
    assert {name: own.split()[0] for name, own in posterior.updates.items()} == updates
    assert worst_error(text, given, posterior.draws, 30_000) < 4.5


def test_the_comparison_notices_another_prior():
    text, given, *_ = CASES["both prior and counts"]
    posterior = Posterior.train(text.splitlines(), set=given, keep="c", iterations=2000)
    assert worst_error(text, given | {"b": [3, 0.2]}, posterior.draws, 30_000) > 4.5


def test_a_tiny_concentration_is_learned_from_draws_that_underflow():
    """Its posterior is Gam(2, 1000), and most components of theta are below any double."""
    options = {"sampler": "uncollapsed", "keep": "a", "iterations": 3000}
    posterior = Posterior.train(UNDERFLOW.splitlines(), set={"q": 1}, **options)
    assert posterior.means["a"] == pytest.approx(0.002, rel=0.15)
