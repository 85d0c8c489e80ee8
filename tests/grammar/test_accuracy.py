"""Floors on what grammars learn with their default options."""

import numpy as np
from slow_grammar import trees_of
from support import TREES

from unsupnlp.corpus import Corpus
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.grammar.induced.trees import induced_trees
from unsupnlp.grammar.ladder import train
from unsupnlp.grammar.options import INDUCED_CYCLES, SPLIT_MERGE, Options
from unsupnlp.scoring.trees import BracketCounts, SpanScores


def attachment_trees(count, seed):
    """Trees in which a phrase with "of" attaches to the noun, and one with "on" to the verb."""
    random = np.random.default_rng(seed)

    def noun_phrase():
        return f"(NP (DT the) (NN noun{random.integers(20)}))"

    def tree():
        preposition = random.choice(["of", "on"])
        objects = f"{noun_phrase()} (PP (IN {preposition}) {noun_phrase()})"
        if preposition == "of":
            objects = f"(NP {objects})"
        return f"(S {noun_phrase()} (VP (VBD verb{random.integers(10)}) {objects}))"

    return trees_of(*(tree() for _ in range(count)))


def scores(parser, gold, counts):
    for tree, parse in zip(gold, parser.parse([tree.words for tree in gold]), strict=True):
        counts.add(tree, tree.parsed(parse.tags, parse.brackets))
    return counts.scores()


def test_subcategories_learn_where_a_preposition_attaches():
    trees, test = attachment_trees(200, 0), attachment_trees(100, 1)
    assert (
        scores(train(trees, Options(cycles=0, model=SPLIT_MERGE)), test, BracketCounts())["exact"]
        < 60
    )
    assert scores(train(trees, Options(model=SPLIT_MERGE)), test, BracketCounts())["exact"] > 97


def test_a_grammar_induced_from_tags_finds_the_phrases():
    gold = list(SentenceReader(str(TREES)))
    corpus = Corpus.encode(tree.words for tree in gold)
    classes = Corpus.encode(tree.columns["XPOS"] for tree in gold).tokens.astype(np.uint16)
    parser = train(
        induced_trees(corpus, classes), Options(cycles=INDUCED_CYCLES, model=SPLIT_MERGE)
    )
    found = scores(parser, gold, SpanScores())
    assert found["right_branching_f1"] < 70
    assert found["f1"] > 88
