import itertools
import json

import numpy as np
import pytest
from slow_grammar import tree_text
from support import SAMPLE, TREES, run, write

from unsupnlp.corpus import Corpus
from unsupnlp.grammar.induced.trees import induced_trees
from unsupnlp.grammar.options import INDUCED_STARTS


def toy_text():
    """Subject, verb, object and a prepositional phrase, with each word's class as its digit."""
    random = np.random.default_rng(0)

    def noun_phrase():
        return [
            "the0",
            *[f"a{random.integers(300)}1"] * random.integers(2),
            f"n{random.integers(900)}2",
        ]

    return [
        [*noun_phrase(), f"v{random.integers(300)}3", *noun_phrase(), "of4", *noun_phrase(), "."]
        for _ in range(200)
    ]


def brackets(sentences, init="spans"):
    corpus = Corpus.encode(sentences)
    classes = np.uint16([word[-1] if word[-1].isdigit() else 5 for word in corpus.words])
    return list(induced_trees(corpus, classes[corpus.tokens], init))


def phrases(line):
    """The words of each phrase of a line, when it stands among the toy text."""
    (tree, *_) = brackets([line.split(), *toy_text()])
    return {" ".join(tree.words[start:end]) for _, start, end in tree.brackets}


def test_noun_phrases_are_chunks_and_the_rest_branches():
    words = ["the0", "a1", "n2", "v3", "the0", "n2", "of4", "the0", "n2", "."]
    (tree, *_) = brackets([words, *toy_text()], "chunks")
    assert tree_text(tree.words, "x" * 10, tree.brackets).replace("(x ", "(") == (
        "(ROOT (P2 (N2 (the0) (a1) (n2)) (P3 (v3) "
        "(P2 (N2 (the0) (n2)) (P4 (of4) (N2 (the0) (n2)))))) (.))"
    )


def test_brackets_and_hyphens_make_phrases():
    found = phrases("the0 a1 - a1 n2 ( the0 n2 ) v3 the0 n2 .")
    assert {"a1 - a1", "( the0 n2 )", "the0 a1 - a1 n2", "the0 a1 - a1 n2 ( the0 n2 )"} <= found


def test_a_phrase_may_pass_punctuation_only_with_spans():
    words = ["the0", "n2", "v3", "the0", "n2", ",", "the0", "a1", "n2", "."]
    for init in INDUCED_STARTS:
        (tree, *_) = brackets([words, *toy_text()], init)
        assert any(start < 5 < end for _, start, end in tree.brackets) == (init == "spans")


@pytest.mark.parametrize("init", INDUCED_STARTS)
@pytest.mark.parametrize("step", [1, -1])
def test_phrases_nest_whatever_the_punctuation(init, step):
    random = np.random.default_rng(0)
    tokens = ["the0", "a1", "n2", "v3", "of4", *"(()[]-/%'\",."]
    noise = [random.choice(tokens, random.integers(1, 14)).tolist() for _ in range(400)]
    for tree in brackets(noise + [words[::step] for words in toy_text()], init)[:400]:
        spans = [(start, end) for _, start, end in tree.brackets]
        assert all(0 <= start < end - 1 < len(tree.words) for start, end in spans)
        for (i, j), (later_i, later_j) in itertools.combinations(spans, 2):
            assert j <= later_i or later_i <= i < j <= later_j, tree.words


@pytest.mark.parametrize("init", INDUCED_STARTS)
def test_mirrored_text_gets_mirrored_trees(init):
    text = toy_text()
    for tree, mirrored in zip(
        brackets(text, init), brackets([words[::-1] for words in text], init), strict=True
    ):
        size = len(tree.words)
        assert {(label, size - j, size - i) for label, i, j in mirrored.brackets} == set(
            tree.brackets
        )


def test_an_induced_grammar_beats_branching_and_is_an_ordinary_one(tmp_path):
    words = run("convert", TREES, "--to", "text").stdout
    text = write(tmp_path, "text", words + SAMPLE.read_text())
    trees = run("parse", text, "--tags", 10, "--save", tmp_path / "g").stdout
    assert run("parse", text, "--load", tmp_path / "g").stdout == trees
    first = "".join(trees.splitlines(keepends=True)[: words.count("\n")])
    scores = json.loads(
        run("score", "trees", TREES, "-", "--unlabelled", "--json", input=first).stdout
    )
    assert scores["f1"] > scores["right_branching_f1"] + 10 > scores["left_branching_f1"] + 30


def test_the_smallest_texts():
    for text in (".\n", "a\n", "a b\n, .\n"):
        assert (
            run(
                "convert", "--to", "text", input=run("parse", "--no-tokenize", input=text).stdout
            ).stdout
            == text
        )
