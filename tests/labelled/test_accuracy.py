"""Floors under what is learned from each source of labels."""

import numpy as np
from support import TREES
from toy_treebank import projected, treebank

from unsupnlp import DependencyParser, Tagger, read
from unsupnlp.tagging.labelled.ladder import balanced

TEST = treebank(300, 1)
TEXT = [sentence.words for sentence in TEST]


def are_right(sentences, *names):
    return np.array(
        [
            all(found[name] == right[name] for name in names)
            for pair in zip(sentences, TEST, strict=True)
            for found, right in zip(*(each.rows() for each in pair), strict=True)
        ]
    )


def share_right(labelled):
    sentences = DependencyParser.train(TEXT, labelled=labelled).annotate(TEXT)
    return are_right(sentences, "UPOS", "HEAD", "DEPREL").mean()


def test_each_source_teaches_and_both_teach_most():
    few, many = treebank(5, 2), projected(300, 3)
    alone = share_right(few), share_right(many)
    assert min(alone) > 0.88
    assert share_right([many, few]) > max(alone)


def test_a_few_corrections_change_a_projected_convention():
    parser = DependencyParser.train(TEXT, labelled=[projected(300, 3), treebank(20, 2)])
    is_object = np.concatenate([each.columns["DEPREL"] for each in TEST]) == "obj"
    assert are_right(parser.annotate(TEXT), "DEPREL")[is_object].mean() > 0.8


def test_own_tags_move_towards_a_person_s_shares():
    posteriors = np.array([[0.9, 0.1], [0.6, 0.4]], np.float32)
    assert np.allclose(balanced(posteriors, np.array([75, 25])), posteriors)
    assert np.allclose(balanced(posteriors, np.array([0, 0])), posteriors)
    assert balanced(posteriors, np.array([50, 50])).argmax(axis=1).tolist() == [0, 1]


def test_a_person_s_heads_may_be_partial():
    sentences = projected(60, 4)
    for sentence in sentences:
        sentence.columns["MISC"] = ["_"] * len(sentence.words)
    found = DependencyParser.train(TEXT, labelled=sentences).annotate(TEXT)
    assert are_right(found, "HEAD").mean() > 0.9


def test_confidence_is_lower_where_labels_are_wrong():
    found = DependencyParser.train(TEXT, labelled=treebank(3, 5)).annotate(TEXT, confidence=True)
    shares = np.array([float(misc[11:]) for each in found for misc in each.columns["MISC"]])
    is_right = are_right(found, "UPOS", "HEAD", "DEPREL")
    assert shares[is_right].mean() > shares[~is_right].mean() + 0.1


def test_tags_of_english():
    trees = read(TREES)
    tagger = Tagger.train([tree.words for tree in trees], labelled=trees[:35])
    found = np.concatenate(tagger.tag(trees[35:]))
    assert np.mean(found == np.concatenate([tree.columns["XPOS"] for tree in trees[35:]])) > 0.82
