import json
from collections import Counter
from itertools import pairwise

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from slow_grammar import (
    annotations,
    derivation,
    parses,
    plain,
    tensors,
    tree_text,
    trees_in,
    trees_of,
)
from support import SAVED, TREES

from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.grammar import parser as parser_module
from unsupnlp.grammar import saved
from unsupnlp.grammar.ladder import train
from unsupnlp.grammar.lexicon import subcategory_weights
from unsupnlp.grammar.options import Decoding
from unsupnlp.grammar.treebank import Treebank

AMBIGUOUS = trees_of(
    "(S (X (A a) (B b)) (B a))",
    "(S (A b) (X (A a) (A b)))",
    "(S (A a) (B b) (X (B b)))",
    "(X (X (A b)) (S (X (B a))))",
    "(A a)",
    "( (B b) (X (A a) (B a)))",
)


@pytest.fixture(scope="module")
def parser():
    return train(SentenceReader(str(TREES)), plain(cycles=2))


def text(parser, sentence, *arguments):
    (parse,) = parser.parse_words([sentence.split()], *arguments)
    return tree_text(sentence.split(), parse.tags, parse.brackets)


def listed_parses(parser, grammar, words):
    """Each tree's annotations' weights."""
    by_tag, rows = parser.lexicon.look_up([(word, False) for word in words])
    lexical, layout = (
        subcategory_weights(grammar.layout, grammar.ratios, by_tag, rows),
        grammar.layout,
    )
    weights = tensors(layout, grammar.weights)

    def leaf(tag, word):
        return lexical[word, grammar.tag_starts[tag] :][: layout.sizes[tag]]

    trees = parses(parser.rules, len(words))
    return {tree: [weight for _, weight, _ in annotations(tree, weights, leaf)] for tree in trees}


def edges_of(rules, tree):
    """Its rules with their places; and each item that no unary rule is over counts as an edge."""
    rows = derivation(rules, tree)
    edges = [
        (rule, start, below[2], end) for below, (_, rule, start, end) in pairwise(rows) if rule >= 0
    ]
    unary = {row[2:] for row in rows[:-1] if row[1] >= 0 and rules.lefts[row[1]] == 0}
    return edges + [("same", row[0], *row[2:]) for row in rows[:-1] if row[2:] not in unary]


@pytest.mark.parametrize("sentence", ["a", "b a", "a b c", "b b a"])
@pytest.mark.parametrize("grammars", [1, 2])
def test_unpruned_it_agrees_with_listing_all_parses(sentence, grammars):
    parser = train(
        AMBIGUOUS, plain(schedule="split:4,merge:1,smooth:1", merge=0.3, grammars=grammars)
    )
    rules, words, scores, totals = parser.rules, sentence.split(), Counter(), []
    for grammar in reversed(parser.grammars):
        listed, posteriors = listed_parses(parser, grammar, words), Counter()
        totals.append(sum(map(sum, listed.values())))
        for tree, weights in listed.items():
            posteriors.update(dict.fromkeys(edges_of(rules, tree), sum(weights) / totals[-1]))
        for tree in listed:
            scores[tree] += sum(np.log(posteriors[edge] + 1e-99) for edge in edges_of(rules, tree))
    (found,) = parser.parse_words([words], Decoding(prune=False))
    assert found.log_probability == pytest.approx(np.log(totals).mean(), abs=1e-3)
    assert (found.tags, found.brackets) == rules.tree(
        derivation(rules, max(scores, key=scores.get))
    )
    (found,) = parser.parse_words([words], Decoding("viterbi", prune=False))
    best = max(listed, key=lambda tree: max(listed[tree]))
    assert found.log_probability == pytest.approx(np.log(max(listed[best])), abs=1e-3)
    assert (found.tags, found.brackets) == rules.tree(derivation(rules, best))


@pytest.mark.parametrize("sentence", ["She dropped the letter in the river .", "Tom waited ."])
def test_unsplit_it_agrees_with_nltks_viterbi_parser(sentence):
    trees = [nltk.Tree.fromstring(line) for line in TREES.read_text().splitlines()]
    trees = [tree for tree in trees if "(S (VP (TO" not in tree.pformat(margin=999)]
    parser = train(trees_of(*(tree.pformat(margin=999) for tree in trees)), plain(cycles=0))
    for tree in trees:
        tree.chomsky_normal_form("left", horzMarkov=0)
        for leaf in tree.subtrees(lambda node: node.height() == 2):
            leaf[0] = leaf.label()
    grammar = nltk.induce_pcfg(
        nltk.Nonterminal("ROOT"), [p for t in trees for p in t.productions()]
    )
    words = sentence.split()
    (ours,) = parser.parse_words([words], Decoding("viterbi", prune=False))
    (theirs,) = nltk.ViterbiParser(grammar).parse(ours.tags)
    by_tag, _ = parser.lexicon.look_up([(word, word[0].isupper()) for word in words])
    lexical = sum(
        np.log(row[parser.rules.tags.index(tag)])
        for row, tag in zip(by_tag, ours.tags, strict=True)
    )
    assert ours.log_probability == pytest.approx(np.log(theirs.prob()) + lexical, abs=1e-3)
    theirs = nltk.Tree.convert(theirs)
    theirs.un_chomsky_normal_form()
    assert tree_text(ours.tags, ours.tags, ours.brackets) == theirs.pformat(margin=999)


SUBTREES = st.recursive(
    st.sampled_from(["(A a)", "(B b)"]),
    lambda inner: st.builds(
        lambda label, children: f"({label} {' '.join(children)})",
        st.sampled_from(["A", "NP", "@NP"]),
        st.lists(inner, min_size=1, max_size=4),
    ),
)


@given(st.lists(SUBTREES, min_size=1, max_size=3))
def test_binarising_is_undone_exactly(children):
    source = f"(ROOT {' '.join(children)})"
    (tree,) = trees_of(source)
    treebank, places = Treebank([tree]), iter(range(999))

    def numbered(node):
        if node is not None and len(node) == 2:
            return node[0], next(places)
        return node and (node[0], numbered(node[1]), numbered(node[2]))

    (binary,) = trees_in(treebank.shards[0])
    rows = derivation(treebank.rules, numbered(binary))
    assert tree_text(tree.words, *treebank.rules.tree(rows)) == source


def test_unseen_words_are_parsed_from_spelling_and_context(parser):
    assert text(parser, "He blorked the quibs .") == (
        "(ROOT (S (NP (PRP He)) (VP (VBD blorked) (NP (DT the) (NNS quibs))) (. .)))"
    )


def test_given_tags_are_kept_even_if_unknown(parser):
    tags = ["VB", "DT", "NN", "?"]
    tree = text(parser, "the the the the", None, [tags])
    assert "(VP (VB the) (NP (DT the) (NN the))" in tree
    assert "(? the)" in tree


def test_pruning_is_loosened_when_it_kills_a_sentence(parser, monkeypatch):
    expected = text(parser, "She opened the door .")
    monkeypatch.setattr(parser_module, "_TRIES", [(0.99999, 0.9), *parser_module._TRIES[1:]])
    assert text(parser, "She opened the door .") == expected


def test_every_sentence_is_answered(parser):
    sentence = ("the dog barked , and " * 70).split()
    whole, empty = parser.parse([sentence, []])
    assert np.isfinite(whole.log_probability)
    assert (whole.brackets[-1][1:], whole.failed) == ((0, 350), False)
    assert (empty.tags, empty.brackets) == ([], [])
    (pieces,) = parser.parse([sentence], max_length=50)
    assert len(pieces.tags) == 350
    assert max(end - start for _, start, end in pieces.brackets) == 50
    (flat,) = train(trees_of("(S (A a) (B b))")).parse([["b", "a", "b"]])
    assert (flat.tags, flat.brackets, flat.failed) == (["B", "A", "B"], [], True)


def test_a_sentence_is_parsed_alike_alone_and_after_saving(parser, tmp_path):
    saved.save(parser, tmp_path / "m")
    loaded, sentences = saved.load(tmp_path / "m"), [t.words for t in SentenceReader(str(TREES))]
    assert parser.parse(sentences) == [loaded.parse([words])[0] for words in sentences]


@pytest.mark.parametrize(
    "change", [lambda a: a[:-1], lambda a: a + 1, lambda a: a[::-1], lambda a: 0 * a]
)
def test_a_changed_array_is_refused_or_harmless(change, tmp_path):
    file, refused = ModelFile.read(SAVED / "grammar-1.npz", "grammar", 1), 0
    for name, array in file.arrays.items():
        write_model_file(
            tmp_path / "m", "grammar", 1, file.header, file.arrays | {name: change(array)}
        )
        try:
            assert len(saved.load(tmp_path / "m").parse([["He", "ran", "."]])[0].tags) == 3
        except InputError:
            refused += 1
    assert refused > 5


def test_the_summary_has_a_plain_row_for_each_subcategory(parser, tmp_path):
    parser.save(tmp_path / "m")
    rows = parser.load(tmp_path / "m").summary()
    assert json.loads(json.dumps(rows)) == parser.summary()
    assert len(rows) == sum(line.startswith("  ") for line in parser.describe())
    tokens = sum(len(tree.words) for tree in SentenceReader(str(TREES)))
    assert sum(row["count"] for row in rows if row["kind"] == "tag") == pytest.approx(tokens, 1e-4)
    assert any("the" in row["examples"] for row in rows if row["category"] == "DT")
