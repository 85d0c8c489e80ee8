import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from slow_hmm import log_joint, sentence_posterior, sentences_of, taggings
from support import SAMPLE, json_lines, run

from unsupnlp.corpus import Corpus
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.expectation import EmStage, VariationalStage
from unsupnlp.tagging.options import Options
from unsupnlp.tagging.text import Text
from unsupnlp.training import Step, Workers

CORPUS = Corpus.encode([["a", "b", "a"], ["b", "c"], ["a"]])
STEP = Step(Workers(1), 0, 0, 1, 1)


@pytest.mark.parametrize("priors", [[], ["--alpha", 0.3, "--beta", 0.05]])
@pytest.mark.parametrize("init", ["random", "lexicon"])
@pytest.mark.parametrize("sampler", ["em", "vb"])
def test_the_objective_never_falls(sampler, init, priors, tmp_path):
    options = "--sampler", sampler, "--init", init, "--iterations", 60, "--trace", tmp_path / "t"
    run("tag", SAMPLE, *options, *priors)
    values = [record["log_likelihood"] for record in json_lines(tmp_path / "t")[-60:]]
    assert all(new > old - 1e-6 * abs(old) for old, new in itertools.pairwise(values))
    assert values[-1] > values[0] + 1


def test_cold_em_reports_the_plain_likelihood_of_a_normalised_model():
    text = Text(CORPUS, 2)
    stage = EmStage(text, Options())
    state, _ = stage.iterate(stage.start(None, STEP), STEP)
    weights, _ = Counts.from_tables(text, state.counts).smoothed(STEP)
    expected = state.counts.emissions[:, :2] / state.counts.emissions[:, :2].sum(axis=0)
    np.testing.assert_allclose((weights.emissions * weights.scale)[:, :2], expected, rtol=1e-5)
    np.testing.assert_allclose(weights.transitions[:3].sum(axis=1), 1, rtol=1e-5)
    totals = [sentence_posterior(words, weights)[0] for words in sentences_of(CORPUS)]
    reported = stage.iterate(state, STEP)[1]["log_likelihood"]
    assert reported == pytest.approx(np.log(totals).sum(), abs=1e-4)


@pytest.mark.parametrize(("tags", "least_gap", "most_gap"), [(1, -1e-4, 1e-4), (2, 0.01, 4)])
def test_the_variational_bound_is_below_the_evidence_and_tight_for_one_tag(
    tags, least_gap, most_gap
):
    text = Text(CORPUS, tags)
    stage = VariationalStage(text, Options(alpha=0.7, beta=0.4))
    state = stage.start(None, STEP)
    for _ in range(30):
        state, measures = stage.iterate(state, STEP)
    priors = tags, 0.7, [0.4] * tags, state.counts.base
    evidence = logsumexp([log_joint(CORPUS, labels, *priors) for labels in taggings(CORPUS, tags)])
    assert least_gap < evidence - measures["log_likelihood"] < most_gap
