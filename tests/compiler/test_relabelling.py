"""Chains that number a mixture's components differently, and labels that are missing."""

import numpy as np
import pytest
from support import ROOT, write

from unsupnlp import Posterior

MODELS = ROOT / "examples" / "models"
POINTS = np.random.default_rng(0).normal([-3, 0, 3], 0.3, (6, 3)).ravel()
CHAINS = {"chains": 6, "threads": 1, "burn_in": 40, "iterations": 10}
MIXTURE = r"""
mu_{k} ~ Nor(0, 9), k \in [1,K]
z_{n} ~ MultSym(K), n \in [1,N]
x_{n} ~ Nor(mu_{z_{n}}, 0.3), n \in [1,N]
"""


def sampled(model, keep, data=None, **options):
    data = {"x": POINTS, **(data or {})}
    return Posterior.train(model.splitlines(), data, set={"K": 3}, keep=keep, **CHAINS | options)


def assert_chains_agree(posterior):
    """Each point's component has its mean, and is the same one in all chains."""
    mu, z = posterior.draws["mu"], posterior.draws["z"] - 1
    assert np.abs(np.take_along_axis(mu, z, axis=2) - POINTS).mean(axis=(1, 2)).max() < 0.5
    assert np.abs(mu.mean(axis=1) - posterior.means["mu"]).max() < 0.5


def test_draws_are_numbered_as_the_means_are():
    assert_chains_agree(sampled(MIXTURE, ["mu", "z"]))


@pytest.mark.parametrize("first_row", [0, 1])
def test_both_axes_of_a_chains_transitions_are_renumbered_and_its_start_is_not(first_row):
    model = MIXTURE.replace("MultSym(K)", "Mult(move_{z_{n-1}})")
    model += rf"move_{{k}} ~ DirSym(0.1, K), k \in [{first_row},K]"
    posterior = sampled(model, ["mu", "z", "move"], burn_in=150)
    assert_chains_agree(posterior)
    low, middle, high = posterior.means["mu"].argsort()
    following = posterior.draws["move"].mean(axis=1).argmax(axis=2)
    assert (
        following[:, np.array([low, middle, high]) + 1 - first_row] == [middle, high, low]
    ).all()
    assert first_row or (following[:, 0] == low).all()


def test_a_switch_does_not_hide_the_labels():
    model = r"""
    mu_{k} ~ Nor(0, 9), k \in [0,K]
    z_{n} ~ MultSym(K), n \in [1,N]
    s_{n} ~ Bern(0.9), n \in [1,N]
    x_{n} ~ Nor(mu_{s_{n} * z_{n}}, 0.3), n \in [1,N]
    """
    posterior = sampled(model, ["mu"], {"s": np.ones(len(POINTS))})
    assert np.sort(posterior.means["mu"][1:]) == pytest.approx([-3, 0, 3], abs=0.5)
    assert np.ptp(posterior.draws["mu"].mean(axis=1)[:, 1:], axis=0).max() < 1


@pytest.mark.parametrize(
    ("old", "new", "data"),
    [
        ("Nor(0, 9)", "Nor(k / 100, 9)", {}),
        ("Nor(0, 9)", "Nor(c_{k}, 9)", {"c": [0, 0, 0.01]}),
        ("0.3)", "0.3 + z_{n} / 100)", {}),
        ("0.3)", "0.3 + exp(mu_{1}) / 1000)", {}),
        ("", "", {"z": [1, *[None] * (len(POINTS) - 1)]}),
    ],
)
def test_components_that_the_model_tells_apart_keep_their_numbers(old, new, data):
    draws = sampled(MIXTURE.replace(old, new), ["mu"], data).draws["mu"]
    assert len({tuple(chain[-1].argsort()) for chain in draws}) > 1


@pytest.mark.parametrize(
    ("labels", "field"),
    [
        ("id,label\n1,good\n2,NA\n3,bad\n4,\n", {"z": "label"}),
        ("good\nNA\nbad\nNA\n", {}),
        (["good", float("nan"), "bad", None], {}),
    ],
)
def test_a_missing_label_is_sampled_and_is_no_class(labels, field, tmp_path):
    if isinstance(labels, str):
        labels = write(tmp_path, "labels.csv" if field else "labels.txt", labels)
    data = {"w": [["yes"] * 9, ["yes"] * 9, ["no"] * 9, ["no"] * 9], "z": labels}
    posterior = Posterior.train(MODELS / "multinomials.hier", data, field=field, iterations=20)
    assert posterior.words["K"] == ["good", "bad"]
    assert posterior.means["z"].argmax(axis=1).tolist() == [0, 0, 1, 1]
