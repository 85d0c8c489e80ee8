"""`--encoder` for `tag` and `depparse`, with tiny encoders of a made-up language."""

import shutil
import sys
import threading
import zlib
from collections import defaultdict

import numpy as np
import pytest
from support import SAVED, json_lines, run, write
from tiny_encoder import write_encoder
from toy_treebank import treebank

import unsupnlp
from unsupnlp import Tagger
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file


def with_names(sentence):
    """Half of the nouns are names, which the text does not show. A first one modifies the next."""
    columns = sentence.columns
    nouns = [place for place, tag in enumerate(columns["UPOS"]) if tag == "NOUN"]
    columns["XPOS"] = list(columns["UPOS"])
    for place in nouns:
        if zlib.crc32(sentence.words[place].encode()) % 2:
            columns["XPOS"][place] = "NAME"
    if len(nouns) > 1 and columns["XPOS"][nouns[0]] == "NAME":
        columns["HEAD"][nouns[0]], columns["DEPREL"][nouns[0]] = str(nouns[1] + 1), "nmod"
    return sentence


GOLD = list(map(with_names, treebank(150, 1)))
TEXT = [sentence.words for sentence in GOLD]
WORDS = defaultdict(dict)
for row in (row for sentence in GOLD for row in sentence.rows()):
    WORDS[row["XPOS"]][row["FORM"]] = None

WAYS = {
    "induced": "tag text.txt --tags 7",
    "tagger": "tag text.txt --labelled few.conllu --column XPOS",
    "parser": "depparse text.txt --labelled few.conllu",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The encoder `reader` knows each word's tag, and `stranger` only tells words apart."""
    folder = tmp_path_factory.mktemp("encoded")
    write_encoder(folder / "reader", alike=[list(own) for own in WORDS.values()])
    write_encoder(folder / "stranger", [word for own in WORDS.values() for word in own])
    write(folder, "text.txt", "".join(" ".join(words) + "\n" for words in TEXT))
    unsupnlp.write(GOLD, folder / "gold.conllu")
    unsupnlp.write(GOLD[:25], folder / "few.conllu")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, command in WAYS.items():
            run(*f"{command} --encoder reader --threads 2 --save {name}.npz -o {name}.out".split())
            run(*f"{command} -o {name}.plain".split())
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def column(sentences, name):
    return np.concatenate([sentence.columns[name] for sentence in sentences])


def applied(way, *more, **keywords):
    return run(WAYS[way].split()[0], "--load", f"{way}.npz", *more, **keywords)


def many_to_one(sentences):
    found, right = column(sentences, "XPOS"), column(GOLD, "XPOS")
    counts = (np.unique(right[found == tag], return_counts=True)[1] for tag in set(found))
    return sum(map(max, counts)) / len(found)


def test_induced_tags_gain_from_an_encoder_that_reads_the_text():
    with_it, without = (many_to_one(unsupnlp.read(f"induced.{end}")) for end in ("out", "plain"))
    assert with_it > 0.97 > without


@pytest.mark.parametrize(
    ("way", "name"), [("tagger", "XPOS"), ("parser", "HEAD"), ("parser", "DEPREL")]
)
def test_learners_gain_from_it(way, name):
    with_it, without = (
        np.mean(column(unsupnlp.read(f"{way}.{end}"), name) == column(GOLD, name))
        for end in ("out", "plain")
    )
    assert with_it > without + 0.01


@pytest.mark.parametrize("way", WAYS)
def test_an_encoder_that_cannot_read_the_text_changes_nothing(folder, tmp_path, way):
    result = run(*WAYS[way].split(), "--encoder", "stranger", "--save", tmp_path / "m")
    assert "stranger cannot read this text" in result.stderr
    assert result.stdout == (folder / f"{way}.plain").read_text()
    assert unsupnlp.load(tmp_path / "m").encoder is None


@pytest.mark.parametrize("way", WAYS)
def test_threads_do_not_change_the_model(folder, tmp_path, way):
    run(*WAYS[way].split(), "--encoder", "reader", "--threads", 1, "--save", tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == (folder / f"{way}.npz").read_bytes()


@pytest.mark.parametrize("way", WAYS)
def test_a_saved_model_repeats_training_s_labels_in_any_batch(folder, way):
    assert applied(way, "text.txt").stdout == (folder / f"{way}.out").read_text()
    model = unsupnlp.load(f"{way}.npz")
    together = model.annotate(TEXT, confidence=True, threads=2)
    for place in range(0, len(TEXT), 30):
        (alone,) = model.annotate([TEXT[place]], confidence=True, threads=1)
        assert alone.columns == together[place].columns


def test_encoding_leaves_no_thread_running():
    before = set(threading.enumerate())
    applied("induced", "text.txt")
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("way", WAYS)
def test_odd_sentences_get_labels(way):
    model = unsupnlp.load(f"{way}.npz")
    odd = [["\u200b", "[SEP]", "日本", "x" * 5000], TEXT[0] * 150, ["."]]
    found = model.annotate(odd, confidence=True)
    assert [sentence.words for sentence in found] == odd
    assert all(0 <= float(misc.split("=")[1]) <= 1 for misc in column(found, "MISC"))
    assert applied(way, input="").stdout == ""


@pytest.mark.parametrize("way", WAYS)
def test_a_model_names_its_encoder(folder, tmp_path, way):
    encoder = unsupnlp.load(f"{way}.npz").encoder
    assert (encoder.name, encoder.revision[:7]) == (str(folder / "reader"), "sha256:")
    assert run("show", f"{way}.npz").stdout.count(encoder.revision) == 1
    assert encoder.revision in unsupnlp.load(f"{way}.npz")._repr_html_()


@pytest.mark.parametrize("tags", [7, 30])
def test_a_summary_lists_only_words_that_a_tag_had(tags):
    tagger = Tagger.train(TEXT, tags=tags, encoder="reader")
    given = set(zip(np.concatenate(tagger.tag(TEXT)), np.concatenate(TEXT), strict=True))
    given = {(tag, word.lower()) for tag, word in given}
    listed = {(row["tag"], word.lower()) for row in tagger.summary() for word in row["words"]}
    assert len(listed) > 30
    assert listed - given == set()


@pytest.mark.parametrize("way", WAYS)
def test_an_encoder_may_move_but_not_change(folder, tmp_path, way):
    moved = shutil.copytree("reader", tmp_path / "moved")
    found = applied(way, "text.txt", "--encoder", moved).stdout
    assert found == (folder / f"{way}.out").read_text()
    refusal = applied(way, "text.txt", "--encoder", "stranger", "-o", tmp_path / "o", status=1)
    assert "stranger" in refusal.stderr
    assert not (tmp_path / "o").exists()


def test_project_finds_a_source_model_s_encoder_that_has_moved(tmp_path):
    pairs = [(words, words) for words in TEXT[:20]]
    expected = unsupnlp.project(pairs, source="parser.npz", encoder="reader")
    old = shutil.copytree("reader", tmp_path / "old")
    unsupnlp.load("parser.npz").with_encoder(old).save(tmp_path / "parser.npz")
    new = old.rename(tmp_path / "new")
    with pytest.raises(InputError, match=r"^\S+old: there is no such folder"):
        unsupnlp.project(pairs, source=tmp_path / "parser.npz")
    found = unsupnlp.project(pairs, source=tmp_path / "parser.npz", encoder=new)
    assert [each.columns for each in found] == [each.columns for each in expected]


@pytest.mark.parametrize("way", WAYS)
def test_a_damaged_model_is_refused(tmp_path, way):
    kind = unsupnlp.load(f"{way}.npz").kind
    file = ModelFile.read(f"{way}.npz", kind, 9)
    not_numbers = np.full_like(file.arrays["encoder axes"], 0xFFFF)
    for header, arrays in [
        (file.header | {"encoder": None}, file.arrays),
        (file.header | {"encoder": file.header["encoder"] | {"digest": 7}}, file.arrays),
        (file.header, file.arrays | {"encoder axes": not_numbers}),
        (file.header, file.arrays | {"encoder axes": file.arrays["encoder axes"][1:]}),
    ]:
        write_model_file(tmp_path / "m", kind, header["version"], header, arrays)
        with pytest.raises(InputError, match="damaged"):
            unsupnlp.load(tmp_path / "m")


def test_the_trace_scores_the_new_stages_and_a_checkpoint_has_them(folder, tmp_path):
    command = *WAYS["induced"].split(), "--encoder", "reader", "--gold", "gold.conllu"
    more = "--trace", tmp_path / "trace", "--checkpoint", tmp_path / "checkpoint"
    run(*command, *more)
    records = json_lines(tmp_path / "trace")
    assert list(dict.fromkeys(each["stage"] for each in records))[-2:] == ["states", "vectors"]
    assert records[-1]["score"] > 97
    again = run(*command, *more)
    assert "checkpoint.encoder: going on after vectors" in again.stderr
    assert again.stdout == (folder / "induced.out").read_text()
    assert len(json_lines(tmp_path / "trace")) == len(records)


@pytest.mark.parametrize(
    ("text", "more"),
    [([["a"]], {}), ([["a", "a"]] * 3, {"tags": 1}), (TEXT[:2], {"chains": 2, "unlabelled": TEXT})],
)
def test_very_short_texts(text, more):
    tagger = Tagger.train(text, encoder="reader", **more)
    assert list(map(len, tagger.tag([*text, []]))) == [*map(len, text), 0]


def test_a_dictionary_and_suggestions_go_with_an_encoder(tmp_path):
    entries = {next(iter(own)): tag for tag, own in WORDS.items()}
    tagger = Tagger.train(TEXT, dictionary=entries, encoder="reader", suggest=(3, tmp_path / "s"))
    assert np.mean(np.concatenate(tagger.tag(TEXT)) == column(GOLD, "XPOS")) > 0.9
    assert len(unsupnlp.read(tmp_path / "s")) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("depparse text.txt --encoder reader", "--encoder needs --labelled"),
        (f"tag text.txt --load {SAVED / 'tagger-3.npz'} --encoder reader", "has no encoder"),
        (
            f"depparse text.txt --load {SAVED / 'dependency-parser-1.npz'} --encoder reader",
            "has no",
        ),
    ],
)
def test_options_that_do_not_fit(arguments, message):
    assert message in run(*arguments.split(), status=2).stderr


@pytest.mark.parametrize("way", WAYS)
def test_a_missing_extra_or_folder_is_named_before_training(monkeypatch, tmp_path, way):
    command = *WAYS[way].split(), "--trace", tmp_path / "trace", "--encoder"
    assert "./nowhere" in run(*command, "./nowhere", status=1).stderr
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "unsupnlp[encoder]" in run(*command, "reader", status=2).stderr
    assert not (tmp_path / "trace").exists()
