"""Data that a user's program has made, and no reader has seen."""

import threading

import nltk
import pytest
from support import SAMPLE, SAVED, TREES

import unsupnlp
from unsupnlp import Sentence
from unsupnlp.training import Workers

PLUS = ["# global.columns = ID FORM HEAD DEPREL NE", "1\ta\t_\t_\tO", "", "1\tb\t_\t_\tB", ""]


@pytest.fixture
def written(tmp_path):
    def text(sentences, **options):
        unsupnlp.write(sentences, tmp_path / "out", **options)
        return (tmp_path / "out").read_text()

    return text


def test_nltks_trees_are_read_as_their_file_is(written):
    lines = ["( (S (NP-SBJ (-NONE- *)) (VP (VB Go) (NP-TMP (NN today)))))"]
    lines += written(TREES).splitlines()
    trees = list(map(nltk.Tree.fromstring, lines))
    assert unsupnlp.read(iter(trees)) == unsupnlp.read(lines)
    assert unsupnlp.read(trees[0], keep_function_tags=True)[0].brackets[0] == ("NP-TMP", 1, 2)
    assert unsupnlp.score_trees(trees, lines)["f1"] == 100
    own, filed = (unsupnlp.Parser.train(data, cycles=0) for data in (trees, lines))
    assert own.summary() == filed.summary()


def test_nltks_chunks_and_lone_leaves(written):
    chunks = nltk.Tree("S", [nltk.Tree("NP", [("New York", "NNP")]), ("(", "(")])
    expected = "(ROOT (NN dog))\n(ROOT (S (NP (NNP New_York)) (-LRB- -LRB-)))\n"
    assert written([nltk.Tree("NN", ["dog"]), chunks]) == expected


def test_nltks_tagged_sentences(written):
    tagged = [[("a", "X"), ("b", "Y")], [], [("c", None)]]
    assert written(tagged) == "a/X b/Y\n\nc/_\n"
    assert unsupnlp.score_tags(tagged[:1], tagged[:1])["many_to_one"] == 100
    with pytest.raises(TypeError, match="'ab' is not a"):
        unsupnlp.read([*tagged, ["ab"]])


def test_an_iterable_that_hides_a_generator_is_all_written(tmp_path):
    lines = iter(SAMPLE.read_text().splitlines())

    class ProgressBar:
        def __iter__(self):
            yield from lines

    tagger = unsupnlp.Tagger.train(ProgressBar(), iterations=1, output=tmp_path / "out")
    assert unsupnlp.read(tmp_path / "out") == tagger.annotate(SAMPLE)


def test_brackets_may_come_in_any_order_and_must_nest(written):
    def tree(*brackets):
        return [Sentence({"FORM": "abc", "XPOS": "XYZ"}, "penn", brackets=brackets)]

    expected = "(ROOT (S (NP (X a) (Y b)) (VP (Z c))))\n"
    assert written(tree(("S", 0, 3), ("VP", 2, 3), ("NP", 0, 2))) == expected
    with pytest.raises(ValueError, match="cross"):
        written(tree(("A", 0, 2), ("B", 1, 3)))
    with pytest.raises(ValueError, match="one or more of its words"):
        unsupnlp.Parser.train(tree(("A", 0, 4)))


def test_conllu_has_its_ten_columns_whichever_a_sentence_has(written):
    sentence = Sentence({"UPOS": ["X"], "FORM": ["a"]}, "conllu")
    assert written([sentence]) == "1\ta\t_\tX\t_\t_\t_\t_\t_\t_\n\n"
    sentence.columns["NE"] = ["O"]
    with pytest.raises(unsupnlp.InputError, match="conllu has no column NE"):
        written([sentence])


def test_declared_columns_are_kept(written):
    sentences = unsupnlp.read(PLUS)
    sentences[1].columns["NE"] = ["I"]
    assert written(sentences).splitlines() == [*PLUS[:3], "1\tb\t_\t_\tI", ""]
    parser = unsupnlp.DependencyParser.train(SAMPLE, tags=3, iterations=1)
    assert written(parser.annotate(PLUS)).splitlines()[1] == "1\ta\t0\troot\tO"


def test_a_lone_batch_starts_no_thread(monkeypatch):
    monkeypatch.setattr(threading, "Thread", None)
    with Workers(4) as workers:
        assert list(workers.stream(str, [1])) == ["1"]
    assert len(unsupnlp.load(SAVED / "language-model-1.npz").score([["a"]], threads=4)[0]) == 1


HALF = "ri\ud800ver"


@pytest.mark.parametrize(
    "call",
    [
        lambda: unsupnlp.Tagger.train([["the", HALF]]),
        lambda: unsupnlp.Tagger.train([{"text": HALF}], field="text"),
        lambda: unsupnlp.Aligner.train([(HALF, "fleuve")]),
        lambda: unsupnlp.Aligner.train([("river", "fleuve")], glossary={HALF: "fleuve"}),
        lambda: unsupnlp.score_tags([[("river", HALF)]], [[("river", "N")]]),
        lambda: unsupnlp.write([unsupnlp.Sentence({"FORM": [HALF]})], "-"),
    ],
)
def test_half_of_a_surrogate_pair_is_shown_in_an_input_error(call):
    with pytest.raises(unsupnlp.InputError, match=r"ri\\ud800ver.* has half of a surrogate pair"):
        call()


def test_half_of_a_surrogate_pair_is_no_word_character():
    with pytest.raises(unsupnlp.OptionError, match="half of a surrogate pair"):
        unsupnlp.Tagger.train([["river"]], word_characters="\udce9")
