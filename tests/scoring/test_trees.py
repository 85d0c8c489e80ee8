import json

import pytest
from support import run, write

GOLD = """( (S (NP-SBJ (D a) (N b)) (VP (V c) (PRT (R d)) (NP (-NONE- *))) (. .)) )
(TOP (S (N a) (: -) (VP (V b) (N c))))
(TOP (S (N a) (V b)))
"""
PREDICTED = """(ROOT (S (D a) (VP (N b) (N c) (ADVP (R d) (. .)))))
(ROOT (S (N a) (VP (HYPH -) (V b) (N c))))
(())
"""


def score(tmp_path, *options, predicted=PREDICTED, status=0):
    gold = write(tmp_path, "gold", GOLD)
    return run("score", "trees", gold, "-", *options, input=predicted, status=status)


def test_no_sentence_is_dropped(tmp_path):
    scores = json.loads(score(tmp_path, "--json").stdout)
    expected = {
        "precision": 80,
        "recall": 400 / 7,
        "f1": 800 / 12,
        "exact": 100 / 3,
        "tagging": 600 / 9,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_evalb_leaves_out_errors_and_skips(tmp_path):
    lines = score(tmp_path, "--evalb").stdout.splitlines()[3:15]
    values = [float(line.split("=")[1]) for line in lines]
    assert values == [3, 1, 1, 1, 50, 66.67, 57.14, 0, 1, 0, 100, 75]


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (PREDICTED.replace("(V b)", "(V x)"), "<stdin>:2: the sentence has 'x' where"),
        (PREDICTED.replace(" (. .)", ""), "<stdin>:1: the sentence has no more where"),
        (PREDICTED.replace("(())", ""), "gold:3: <stdin> has ended after 2 sentences"),
    ],
)
def test_other_words_get_no_score(predicted, message, tmp_path):
    assert message in score(tmp_path, predicted=predicted, status=1).stderr


def test_unlabelled_is_the_mean_over_sentences_that_have_a_span(tmp_path):
    scores = json.loads(score(tmp_path, "--unlabelled", "--json").stdout)
    expected = {"f1": 50, "right_branching_f1": 75, "left_branching_f1": 25}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_a_failed_parse_is_never_exact(tmp_path):
    gold = write(tmp_path, "gold", "(ROOT (NN a))")
    assert json.loads(run("score", "trees", gold, "-", "--json", input="(())").stdout)["exact"] == 0
