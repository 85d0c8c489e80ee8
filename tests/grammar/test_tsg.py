"""Tree-substitution grammars: parsing beside listing every derivation, and what users see."""

import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from slow_fragments import Base, derivations, spelled
from slow_grammar import derivation, parses, trees_of
from support import SAVED, TREES, json_lines, run

import unsupnlp
from unsupnlp import InputError, OptionError, Parser
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.grammar.lexicon import subcategory_weights
from unsupnlp.grammar.options import Decoding
from unsupnlp.grammar.tsg.stage import FragmentStage

from .test_accuracy import attachment_trees
from .test_parser import AMBIGUOUS, edges_of

PHRASE = "(VP (VB {}) (NP (DT {}) (JJ {}) (NN {})))"


def train(trees, **options):
    return Parser.train(trees, model="tsg", **options)


def listed_parses(parser, words):
    """For each tree, the probability of each derivation, and of its likeliest way to be drawn."""
    (grammar,), (fragments,) = parser.grammars, parser.fragments
    layout, known = grammar.layout, parser.lexicon.words
    by_tag, rows = parser.lexicon.look_up([(word, False) for word in words])
    lexical = subcategory_weights(layout, grammar.ratios, by_tag, rows)
    base = Base(layout, grammar.weights, lambda tag, at: lexical[at, tag - 2], fragments.stops)
    weights = dict(zip(spelled(fragments.rows, layout), fragments.weights, strict=True))

    def with_words(part):
        if len(part) == 2:
            return part[0], known.index(words[part[1]]) if words[part[1]] in known else None
        return (*part[:2], *map(with_words, part[2:]))

    def ways(fragment):
        from_base = fragments.backoffs[fragment[0]] * base.probability(fragment)
        return weights.get(with_words(fragment), 0), from_base

    found = {}
    for tree in parses(parser.rules, len(words)):
        listed = [np.array(list(map(ways, each))) for each in derivations(layout, tree)]
        found[tree] = [[each.sum(1).prod() for each in listed], [e.max(1).prod() for e in listed]]
    return found


@pytest.mark.parametrize(
    ("sentence", "schedule"),
    [
        ("a", "tsg:20"),
        ("b a", "tsg:20"),
        ("a b c", "tsg:20"),
        ("b", "split:4,tsg:20"),
        ("b a", "split:4,tsg:20"),
    ],
)
def test_unpruned_it_agrees_with_listing_all_derivations(sentence, schedule):
    parser = train(list(AMBIGUOUS) * 3, schedule=schedule)
    rules, words = parser.rules, sentence.split()
    listed, posteriors = listed_parses(parser, words), Counter()
    total = sum(sum(whole) for whole, _ in listed.values())
    for tree, (whole, _) in listed.items():
        posteriors.update(dict.fromkeys(edges_of(rules, tree), sum(whole) / total))
    best = max(listed, key=lambda tree: np.prod([posteriors[e] for e in edges_of(rules, tree)]))
    (found,) = parser.parse_words([words], Decoding(prune=False))
    assert found.log_probability == pytest.approx(np.log(total), abs=1e-3)
    assert (found.tags, found.brackets) == rules.tree(derivation(rules, best))
    best = max(listed, key=lambda tree: max(listed[tree][1]))
    (found,) = parser.parse_words([words], Decoding("viterbi", prune=False))
    assert found.log_probability == pytest.approx(np.log(max(listed[best][1])), abs=1e-3)
    assert (found.tags, found.brackets) == rules.tree(derivation(rules, best))


def test_fragments_learn_where_a_preposition_attaches():
    trees, test = attachment_trees(200, 0), attachment_trees(100, 1)
    parser = train(trees, iterations=40)
    assert parser.grammars[0].layout.cycles == 0
    assert unsupnlp.score_trees(test, parser.annotate(test))["exact"] > 97


def test_an_idiom_is_listed_whole():
    trees = [PHRASE.format("kicks", "the", "old", "bucket")] * 30
    trees += [PHRASE.format(*(f"{letter}{n}" for letter in "abcd")) for n in range(100)]
    parser = train(trees_of(*trees), iterations=60)
    first = max(parser.summary(), key=lambda row: row["count"] * row["words"])
    assert PHRASE.format("kicks", "the", "old", "bucket") in first["fragment"]
    assert first["count"] == pytest.approx(30, abs=3)
    assert any(line.endswith(first["fragment"]) for line in parser.describe())
    assert first["fragment"] in parser.report(["kicks the old bucket"])


def test_fragments_are_spelled_without_binarisation():
    parser = train(trees_of("(X (A a) (B -LRB-) (Y (Z (C c))))"), iterations=0)
    rules = parser.rules
    site = {rules.name(symbol): symbol for symbol in range(len(rules.labels))}
    rule = {rules.name(parent): number for number, parent in enumerate(rules.parents)}
    first = len(rules.labels)
    rows = [
        (len(rules.parents) + 1, site["B"], 0, 0),
        (rule["@X"], site["@X"], site["A"], first),
        (rule["Y"], site["Y"], 0, site["C"]),
        (rule["X"], site["X"], site["@X"], first + 2),
        (rule["X"], site["X"], first + 1, site["Y"]),
    ]
    counts = np.array([*[0] * first, 0, 4, 3, 2, 1], float)
    fragments = replace(parser.fragments[0], rows=np.array(rows, np.int32), counts=counts)
    assert [tuple(row.values()) for row in replace(parser, fragments=[fragments]).summary()] == [
        ("X", "(X A (B -LRB-) ...)", 4, 2, 0),
        ("Y", "(Y (Z C))", 3, 2, 0),
        ("X", "(X ... (Y (Z C)))", 2, 3, 0),
        ("X", "(X A (B -LRB-) Y)", 1, 2, 0),
    ]


@pytest.mark.parametrize("options", [["--iterations", 6], ["--schedule", "split:3,split:3,tsg:4"]])
def test_the_commands_agree_with_python_at_any_threads(options, tmp_path):
    one, two, trace = tmp_path / "one", tmp_path / "two", tmp_path / "trace"
    options = ["grammar", TREES, "--model", "tsg", "--grammars", 2, *options]
    run(*options, "--save", one, "--threads", 1)
    run(*options, "--save", two, "--threads", 2, "--trace", trace)
    assert one.read_bytes() == two.read_bytes()
    assert json_lines(trace)[-1]["fragments"] > 50
    parser = unsupnlp.load(one)
    parser.save(two)
    assert one.read_bytes() == two.read_bytes()
    trees = unsupnlp.read(TREES)[:10]
    unsupnlp.write(trees, tmp_path / "trees.mrg")
    parsed = run("parse", tmp_path / "trees.mrg", "--load", one, "--gold-tags").stdout
    assert unsupnlp.score_trees(trees, parsed.splitlines())["f1"] > 90
    assert pickle.loads(pickle.dumps(parser)).parse(trees) == parser.parse(trees)


def test_an_interrupted_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    iterate = FragmentStage.iterate

    def interrupted(self, state, step):
        if step.iteration == 7:
            raise KeyboardInterrupt
        return iterate(self, state, step)

    train(TREES, iterations=8, save=tmp_path / "whole")
    monkeypatch.setattr(FragmentStage, "iterate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(TREES, iterations=8, checkpoint=tmp_path / "checkpoint")
    monkeypatch.undo()
    train(TREES, iterations=8, checkpoint=tmp_path / "checkpoint", save=tmp_path / "resumed")
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "resumed").read_bytes()


def test_held_out_and_gold_trees_are_scored_in_the_trace(tmp_path):
    trees, trace = unsupnlp.read(TREES), tmp_path / "trace"
    train(trees[5:], iterations=2, cycles=1, dev=trees[:5], gold=trees[:2], trace=trace)
    last = json_lines(trace)[-1]
    assert (last["stage"], last["iteration"]) == ("tsg", 2)
    assert last["dev_log_likelihood"] < 0 < last["score"]


def test_a_long_sentence_that_is_memorised_whole_keeps_a_finite_score():
    tree = "(S (A w0) (A w1))"
    for number in range(2, 150):
        tree = f"(S (A w{number}) {tree})"
    (gold,) = trees_of(tree)
    parser = train([gold] * 30, iterations=60)
    (parse,) = parser.parse([gold.words])
    assert parse.brackets == gold.brackets
    assert -300 < parse.log_probability < 0


@pytest.mark.parametrize("schedule", ["split:3", "tsg:2,split:3", "tsg:2,tsg:2", "merge:1,tsg:1"])
def test_a_schedule_must_end_in_its_one_rung_of_fragments(schedule):
    with pytest.raises(OptionError, match="schedule"):
        train(TREES, schedule=schedule)


def test_a_schedule_of_fragments_with_another_model_names_that_option():
    with pytest.raises(OptionError, match=r"no stage 'tsg' with .*model.*split-merge"):
        Parser.train(TREES, model="split-merge", schedule="tsg:3")


def test_a_fragment_that_does_not_fit_its_rule_is_refused(tmp_path):
    file = ModelFile.read(SAVED / "grammar-2-tsg.npz", "grammar", 2)
    rows = file.arrays["fragments 1 rows"]
    rows[rows[:, 3].argmax(), 3] = 1
    write_model_file(tmp_path / "model", "grammar", 2, file.header, file.arrays)
    with pytest.raises(InputError, match="its fragments are wrong"):
        Parser.load(tmp_path / "model")


def test_a_saved_file_of_format_2_still_parses_with_its_fragments():
    parser = unsupnlp.load(SAVED / "grammar-2-tsg.npz")
    assert max(row["depth"] for row in parser.summary()) > 1
    parsed = run("parse", "--load", SAVED / "grammar-2-tsg.npz", input="He blorked the door .\n")
    assert "(S (NP (PRP He)) (VP (VBD blorked) (NP (DT the) (NN door))) (. .))" in parsed.stdout


def test_the_counts_of_fragments_add_up_to_the_treebank():
    trees = unsupnlp.read(TREES)
    rows = train(trees, iterations=10).summary()
    words = [word for tree in trees for word in tree.words if any(map(str.isalnum, word))]
    assert sum(row["count"] * row["words"] for row in rows) == pytest.approx(len(words))
    assert sum(row["count"] for row in rows if row["category"] == "ROOT") == pytest.approx(
        len(trees)
    )
