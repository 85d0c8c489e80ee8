import json

import numpy as np
from slow_grammar import tree_text
from support import SAMPLE, TREES, run, write

from unsupnlp.corpus import Corpus
from unsupnlp.grammar.brackets import induced_trees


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


def brackets(sentences):
    corpus = Corpus.encode(sentences)
    classes = np.uint16([word[-1].replace(".", "5") for word in corpus.words])[corpus.tokens]
    return list(induced_trees(corpus, classes))


def test_noun_phrases_are_chunks_and_the_rest_branches():
    (tree, *_) = brackets(
        [["the0", "a1", "n2", "v3", "the0", "n2", "of4", "the0", "n2", "."], *toy_text()]
    )
    assert tree_text(tree.words, "x" * 10, tree.brackets).replace("(x ", "(") == (
        "(ROOT (P2 (N2 (the0) (a1) (n2)) (P3 (v3) "
        "(P2 (N2 (the0) (n2)) (P4 (of4) (N2 (the0) (n2)))))) (.))"
    )


def test_mirrored_text_gets_mirrored_trees():
    text = toy_text()
    for tree, mirrored in zip(
        brackets(text), brackets([words[::-1] for words in text]), strict=True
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
