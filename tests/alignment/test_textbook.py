"""`--textbook` against nltk.translate."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
from nltk.translate import AlignedSent, IBMModel1, IBMModel2, IBMModel3, IBMModel4
from nltk.translate.ibm_model import AlignmentInfo
from slow_alignment import REACH, neighbours
from support import BITEXT

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment import direction, fertility
from unsupnlp.alignment.decoding import posterior_grids
from unsupnlp.alignment.ladder import train
from unsupnlp.alignment.options import Options
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.sides import Side, batch_of
from unsupnlp.alignment.starts import log_likelihood_ratios
from unsupnlp.formats.bitext import BitextReader, sides_of
from unsupnlp.training import Run

# nltk shares one count among the repeats of a word in a sentence, and the papers do not.
PAIRS = [pair for pair in BitextReader(str(BITEXT)) if len(set(pair[1])) == len(pair[1])]


def trained(schedule, run=None):
    return train(PAIRS, Options(schedule=schedule, textbook=True), run)


def translation_matrix(aligner, pair):
    """t(target word | null or source word)."""
    source, target = map(Side.of, batch_of(sides_of([pair])), aligner.vocabularies)
    forward = direction.translations(aligner.vocabularies, True)[0]
    ratios = forward.grid(aligner.directions[0].translation, source, target).matrix(0)
    return ratios * forward.target.background[0][target.numbers[target.tokens], None]


@pytest.mark.parametrize(
    ("schedule", "theirs"), [("model1:3", IBMModel1), ("model1:6,model2:3", IBMModel2)]
)
def test_models_1_and_2_learn_nltks_tables(schedule, theirs):
    table = theirs([AlignedSent(target, source) for source, target in PAIRS], 3).translation_table
    aligner = trained(schedule)
    for source, target in PAIRS:
        expected = [[table[f][e] for e in [None, *source]] for f in target]
        np.testing.assert_allclose(
            translation_matrix(aligner, (source, target)), expected, atol=1e-4
        )


class Lookup:
    """Answers nltk's table[a][b][c] with function(a, b, c)."""

    def __init__(self, function, *keys):
        self.function, self.keys = function, keys

    def __getitem__(self, key):
        keys = *self.keys, key
        complete = len(keys) == self.function.__code__.co_argcount
        return float(self.function(*keys)) if complete else Lookup(self.function, *keys)


@pytest.mark.parametrize("name", ["model3", "model4"])
def test_models_3_and_4_score_a_neighbourhood_as_nltk_does(name, monkeypatch):
    aligner = trained(f"model1:3,hmm:2,{name}:1")
    monkeypatch.setattr(fertility, "_LEAST_GAIN", -np.inf)
    state, (source_words, target_words) = aligner.directions[0], aligner.vocabularies
    relative = state.relative_distortion
    for source, target in (pair for pair in PAIRS if len(pair[1]) < 6):
        t, words = translation_matrix(aligner, (source, target)), [None, *source]
        model = object.__new__(IBMModel3 if name == "model3" else IBMModel4)
        model.p1 = state.fertility.spurious
        model.translation_table = {
            word: dict(zip(words, row.tolist(), strict=True))
            for word, row in zip(target, t, strict=True)
        }
        model.fertility_table = Lookup(
            lambda n, e: state.fertility.probabilities[source_words.number_of(e), n]
        )
        sides, (grid, _), (ratios, _) = posterior_grids(
            aligner, batch_of(sides_of([(source, target)]))
        )
        if name == "model3":
            (start,) = PositionTable(state.distortions.shapes).starts(*sides)
            model.distortion_table = Lookup(
                lambda j, i, size, _, *, at=start: state.distortions.probabilities[
                    at + (j - 1) * (size + 1) + i
                ]
            )
        else:
            model.src_classes = {
                e: relative.source_classes[source_words.number_of(e)] for e in source
            }
            model.trg_classes = {
                f: relative.target_classes[target_words.number_of(f)] for f in target
            }
            model.head_distortion_table = Lookup(
                lambda d, a, b: relative.heads[a or 0, b, d + REACH]
            )
            model.non_head_distortion_table = Lookup(lambda d, b: relative.tails[b, d + REACH])
        best, total = tuple(Grid.best_columns(grid).tolist()), 0
        for links in [best, *neighbours(best, len(source)).values()]:
            cepts = defaultdict(list)
            for place, link in enumerate(links, 1):
                cepts[link].append(place)
            info = AlignmentInfo(
                (0, *links), words, [None, *target], [cepts[i] for i in range(len(words))]
            )
            # nltk's Model 3 gives null's words a distortion too.
            nulls = [
                model.distortion_table[j][0][len(source)][0] for j in cepts[0] if name == "model3"
            ]
            probability = model.prob_t_a_given_s(info)
            total += probability / np.prod(nulls) if probability > model.MIN_PROB else 0
        alone = np.log(target_words.background[0][list(map(target_words.number_of, target))]).sum()
        assert np.exp(ratios[0] + alone) == pytest.approx(total, rel=0.02, abs=1e-11)


def test_em_never_lowers_the_likelihood(tmp_path):
    from support import json_lines

    trained("model1:6,model2:6,hmm:8", Run(trace=tmp_path / "t"))
    for old, new in itertools.pairwise(json_lines(tmp_path / "t")):
        assert new["log_likelihood"] > old["log_likelihood"] or new["stage"] != old["stage"]


def test_moores_ratio_is_half_the_g_statistic_where_words_attract():
    from scipy.stats import chi2_contingency

    g = chi2_contingency([[8, 2], [12, 78]], correction=False, lambda_="log-likelihood").statistic
    found = log_likelihood_ratios(
        np.float32([8, 1]), np.array([10.0] * 2), np.array([20.0] * 2), 100
    )
    assert found == pytest.approx([g / 2, 0])
