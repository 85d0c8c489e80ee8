"""Gold and predicted files that follow other conventions, or cannot belong together."""

import random

import pytest
from support import conllu, run, write

from unsupnlp import InputError, score_links, score_trees

GOLD = ["0-0 1-2 2-1", "0-1 1-0 2-2 3-3"]
FROM_ONE = ["1-1 2-3 3-2", "1-2 2-1 3-3 4-4"]


def alignments(seed):
    draw = random.Random(seed)
    lengths = [draw.randrange(3, 30) for _ in range(60)]
    return [list(enumerate(draw.sample(range(length), length))) for length in lengths]


def test_gold_that_counts_from_one(tmp_path):
    gold = write(tmp_path, "gold", "\n".join(FROM_ONE))
    links = write(tmp_path, "links", "\n".join(GOLD))
    bitext = write(tmp_path, "bitext", "a b c ||| a b c\na b c d ||| a b c d\n")
    for options in ([], ["--bitext", bitext]):
        assert "--one-based" in run("score", "links", gold, links, *options, status=1).stderr
        assert (
            "aer        0.00" in run("score", "links", gold, links, "--one-based", *options).stdout
        )
    assert score_links(FROM_ONE, GOLD, one_based=False)["aer"] > 50
    with pytest.raises(InputError, match="<gold>:1: a link has word 0"):
        score_links(GOLD, GOLD, one_based=True)
    with pytest.raises(InputError, match="predicted links must count from 0"):
        score_links(FROM_ONE, FROM_ONE, one_based=True)
    assert score_links(["1 1 2 S"], ["0-1"], one_based=True)["aer"] == 0
    assert score_links(FROM_ONE, FROM_ONE)["aer"] == 0


@pytest.mark.parametrize("predicted", [GOLD, [*GOLD, "0-0", "1-1"]])
def test_blank_lines_after_the_gold_change_no_score(predicted):
    assert score_links([*GOLD, "", " "], predicted)["aer"] == 0


def test_a_blank_line_inside_the_gold_is_a_pair():
    assert score_links(["0-0", "", "0-0"], ["0-0"] * 3)["aer"] == pytest.approx(20)


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        ([[(j, i) for i, j in links] for links in alignments(0)], "swapped"),
        ([[(i + 1, j + 1) for i, j in links] for links in alignments(0)], "count from 0"),
        ([[(0, 0)], *alignments(0)], "not of the same pairs"),
        (alignments(1), "not of the same pairs"),
    ],
)
def test_links_that_cannot_belong_together(predicted, cause):
    with pytest.raises(InputError, match=cause):
        score_links(alignments(0), predicted)


def test_poor_links_still_get_a_score():
    diagonal = [[(i, i) for i, _ in links] for links in alignments(0)]
    assert score_links(alignments(0), diagonal)["aer"] > 80


@pytest.mark.parametrize(("wrapper", "count"), [("S1", 1), ("VROOT", 1), ("WHOLE", 10)])
def test_a_wrapper_is_no_bracket(wrapper, count):
    tree = "(S (NP (NNS Owls)) (VP (VBP hunt)))"
    bare, wrapped = [tree] * count, [f"({wrapper} {tree})"] * count
    assert score_trees(bare, wrapped)["exact"] == score_trees(wrapped, bare)["exact"] == 100


def test_trees_that_cannot_belong_together():
    gold, induced = ["(S (NP (D a) (N b)) (V c))"], ["(X3 (X1 (D a) (N b)) (V c))"]
    with pytest.raises(InputError, match=r"no label in common.*unlabelled"):
        score_trees(gold, induced)
    assert score_trees(gold, induced, unlabelled=True)["f1"] == 100
    with pytest.raises(InputError, match="no phrases"):
        score_trees(["(ROOT (D a) (N b) (V c))"], gold)


def test_each_file_has_its_own_encoding(tmp_path):
    text = conllu("año/NOUN/N")
    gold = write(tmp_path, "gold.conllu", text.encode("latin-1"))
    ours = write(tmp_path, "ours.conllu", text)
    theirs = write(tmp_path, "theirs.conllu", text.encode("latin-1"))
    command = "score", "tags", "--encoding", "latin-1", gold
    expected = run(*command, ours).stdout
    assert run(*command, gold).stdout == expected
    assert "with --predicted-encoding" in run(*command, theirs, status=1).stderr
    assert run(*command, theirs, "--predicted-encoding", "latin-1").stdout == expected
    assert "with --encoding" in run("score", "tags", gold, ours, status=1).stderr
