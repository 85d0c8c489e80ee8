import itertools
import json
from math import log2

import numpy as np
import pytest
from support import conllu, run, write

from unsupnlp.scoring.tags import Confusion


def test_scores_of_a_table_worked_by_hand():
    gold, induced = 1.0, 2 - 0.75 * log2(3)  # entropies of (1/2, 1/2) and (3/4, 1/4)
    together = 1.5
    assert Confusion(np.array([[2, 0], [1, 1]])).scores() == pytest.approx(
        {
            "many_to_one": 75,
            "one_to_one": 75,
            "v_measure": 200 * (gold + induced - together) / (gold + induced),
            "vi": 2 * together - gold - induced,
        }
    )


def test_one_to_one_is_the_best_of_all_mappings():
    for counts in np.random.default_rng(0).integers(9, size=(20, 3, 4)):
        best = max(counts[range(3), pick].sum() for pick in itertools.permutations(range(4), 3))
        assert Confusion(counts).one_to_one() == pytest.approx(100 * best / counts.sum())


def test_columns_and_formats(tmp_path):
    gold = write(tmp_path, "gold.conllu", conllu("a/X/p b/X/q", "-LRB-/Y/q"))
    scores = json.loads(run("score", "tags", gold, "-", "--json", input="a/1 b/2 (/2\n").stdout)
    assert scores["many_to_one"] == pytest.approx(200 / 3)
    printed = run("score", "tags", gold, "-", "--gold-column", "xpos", input="a/1 b/2 (/2\n").stdout
    assert printed.split()[:2] == ["many_to_one", "100.00"]
    assert "gold:xpos(2)" in printed


@pytest.mark.parametrize(
    ("predicted", "column", "accuracy"),
    [
        ("a/X/p b/X/q c/Y/q d/Y/p", "UPOS", 75),
        ("a/X b/X c/Y d/Y", "UPOS", 75),
        ("a/X/1 b/X/1 c/Y/2 d/Y/2", "XPOS", None),
        ("a/X/p b/Y/q c/Y/q d/Y/p", "XPOS", None),
    ],
)
def test_the_column_that_was_predicted_is_scored(predicted, column, accuracy, tmp_path):
    gold = write(tmp_path, "gold", conllu("a/X/p b/Y/q c/Y/q d/Y/p"))
    scores = json.loads(run("score", "tags", gold, "-", "--json", input=conllu(predicted)).stdout)
    assert f"predicted:{column}" in scores["signature"]
    assert scores.get("accuracy") == accuracy


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (conllu("a/_/1 x/_/1"), "predicted:2: the word is 'x', but"),
        (conllu("a/_/1"), "gold:2: "),
        (conllu("a/_/1 b/_/1", "c/_/1"), "predicted:4: "),
        (conllu("a b"), "XPOS is empty"),
    ],
)
def test_files_that_do_not_match_get_no_score(predicted, message, tmp_path):
    files = write(tmp_path, "gold", conllu("a/X b/Y")), write(tmp_path, "predicted", predicted)
    result = run("score", "tags", *files, status=1)
    assert message in result.stderr
    assert not result.stdout
