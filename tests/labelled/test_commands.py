import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import json_lines, run, write
from toy_treebank import projected, treebank

import unsupnlp
from unsupnlp import DependencyParser, Tagger
from unsupnlp.dependency.labelled.trees import mend
from unsupnlp.tagging.labelled.learning import Ascent

QUICK = {
    "tag": ["--schedule", "classes:1,lexicon:2,tags:3"],
    "depparse": ["--schedule", "classes:1,lexicon:2,tags:3,heads:3,relations:3"],
}
CLASSES = {"tag": Tagger, "depparse": DependencyParser}
TEXT = "".join(" ".join(sentence.words) + "\n" for sentence in treebank(40, 1))


def rows(*words):
    """CoNLL-U of a sentence, from each word's FORM, UPOS, HEAD, DEPREL and any MISC."""
    lines = []
    for number, word in enumerate(words, 1):
        form, upos, head, relation, misc = [*word.split(), "_"][:5]
        lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{relation}\t_\t{misc}\n")
    return "".join(lines) + "\n"


def labels(text):
    sentences = unsupnlp.read(text.splitlines())
    return [[each.columns[name] for name in ("UPOS", "HEAD", "DEPREL")] for each in sentences]


CROSSING = rows("a X 3 obj", "b SYM 4 flat:name", "c INTJ 0 root", "d X 3 conj")


@pytest.fixture
def files(tmp_path):
    unsupnlp.write(treebank(8, 2), tmp_path / "few.conllu")
    unsupnlp.write(projected(20, 3), tmp_path / "projected.conllu")
    write(tmp_path, "text.txt", TEXT)
    return tmp_path


def train(command, files, *more, **keywords):
    sources = ["--labelled", files / "few.conllu", "--labelled", files / "projected.conllu"]
    return run(command, *sources, *QUICK[command], *more, **keywords)


@pytest.mark.parametrize("command", CLASSES)
def test_python_threads_and_load_give_the_same_bytes(command, files):
    text, model = files / "text.txt", files / "m"
    written = train(command, files, text, "--threads", 1, "--save", model, "--confidence").stdout
    sources = [unsupnlp.read(files / "few.conllu"), files / "projected.conllu"]
    trained = CLASSES[command].train(text, labelled=sources, schedule=QUICK[command][1], threads=3)
    trained.save(files / "python")
    assert (files / "python").read_bytes() == model.read_bytes()
    assert run(command, text, "--load", model, "--confidence").stdout == written
    assert run(command, "--load", model, input="").stdout == ""
    for loaded in unsupnlp.load(model), CLASSES[command].load(model):
        assert isinstance(loaded, CLASSES[command])
        assert repr(loaded).startswith(f"<{CLASSES[command].__name__}: ")
        assert sum(row["share"] for row in loaded.summary()) == pytest.approx(1)


def test_an_interrupted_run_goes_on_to_the_same_result(files, monkeypatch):
    arguments = "depparse", files, files / "text.txt", "--confidence"
    expected, iterate = train(*arguments).stdout, Ascent.iterate

    def interrupted(stage, state, step):
        if (stage.name, step.iteration) == ("heads", 2):
            raise KeyboardInterrupt
        return iterate(stage, state, step)

    with monkeypatch.context() as patch:
        patch.setattr(Ascent, "iterate", interrupted)
        train(*arguments, "--checkpoint", files / "c", status=(1, 130))
    resumed = train(*arguments, "--checkpoint", files / "c")
    assert "going on after heads iteration 1" in resumed.stderr
    assert resumed.stdout == expected
    unsupnlp.write(treebank(8, 9), files / "few.conllu")
    assert "labelled" in train(*arguments, "--checkpoint", files / "c", status=1).stderr


def test_trees_are_valid_and_a_person_s_labels_come_back(files):
    ranged = rows("de ADP 2 case", "o NOUN 0 root").replace(
        "1\t", "1-2\tdo" + "\t_" * 8 + "\n1\t", 1
    )
    ranged = ranged.rstrip() + "\n2.1\tx\t_\tX\t_\t_\t_\t_\t2:dep\t_\n\n"
    partial = rows("e _ _ nsubj", "f VERB 1 _", "g _ _ _")
    own = write(files, "own.conllu", CROSSING + ranged + partial + rows("h X 0 root Projected=1"))
    text = f"a b c d\nde o\ne f g\nh\n\n{' '.join(TEXT.split()[:50])}\n{TEXT}"
    train("depparse", files, "--labelled", own, "--max-length", 14, "-o", files / "o", input=text)
    found = labels((files / "o").read_text())
    assert found[:2] == labels(CROSSING + ranged)
    assert (found[2][0][1], found[2][1], found[2][2][0]) == ("VERB", ["3", "1", "0"], "nsubj")
    validator = Path(sys.executable).with_name("udvalidate")
    subprocess.run([validator, "--lang", "ud", "--level", "2", files / "o"], check=True)


def test_labels_in_input_are_kept_unless_none_is_missing(files):
    partly = train("depparse", files, input=CROSSING + rows("e _ _ _"))
    assert labels(partly.stdout)[0] == labels(CROSSING)[0]
    assert "keep their own labels: 1" in partly.stderr
    whole = train("depparse", files, input=CROSSING)
    assert (
        whole.stdout == train("depparse", files, input=rows(*(f"{w} _ _ _" for w in "abcd"))).stdout
    )
    assert "written anew" in whole.stderr


def test_the_same_words_with_two_trees_come_back_with_each(files):
    text = rows("a X 0 root", "b X 1 obj") + rows("a SYM 2 obj", "b X 0 root")
    twins = write(files, "twins.conllu", text)
    assert train("depparse", files, twins, "--labelled", twins).stdout == text


@pytest.mark.parametrize("seed", range(30))
def test_any_guesses_are_mended_to_a_tree_with_the_known_heads(seed):
    random = np.random.default_rng(seed)
    order, tree = random.permutation(7), [0] * 7
    for place in range(1, 7):
        tree[order[place]] = int(order[random.integers(place)]) + 1
    known = [head if random.random() < 0.5 else -1 for head in tree]
    heads = mend(random.integers(8, size=7).tolist(), known, random.random(7))
    assert all(head == own for head, own in zip(heads, known, strict=True) if own >= 0)
    above = np.array([0, *heads])
    assert heads.count(0) == 1
    assert not above[above][above[above]][above[above][above[above]]].any()


@pytest.mark.parametrize("command", CLASSES)
def test_suggestions_are_new_distinct_and_unmarked(command, files):
    text = (files / "projected.conllu").read_text() * 2 + (files / "few.conllu").read_text()
    train(command, files, "--suggest", 99, files / "s.conllu", input=text)
    suggested = unsupnlp.read(files / "s.conllu")
    assert sorted(each.words for each in suggested) == sorted(x.words for x in projected(20, 3))
    assert all("_" not in each.columns["UPOS"] for each in suggested)
    marks = {misc.split("=")[0] for each in suggested for misc in each.columns["MISC"]}
    assert marks - {"_"} == ({"ProjectedHead"} if command == "tag" else set())


def test_the_first_suggestion_has_the_most_that_is_unknown(files):
    text = (files / "few.conllu").read_text()
    known = [" ".join(each.words[1:]) for each in unsupnlp.read(text.splitlines())]
    Tagger.train(
        [*known, *["Q 12 ZZ"] * 3], labelled=files / "few.conllu", suggest=(1, files / "s")
    )
    assert [each.words for each in unsupnlp.read(files / "s")] == [["Q", "12", "ZZ"]]


def test_another_column_is_learned_and_written(files):
    own = write(files, "own.conllu", rows("a X _ _ B-PER", "b X _ _ O", "c X _ _ _") * 3)
    run("tag", "--labelled", own, "--column", "MISC", "--save", files / "m")
    row = run("tag", "--load", files / "m", input="a b").stdout.splitlines()[2].split("\t")
    assert (row[3], row[9]) == ("_", "B-PER")
    assert (
        run("tag", "--load", files / "m", "--to", "tagged", input="a b").stdout == "a/B-PER b/O\n"
    )


def test_heads_alone_or_one_word_are_enough(files):
    bare = write(files, "a.conllu", rows("a _ 2 _", "b _ 0 _"))
    assert labels(run("depparse", "--labelled", bare, input="c d").stdout) == [
        [["X", "X"], ["2", "0"], ["dep", "root"]]
    ]
    lone = write(files, "b.conllu", rows("a NOUN 0 root"))
    assert labels(run("depparse", "--labelled", lone, input="b").stdout) == [
        [["NOUN"], ["0"], ["root"]]
    ]


def test_gold_is_scored_in_the_trace(files):
    train(
        "depparse",
        files,
        "--save",
        files / "m",
        "--gold",
        files / "few.conllu",
        "--trace",
        files / "t",
    )
    scores = {record["stage"]: record.get("score") for record in json_lines(files / "t")}
    assert min(scores[stage] for stage in ("tags", "heads", "relations")) > 70


def test_show_and_the_report_name_relations(files):
    train("depparse", files, "--save", files / "m")
    assert "DET ← NOUN" in run("show", files / "m").stdout
    page = unsupnlp.load(files / "m").report([["e", "<b>", "patax", "."]])
    assert ">root</text>" in page
    assert "<b><" not in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (rows("a X 0 root", "b X 3 obj"), ":2: HEAD is '3', which is outside the sentence"),
        (rows("a X 2 _", "b X 3 _", "c X 2 _"), ":2: HEAD is '3', which makes a cycle"),
        (rows("a X 1 _"), ":1: HEAD is '1', which makes a cycle"),
        ("# c\n" + rows("a NN 0 root"), ":2: UPOS is 'NN', which is none of ADJ"),
        (rows("a X x _"), ":1: HEAD is 'x', and must be"),
        (rows("a X 0 root", "b X 0 root"), ":2: HEAD is '0', and the sentence has a root already"),
        (rows("a X 0 obj"), ":1: DEPREL is 'obj', and must be root"),
        (rows("a X _ obj"), ":1: DEPREL is 'obj', and no word"),
        (rows("a X _ _", "b X 1 root"), ":2: HEAD is '1', and must be 0"),
        (rows("a X 0 root", "b X 1 subj"), ":2: DEPREL is 'subj', which is no relation"),
        (rows("a X 0 root Projected=2"), ":1: MISC is 'Projected=2', and Projected must be"),
        (rows("a _ _ _"), ": it has no labels"),
        ("", ": it has no labels"),
    ],
)
def test_a_bad_label_has_its_file_line_and_cause(files, content, message):
    bad = write(files, "bad.conllu", content)
    assert f"bad.conllu{message}" in train("depparse", files, "--labelled", bad, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("depparse --labelled few.conllu --use words", "--use has no meaning with --labelled"),
        ("tag --labelled few.conllu --tags 5", "--tags has no meaning with --labelled"),
        ("tag --labelled few.conllu --schedule tags:1", "--schedule needs, in this order"),
        ("depparse text.txt --suggest 3 s", "--suggest needs --labelled"),
        ("depparse text.txt --confidence", "--confidence needs --labelled"),
        ("tag text.txt --labelled few.conllu --suggest 3 few.conllu", "are the same file"),
        ("tag text.txt --labelled few.conllu --suggest 0 s", "--suggest is 0"),
        ("depparse text.txt --labelled few.conllu -o few.conllu", "are the same file"),
        ("depparse text.txt --labelled few.conllu --load m", "--labelled has no meaning"),
    ],
)
def test_options_that_do_not_fit(files, monkeypatch, arguments, message):
    monkeypatch.chdir(files)
    assert message in run(*arguments.split(), status=2).stderr
