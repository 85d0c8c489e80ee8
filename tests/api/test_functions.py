"""`read`, `tokenize`, `write`, the scorers and the functions on links."""

import copy
import io
import json
import os
import pickle
import sys

import pytest
from support import BITEXT, SAMPLE, SAVED, TREES, conllu, run, write

import unsupnlp
from unsupnlp.formats.reader import SentenceReader

TAGGED = conllu("a/DET/D b/NOUN/N", "c/VERB/V")


def test_text_is_tokenised_annotated_and_written_by_its_extension(tmp_path):
    sentences = unsupnlp.tokenize("She left. He stayed!\n\nThen it rained.")
    assert [each.words[-2:] for each in sentences] == [
        ["left", "."],
        ["stayed", "!"],
        ["rained", "."],
    ]
    trees = unsupnlp.load(SAVED / "grammar-1.npz").annotate(sentences)
    for name, format in [("a.mrg", "penn"), ("a.conllu.gz", "conllu"), ("a.out", "penn")]:
        unsupnlp.write(trees, tmp_path / name)
        found = unsupnlp.read(tmp_path / name)
        assert [(each.format, each.words) for each in found] == [
            (format, s.words) for s in sentences
        ]
    assert [each.brackets for each in found] == [each.brackets for each in trees]


def test_sentences_are_written_as_they_have_been_changed_chosen_and_copied(tmp_path):
    sentences = unsupnlp.read(write(tmp_path, "in.conllu", TAGGED * 40))
    sentences[0].columns["UPOS"][1] = "X"
    sentences[2].columns = {**sentences[2].columns, "XPOS": ["P", "Q"]}
    chosen = [*sentences[:0:-1], sentences[0]]
    expected = ["c/VERB/V", "a/DET/D b/NOUN/N"] * 40
    expected[-3], expected[-1] = "a/DET/P b/NOUN/Q", "a/DET/D b/X/N"
    for each in (chosen, pickle.loads(pickle.dumps(chosen)), copy.deepcopy(chosen)):
        unsupnlp.write(each, tmp_path / "out.conllu")
        assert (tmp_path / "out.conllu").read_text() == conllu(*expected)


@pytest.mark.parametrize("word", ["a\tb", "a\n", ""])
@pytest.mark.parametrize("name", ["out.conllu", "out.txt", "out.mrg"])
def test_a_word_that_no_file_can_hold_is_refused(word, name, tmp_path):
    with pytest.raises(unsupnlp.InputError, match="cannot be written"):
        unsupnlp.write([["ok", word]], tmp_path / name)
    assert not os.listdir(tmp_path)


def test_a_notebooks_stdout_gets_text(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    unsupnlp.write([["é", "b"]], "-")
    assert sys.stdout.getvalue() == "é b\n"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": 1}, "is a dict"),
        (3, "is a int"),
        (["a b", float("nan")], "item 2 is nan"),
        ([["a"], "b c"], "not a string"),
        ([["a", 1]], "must be a string"),
        ([SAMPLE], "item 1"),
    ],
)
def test_data_of_another_kind_is_refused(data, message):
    with pytest.raises(TypeError, match=message):
        unsupnlp.read(data)


def test_a_string_is_a_path_and_the_error_says_so():
    with pytest.raises(unsupnlp.InputError, match="put a text in a list"):
        unsupnlp.read("She left.")


@pytest.mark.parametrize("replay", [False, True])
def test_a_pipe_or_a_generator_is_read_again_or_says_that_it_cannot_be(replay):
    source, sink = os.pipe()
    with open(sink, "w") as file:
        file.write("a b\nc\n")
    for data in (f"/dev/fd/{source}", iter(["a b", "c"]), iter([["a", "b"], ["c"]])):
        reader = SentenceReader(data, tokenize=False, replay=replay)
        assert next(iter(reader)).words == ["a", "b"]
        if replay:
            assert [[each.words for each in reader] for _ in range(3)] == [[["a", "b"], ["c"]]] * 3
        else:
            with pytest.raises(unsupnlp.InputError, match="only once"):
                list(reader)
    os.close(source)


def test_scorers_take_what_models_return_and_equal_the_command(tmp_path):
    def same(scores, *command):
        expected = json.loads(run("score", *command, "--json").stdout)
        assert {**scores, "signature": scores.signature} == expected
        assert f"{scores}\n" == run("score", *command).stdout

    gold = unsupnlp.read(TREES)
    for file, scorer, name in [("tagger-2", "tags", "a.conllu"), ("grammar-1", "trees", "a.mrg")]:
        found = unsupnlp.load(SAVED / f"{file}.npz").annotate(gold)
        unsupnlp.write(found, tmp_path / name)
        same(getattr(unsupnlp, f"score_{scorer}")(gold, found), scorer, TREES, tmp_path / name)

    heads = unsupnlp.load(SAVED / "dependency-parser-1.npz").annotate(SAMPLE)
    unsupnlp.write(heads, path := tmp_path / "heads.conllu")
    same(unsupnlp.score_heads(path, iter(heads)), "heads", path, path)

    links = unsupnlp.load(SAVED / "aligner-1.npz").align(BITEXT)
    found = write(tmp_path, "links", links.links.text())
    right = write(tmp_path, "gold", "0-0 1-2\n")
    same(unsupnlp.score_links([[(0, 0), (1, 2)]], links), "links", right, found)

    topics, labels = SAVED / "topic-model-1.npz", [n % 2 for n in range(231)]
    path = write(tmp_path, "labels", "".join(f"{label}\n" for label in labels))
    scores = unsupnlp.score_topics(unsupnlp.load(topics), SAMPLE, labels=labels)
    same(scores, "topics", topics, SAMPLE, "--labels", path)


def test_sentences_that_are_not_trees_get_no_score():
    with pytest.raises(unsupnlp.InputError, match="not trees"):
        unsupnlp.score_trees(TREES, [each.words for each in unsupnlp.read(TREES)])


def test_links_in_memory_are_joined_and_carried_to_pieces():
    joined = unsupnlp.symmetrize([[(0, 0), (1, 1)], []], ["0-0 1-0", ""], method="intersect")
    assert joined == [[(0, 0)], []]
    pieces = unsupnlp.subwords([[(0, 0)]], words=[("ab", "c")], pieces=[("a@@ b", "c")])
    assert pieces == [[(0, 0), (1, 0)]]
