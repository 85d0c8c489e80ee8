"""The default grammar, through its public interface."""

import pickle
from collections import Counter

import numpy as np
import pytest
from slow_grammar import trees_of
from support import SAVED, TREES, json_lines, run, write

import unsupnlp
from unsupnlp import Parser
from unsupnlp.errors import InputError, OptionError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.grammar.guided import parser as guided
from unsupnlp.grammar.guided.stage import SpanStage
from unsupnlp.grammar.options import DECODERS, Decoding
from unsupnlp.scoring.trees import BracketCounts

GOLD = list(unsupnlp.read(TREES))
SENTENCES = [tree.words for tree in GOLD]
BRIEF = {"schedule": "split:2,spans:3", "threads": 1}


@pytest.fixture(scope="module")
def parser():
    return Parser.train(TREES, threads=1)


def f1(parses, gold):
    counts = BracketCounts()
    for tree, parse in zip(gold, parses, strict=True):
        counts.add(tree, tree.parsed(parse.tags, parse.brackets))
    return counts.scores()["f1"]


@pytest.mark.parametrize("decode", DECODERS)
def test_it_fits_its_trees_and_parses_a_sentence_alike_alone(parser, decode, tmp_path):
    parser.save(tmp_path / "m")
    loaded = pickle.loads(pickle.dumps(unsupnlp.load(tmp_path / "m")))
    parses = parser.parse(SENTENCES, decode=decode)
    assert f1(parses, GOLD) > 95
    assert parses[:12] == [loaded.parse([words], decode=decode)[0] for words in SENTENCES[:12]]


def test_scores_are_the_grammars_own_over_fewer_parses(parser):
    pruned = parser.parse_words(SENTENCES[:5])
    whole = parser.parse_words(SENTENCES[:5], Decoding(prune=False))
    for some, every in zip(pruned, whole, strict=True):
        assert every.log_probability - 0.5 < some.log_probability < every.log_probability + 1e-3


def test_the_grammars_parse_alone_where_the_classifier_leaves_nothing(parser, monkeypatch):
    monkeypatch.setattr(guided, "_THRESHOLDS", (0.9, 0.8))
    odd = ["the", "of", "ran", "green", "the", "."]
    parses = parser.parse([odd, *SENTENCES, [], odd])
    assert parses[0] == parses[-1]
    assert (len(parses[0].tags), parses[-2].tags) == (6, [])
    assert f1(parses[1:-2], GOLD) > 95


def test_given_tags_shape_the_tree(parser):
    words = ["They", "blick", "."], ["The", "blick", "."]
    tags = ["PRP", "VBD", "."], ["DT", "NN", "?!"]
    verb, noun = parser.parse_words(words, None, tags)
    assert ("VP", 1, 2) in verb.brackets
    assert ("NP", 0, 2) in noun.brackets
    assert (verb.tags, noun.tags) == tags


def test_blank_sentences_alone_get_empty_trees(parser):
    assert [each.tags for each in parser.parse([[], []])] == [[], []]
    assert parser.parse_words([]) == []


def test_a_long_sentence_is_parsed_in_pieces(parser):
    (parse,) = parser.parse([SENTENCES[0] * 6], max_length=len(SENTENCES[0]))
    assert Counter(label for label, _, _ in parse.brackets)["S"] == 6


def test_the_classifier_learns_what_an_unsplit_grammar_cannot():
    def tree(noun, preposition):
        phrase = f"(NP (DT the) (NN noun{noun}))"
        objects = f"{phrase} (PP (IN {preposition}) {phrase})"
        objects = f"(NP {objects})" if preposition == "of" else objects
        return f"(S {phrase} (VP (VBD saw) {objects}))"

    trees = trees_of(*(tree(noun, each) for noun in range(50) for each in ("of", "on")))
    parser = Parser.train(trees[:80], cycles=0, grammars=1, iterations=10, threads=1)
    assert f1(parser.parse([each.words for each in trees[80:]]), trees[80:]) == 100


def test_unlabelled_text_teaches_the_tags_of_words_that_no_tree_has():
    random = np.random.default_rng(0)
    words = list(dict.fromkeys("".join(random.choice(list("abcdefgh"), 6)) for _ in range(120)))
    nouns, verbs = words[:60], words[60:]
    trees = [f"(NP (X so) (NN {each}))" for each in nouns[:40]]
    trees += [f"(VP (X so) (VB {each}))" for each in verbs[:40]]
    text = [["the", each, "is"] for each in nouns] + [["to", each, "it"] for each in verbs]

    def right(**more):
        parser = Parser.train(trees_of(*trees), cycles=0, grammars=1, threads=1, **more)
        parses = parser.parse([["so", each] for each in nouns[40:] + verbs[40:]])
        return sum((each.tags[1] == "NN") == (place < 20) for place, each in enumerate(parses))

    assert right() < 30
    assert right(unlabelled=text * 40) > 37


def test_it_goes_on_from_a_checkpoint_to_the_same_bytes(tmp_path, monkeypatch):
    Parser.train(TREES, **BRIEF, chains=2, save=tmp_path / "whole")
    iterate = SpanStage.iterate

    def interrupted(stage, state, step):
        if (step.chain, step.iteration) == (1, 2):
            raise KeyboardInterrupt
        return iterate(stage, state, step)

    files = {"checkpoint": tmp_path / "c", "save": tmp_path / "resumed"}
    monkeypatch.setattr(SpanStage, "iterate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Parser.train(TREES, **BRIEF, chains=2, **files)
    monkeypatch.undo()
    Parser.train(TREES, **BRIEF, chains=2, **files)
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "resumed").read_bytes()
    with pytest.raises(InputError, match="another run"):
        Parser.train(TREES, **BRIEF, chains=2, **files, unlabelled=["More words ."])


def test_the_trace_has_each_stage_and_its_score(tmp_path):
    Parser.train(TREES, **BRIEF, grammars=1, gold=GOLD[:5], trace=tmp_path / "t")
    records = json_lines(tmp_path / "t")
    stages = list(dict.fromkeys(record["stage"] for record in records))
    assert stages == ["classes", "lexicon", "treebank", "split", "spans"]
    assert records[-1]["log_likelihood"] > records[-3]["log_likelihood"]
    assert records[-1]["score"] > 50


@pytest.mark.parametrize("text", ["(A a)", "(S (A a))", "( (A a) (B b))"])
def test_one_tree_is_enough(text):
    (tree,) = trees_of(text)
    same, longer = Parser.train([tree], **BRIEF).parse([tree.words, ["a", "b", "c"]])
    assert (same.tags, same.brackets) == (tree.columns["XPOS"], tree.brackets)
    assert len(longer.tags) == 3


def test_with_no_pass_there_is_no_classifier():
    assert type(Parser.train(TREES, schedule="split:1,spans:0")) is Parser


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": "spans:1,split:1"}, "can only come last"),
        ({"schedule": "spans:1", "model": "split-merge"}, "no stage 'spans'"),
        ({"unlabelled": ["a"], "model": "split-merge"}, "no meaning"),
        ({"unlabelled": ["a"], "iterations": 0}, "no iteration of spans"),
        ({"unlabelled": ["a"], "schedule": "split:1,spans:0"}, "no iteration of spans"),
        ({"unlabelled": ["a"], "induce": True}, "for a treebank"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        Parser.train(TREES, **options)


@pytest.mark.parametrize(("cycles", "words"), [(0, "0 cycles,"), (1, "1 cycle,")])
def test_show_counts_the_cycles(cycles, words):
    assert words in next(Parser.train(TREES, cycles=cycles, iterations=1).describe())


def test_the_command_takes_raw_text_as_unlabelled(tmp_path):
    text = write(tmp_path, "text", "The zebra sank. A zebra ran.\n")
    run("grammar", TREES, "--schedule", "spans:2", "--unlabelled", text, "-o", tmp_path / "m")
    assert "Guided by a classifier of spans" in run("show", tmp_path / "m").stdout


@pytest.mark.parametrize("change", [lambda a: a[:-1], lambda a: a + 1, lambda a: 0 * a])
def test_a_changed_array_of_the_classifier_is_refused_or_harmless(change, tmp_path):
    file, refused = ModelFile.read(SAVED / "grammar-2.npz", "grammar", 2), 0
    for name in (name for name in file.arrays if name.startswith("classifier")):
        arrays = file.arrays | {name: change(file.arrays[name])}
        write_model_file(tmp_path / "m", "grammar", 2, file.header, arrays, compress=False)
        try:
            assert len(Parser.load(tmp_path / "m").parse([["He", "ran", "."]])[0].tags) == 3
        except InputError:
            refused += 1
    assert refused
