import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SAVED, TREES, json_lines

from unsupnlp._ext.dependency.punctuation import attach_punctuation
from unsupnlp.dependency.ladder import train
from unsupnlp.dependency.options import METHODS, STARTS, Options
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.preferences import rule_preferences
from unsupnlp.dependency.rules import read_rules
from unsupnlp.dependency.traits import UnitText
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.errors import InputError
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.training import Run

UPOS = {
    "DT": "DET",
    "IN": "ADP",
    "JJ": "ADJ",
    "NN": "NOUN",
    "PR": "PRON",
    "VB": "VERB",
    "CC": "CCONJ",
}
WORDS = [tree.words for tree in SentenceReader(str(TREES))]
TAGS = [
    [UPOS.get(tag[:2], "PUNCT" if tag in ",." else "X") for tag in tree.columns["XPOS"]]
    for tree in SentenceReader(str(TREES))
]
TEXT = Tagged.of(WORDS, TAGS)
EXAMPLE = (
    ["The", "dog", "opened", "the", "door", "."],
    ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"],
)


@pytest.mark.parametrize("init", STARTS)
@pytest.mark.parametrize("sampler", METHODS)
def test_universal_rules_give_a_universal_tree(sampler, init):
    parser = train(TEXT, Options("upos", sampler, init))
    assert parser.parse([EXAMPLE[0]], [EXAMPLE[1]]) == [[2, 3, 0, 5, 3, 3]]


def test_other_rules_give_another():
    rules = read_rules(
        ["# determiners head", "", "DET NOUN 1000 right", "NOUN,ADJ * 0.001"], "rules"
    )
    assert train(TEXT, Options("upos"), rules=rules).parse([EXAMPLE[0]], [EXAMPLE[1]])[0][1] == 1


def preferences_of(lines, sentences, shares=((1, 0), (0, 1))):
    """Those of some rules, for a text whose two classes have these shares of DET and NOUN."""
    tags = [sentence.split() for sentence in sentences]
    text = Tagged.of([["," if tag == "PUNCT" else "word" for tag in own] for own in tags], tags)
    stripped = text.stripped("upos")
    none = [], np.zeros(0, np.int32)
    units = Units(["DET", "NOUN"], *none, *none)
    seen = UnitText(text.words, stripped, units, units.encode(text, stripped))
    return rule_preferences(
        read_rules(lines, "rules"), seen, units.classes, np.array(shares, float)
    )


def test_a_unit_of_several_tags_gets_the_mean_of_their_factors():
    lines = ["NOUN DET 9 left", "ROOT NOUN 16", "NOUN NOUN 5 across DET"]
    found = preferences_of(lines, ["DET NOUN"], shares=[(0.5, 0.5), (0.25, 0.75)])
    left = 1 + 8 * np.outer([0.5, 0.75], [0.5, 0.25])
    np.testing.assert_allclose(found.arcs, [left, np.ones((2, 2))])
    np.testing.assert_allclose(found.roots, [4, 8])
    assert found.barriers.bits.tolist() == [0b10, 0]
    across = 1 + 4 * np.outer([0.5, 0.75], [0.5, 0.75])
    np.testing.assert_allclose(found.barriers.factors[1], [across, across])


def test_rules_multiply():
    lines = ["DET NOUN 1000 right", "NOUN,ADJ * 0.001", "ROOT DET 2", "* DET 3 left across NOUN"]
    found = preferences_of([*lines, "NOUN NOUN 5 across punct"], ["DET NOUN"])
    np.testing.assert_allclose(found.arcs, [[[1, 1], [0.001, 0.001]], [[1, 1000], [0.001, 0.001]]])
    assert found.roots.tolist() == [2, 1]
    assert found.barriers.bits.tolist() == [0, 0b10]
    punctuation, nouns = [[[1, 1], [1, 5]]] * 2, [[[3, 1], [3, 1]], [[1, 1], [1, 1]]]
    np.testing.assert_allclose(found.barriers.factors, [punctuation, nouns])


@pytest.mark.parametrize("like", ["DET NOUN", "PUNCT DET", "NOUN PUNCT"])
def test_a_rule_follows_the_order_that_the_text_has(like):
    def weights(*sentences):
        return preferences_of([f"NOUN DET 4 like {like}"], sentences * 500).arcs[:, 1, 0]

    np.testing.assert_allclose(weights("DET NOUN PUNCT DET NOUN"), [4, 1 / 4], rtol=0.03)
    np.testing.assert_allclose(weights("NOUN DET PUNCT NOUN DET"), [1 / 4, 4], rtol=0.03)
    np.testing.assert_allclose(weights("NOUN DET", "DET NOUN"), [1, 1])


@pytest.mark.parametrize(
    "line",
    [
        *("A B", "A B nan", "A B 0", "A B 1 up", "A B 1 left more", "A B 1 across", "A B 1 like C"),
        *("A B 1 across C left", "ROOT B 1 across C", "A B 1 like PUNCT,C D"),
    ],
)
def test_a_line_that_is_no_rule_is_refused(line):
    with pytest.raises(InputError, match="rules:1: "):
        read_rules([line], "rules")


def test_too_many_barriers_are_refused():
    with pytest.raises(InputError, match="rules:31: at most 30"):
        read_rules([f"A B 2 across C{number}" for number in range(40)], "rules")


def test_with_no_rules_function_classes_are_found_and_are_leaves():
    heads = train(TEXT, Options("xpos")).parse(WORDS, TAGS)
    governors = [
        tags[head - 1] for tags, own in zip(TAGS, heads, strict=True) for head in own if head
    ]
    assert governors.count("DET") < 5 < 50 < governors.count("NOUN")


@pytest.mark.parametrize("init", STARTS)
def test_textbook_em_never_lowers_the_likelihood(init, tmp_path):
    train(TEXT, Options("upos", init=init, textbook=True), Run(trace=tmp_path / "t"))
    records = json_lines(tmp_path / "t")
    for old, new in itertools.pairwise(records):
        assert new["log_likelihood"] > old["log_likelihood"] - 1e-6 or new["stage"] != old["stage"]
    assert records[-1]["log_likelihood"] > records[0]["log_likelihood"] + 50


@pytest.fixture(scope="module")
def short_parser():
    return train(TEXT, Options("upos", max_length=5))


@given(
    st.lists(
        st.lists(st.sampled_from(["PUNCT", "NOUN", "VERB", "DET", "NEW"]), max_size=14), max_size=3
    )
)
def test_any_sentence_gets_a_projective_tree_with_one_root(short_parser, sentences):
    parses = short_parser.parse(sentences, sentences)
    assert parses == [short_parser.parse([tags], [tags])[0] for tags in sentences]
    for tags, heads in zip(sentences, parses, strict=True):
        assert (len(heads), heads.count(0)) == (len(tags), bool(tags))
        arcs = [sorted(arc) for arc in enumerate(heads, 1)]
        assert not any(a < c < b < d for (a, b), (c, d) in itertools.product(arcs, arcs))
        for word in heads:
            for _ in heads:
                word = word and heads[word - 1]
            assert word == 0


def test_a_comma_belongs_to_the_phrase_that_it_sets_off():
    # “ Yes , he came , smiling .
    heads = attach_punctuation(*map(np.array, [[0, 8], [1, 3, 4, 6], [2, 2, -1, 2]]))
    assert heads.tolist() == [5, 5, 2, 5, 0, 7, 5, 5]


def test_the_summary_has_plain_rows_of_heads_and_dependents():
    rows = train(TEXT, Options("upos")).summary()
    assert json.loads(json.dumps(rows)) == rows
    assert len({tuple(row) for row in rows}) == 1
    assert (rows[0]["head"], rows[0]["dependent"]) == ("ROOT", "VERB")
    assert ("NOUN", "left", "DET") in {(row["head"], row["side"], row["dependent"]) for row in rows}


def test_a_parser_keeps_its_tagger_through_saving(tmp_path):
    parser = DependencyParser.load(SAVED / "dependency-parser-1.npz")
    parser.save(tmp_path / "m")
    assert DependencyParser.load(tmp_path / "m").tagger.tag(WORDS) == parser.tagger.tag(WORDS)
