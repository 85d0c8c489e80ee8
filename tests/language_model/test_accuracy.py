"""A ceiling on the language model's perplexity, on the end of the bundled story."""

from support import SAMPLE

from unsupnlp.language_model.ladder import train
from unsupnlp.language_model.options import Options
from unsupnlp.training import Run

SENTENCES = list(map(str.split, SAMPLE.read_text().splitlines()))


def perplexity(options):
    model = train(SENTENCES[:200], options, Run(seed=0, threads=1))
    return model.score(SENTENCES[200:])[1].perplexity


def test_the_default_model_predicts_held_out_text():
    """Five seeds reach from 39.4 to 39.9, and Kneser-Ney alone reaches 41.9."""
    assert perplexity(Options()) < 40.8
    assert perplexity(Options(order=1)) > 120
