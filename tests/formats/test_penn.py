import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run, write

from unsupnlp import read
from unsupnlp.formats.nltk_trees import nltk_tree

CLEAN = "(ROOT (S (NP (NN it)) (VP (VB rains))))\n"


def converted(text, *options):
    return run("convert", "--from", "penn", "--to", "penn", *options, input=text).stdout


@pytest.mark.parametrize(
    "text",
    [
        "(S (NP (NN it)) (VP (VB rains)))",
        "((S(NP(NN it))(VP(VB rains))))",
        "(TOP\n  (S\n    (NP-SBJ-1 (NN\n it\n))\n\t(\nVP=2 (VB rains) (NP (-NONE- *T*-1)))))\n",
        f"*x* Copyright (C) someone *x*\nA header, with (brackets\n\n( {CLEAN} )",
        "( (CODE <P_1>))\n( (S (NP-SBJ *pro*) (CODE x) (NP (NN it)) (VP (VB rains))) (ID 3_a))",
    ],
)
def test_the_same_tree_however_it_is_written(text):
    assert converted(text) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + CLEAN,
        "(ROOT (NN *) (ADVP|PRT (NP (NP (NP a\xa0b)))) (ID x) (-LRB- :-RRB-))\n",
        "(ROOT (NN user) (CODE b) (ID x1))\n(ROOT (ID x1))\n",
        "(ROOT (NP (ID 7) (ID 8)))\n(ROOT)\n",
    ],
)
def test_trees_that_stay_as_they_are(text):
    assert converted(text) == converted(text.replace("\n", " ")) == text


def test_trees_are_recognised_after_a_header_or_an_empty_tree():
    assert run("convert", "--to", "penn", input="Copyright 1995\n" + CLEAN).stdout == CLEAN
    assert converted("(c) (2020) someone\n" + CLEAN) == CLEAN
    assert run("convert", "--to", "text", input="(ROOT)\n" + CLEAN).stdout == "\nit rains\n"


def test_function_tags_can_be_kept():
    assert "(NP-SBJ (NN a))" in converted("(NP-SBJ-1=2 (NN a))", "--keep-function-tags")


@given(st.lists(st.text("a()\\*-\xa0", min_size=1, max_size=4), min_size=1, max_size=4))
def test_words_read_back_here_and_in_nltk(words):
    line = " ".join(words) + "\n"
    tree = run("convert", "--from", "text", "--no-tokenize", "--to", "penn", input=line).stdout
    assert run("convert", "--from", "penn", "--to", "text", input=tree).stdout == line
    if "\xa0" not in line:
        assert len(nltk.Tree.fromstring(tree).leaves()) == len(words)


def test_a_folder_and_a_pipe(tmp_path):
    (tmp_path / "01").mkdir()
    write(tmp_path / "01", "b.mrg", "(NN second)")
    write(tmp_path, "00.mrg", "(NN first)")
    write(tmp_path, "README", "These are trees (two of them).")
    write(tmp_path, ".hidden", b"\xff")
    assert run("convert", tmp_path, "--to", "text").stdout == "first\nsecond\n"
    assert "# sent_id = 2\n" in run("convert", tmp_path, "--to", "conllu").stdout
    assert (
        "is inside INPUT"
        in run("convert", tmp_path, "--to", "text", "-o", tmp_path / "00.mrg", status=2).stderr
    )
    assert run("convert", "--to", "tagged", input="(S\n (NN it))").stdout == "it/NN\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n(S\n (NP (NN a)\n" + CLEAN, ":3: a bracket of the tree that starts here"),
        (CLEAN + "(S (NN a)))", ":2: this closes a bracket"),
        (CLEAN + "(S (NN a b))", ":2: 'b' is not a (TAG word) leaf"),
        (CLEAN + "(S a (NN b))", ":2: "),
        (CLEAN + "stray", ":2: 'stray' is outside any tree"),
        ("(S " * 100_000 + "(NN a)" + ")" * 100_000, "limit of 10,000 levels"),
        ("(S the (NN dog))\n" + CLEAN, ":1: "),
        ("1 (S (NN dog))\n" + CLEAN, ":1: '1' is outside any tree"),
        ("just text", "no Penn tree"),
    ],
    ids=lambda text: text[-20:],
)
def test_errors(text, message):
    assert message in run("convert", "--from", "penn", "--to", "text", input=text, status=1).stderr


def test_a_deep_tree_needs_no_recursion():
    deep = "(ROOT " + "(S (NN a) " * 5000 + "(NN a)" + ")" * 5001 + "\n"
    assert converted(deep) == deep


def test_nltk_trees():
    (tree,) = read([CLEAN])
    assert nltk_tree(tree) == nltk.Tree.fromstring(CLEAN)
