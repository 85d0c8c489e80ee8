"""The one interface of the seven models, beside their commands."""

import html
import inspect
import json
import re
import subprocess
import sys

import click
import numpy as np
import pytest
from support import BITEXT, SAMPLE, SAVED, TREES, conllu, run, write

import unsupnlp
from unsupnlp.api.kinds import KINDS, class_of
from unsupnlp.cli import main

PROSE = SAMPLE.with_name("prose.txt")
WORDS = [line.split() for line in SAMPLE.read_text().splitlines()]
# Each class, its command, its data, and some options that are not the defaults.
CASES = {
    "tag": ("Tagger", SAMPLE, {"tags": 6, "alpha": 1, "iterations": 3, "seed": 2}),
    "cluster": ("Clustering", SAMPLE, {"classes": np.int64(8), "method": "brown"}),
    "align": ("Aligner", BITEXT, {"model": "model4", "max_length": 12}),
    "grammar": ("Parser", TREES, {"cycles": 1, "merge": 0}),
    "parse": ("Parser", SAMPLE, {"tags": 5, "init": "branching", "cycles": 0}),
    "depparse": ("DependencyParser", SAMPLE, {"tags": 5}),
    "topics": ("TopicModel", PROSE, {"topics": 3, "model": "syntax", "iterations": 5}),
    "lm": ("LanguageModel", PROSE, {"order": 2, "iterations": 2}),
}


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def saved_bytes(model, path):
    model.save(path)
    return path.read_bytes()


@pytest.mark.parametrize("command", CASES)
@pytest.mark.parametrize("has_options", [False, True])
def test_train_saves_the_commands_model(command, has_options, tmp_path):
    name, data, options = CASES[command]
    options = options if has_options else {}
    run(command, data, *flags(options), "--save", tmp_path / "command")
    model = getattr(unsupnlp, name).train(data, **options)
    assert saved_bytes(model, tmp_path / "library") == (tmp_path / "command").read_bytes()


@pytest.mark.parametrize("command", CASES)
def test_any_kind_of_data_gives_the_same_model(command, tmp_path):
    name, data, options = CASES[command]
    lines = data.read_text().splitlines()
    with open(data, encoding="utf-8") as file:
        sources = [str(data), lines, iter(lines), file]
        if command == "align":
            pairs = [line.split(" ||| ") for line in lines]
            sources += [pairs, (tuple(map(str.split, pair)) for pair in pairs)]
        elif data != PROSE:
            sources += [unsupnlp.read(data), iter(unsupnlp.read(data))]
        if data == SAMPLE:
            sources += [WORDS, map(iter, WORDS)]
        models = [getattr(unsupnlp, name).train(source, **options) for source in sources]
    assert len({saved_bytes(model, tmp_path / "model") for model in models}) == 1


@pytest.mark.parametrize("command", [name for name in CASES if name != "grammar"])
def test_one_call_writes_what_the_command_does(command, tmp_path):
    name, data, options = CASES[command]
    expected = run(command, data, *flags(options)).stdout
    lines = iter(data.read_text().splitlines())
    model = getattr(unsupnlp, name).train(lines, output=tmp_path / "trained", **options)
    model.apply(data, tmp_path / "applied")
    assert (tmp_path / "trained").read_text() == (tmp_path / "applied").read_text() == expected


@pytest.mark.parametrize("command", CASES)
def test_each_flag_is_a_keyword(command):
    model_class = getattr(unsupnlp, CASES[command][0])
    keywords = {
        name: parameter
        for method in (model_class.apply, model_class.train)
        for name, parameter in inspect.signature(method).parameters.items()
    }
    methods = "load", "update"
    for parameter in main.commands[command].params:
        if isinstance(parameter, click.Option) and parameter.name not in (*methods, "quiet"):
            name = max(parameter.opts, key=len).removeprefix("--").replace("-", "_")
            keyword = keywords["from_" if name == "from" else name]
            assert keyword.annotation is not inspect.Parameter.empty


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.npz")), ids=lambda path: path.name)
def test_any_saved_model_opens_and_describes_itself(path):
    model = unsupnlp.load(path)
    assert isinstance(model, class_of(model.kind))
    assert re.fullmatch(rf"<{class_of(model.kind).__name__}: .{{5,90}}>", repr(model))
    rows = model.summary()
    assert len({tuple(row) for row in rows}) == 1
    assert json.loads(run("show", path, "--to", "json").stdout) == rows
    header, *lines = run("show", path, "--to", "tsv").stdout.splitlines()
    assert (header.split("\t"), len(lines)) == (list(rows[0]), len(rows))
    page = re.fullmatch('<iframe srcdoc="([^"<]*)" sandbox="" .*', model._repr_html_())[1]
    assert html.unescape(page) == model.report()


def test_every_public_name_has_a_docstring():
    assert {class_of(kind).__name__ for kind in KINDS} < set(unsupnlp.__all__) <= set(dir(unsupnlp))
    for name in unsupnlp.__all__:
        value = getattr(unsupnlp, name)
        members = vars(value) if isinstance(value, type) else {}
        methods = [getattr(value, own) for own in members if not own.startswith("_")]
        for each in [value, *filter(inspect.isroutine, methods)]:
            assert inspect.getdoc(each), each


def test_importing_the_package_imports_nothing_else():
    code = "import sys; old = set(sys.modules); import unsupnlp; print(*set(sys.modules) - old)"
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert [name for name in result.stdout.split() if "editable" not in name] == ["unsupnlp"]


@pytest.mark.parametrize(
    ("file", "method"),
    [
        ("tagger-2", "tag"),
        ("grammar-1", "parse"),
        ("dependency-parser-1", "parse"),
        ("topic-model-1", "proportions"),
        ("language-model-1", "score"),
    ],
)
def test_each_item_gets_one_result_however_it_is_given(file, method):
    call, words = getattr(unsupnlp.load(SAVED / f"{file}.npz"), method), [*WORDS[:3], [], WORDS[4]]

    def results(data, **options):
        found = call(data, **options)
        found = found[0] if method == "score" else found
        return found.tolist() if isinstance(found, np.ndarray) else found

    expected = results(words)
    assert len(expected) == len(words)
    assert results(each for each in words) == expected
    assert results([unsupnlp.Sentence({"FORM": each}) for each in words]) == expected
    assert results(map("\n".join, words), tokenize=False) == expected
    assert len(results(["She left. He stayed.", "Then what?"])) == 2
    assert results([]) == []


def test_dependencies_need_no_tags_and_upos_gets_the_universal_rules():
    from_words = unsupnlp.DependencyParser.train(SAMPLE, tags=8)
    (sentence,) = from_words.annotate(unsupnlp.tokenize("She left."))
    assert from_words.parse([["She", "left", "."]]) == [list(map(int, sentence.columns["HEAD"]))]
    assert sentence.columns["HEAD"].count("0") == 1
    text = conllu("the/DET dog/NOUN barked/VERB", "a/DET cat/NOUN slept/VERB").splitlines()
    from_tags = unsupnlp.DependencyParser.train(text)
    assert from_tags.parse(text) == [[2, 3, 0]] * 2
    with pytest.raises(unsupnlp.InputError, match="the model uses UPOS"):
        from_tags.parse([["the", "dog"]])


def test_a_dictionary_and_stop_words_may_be_in_memory():
    tagger = unsupnlp.Tagger.train(SAMPLE, dictionary={"the": "DET", "river": ["NOUN"]})
    assert tagger.annotate([["the", "river"]])[0].columns["UPOS"] == ["DET", "NOUN"]
    topics = unsupnlp.TopicModel.train(PROSE, stop_words={"The", "a"}, iterations=1)
    assert not {"the", "a"} & set(topics.words)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Tagger", {"max_length": 0}, "`max_length` is 0, and its limit is"),
        ("Tagger", {"tags": 2.5}, "`tags` is 2.5, and must be a whole number"),
        ("Tagger", {"seed": "1"}, "`seed` is '1'"),
        ("Tagger", {"from_": "xml"}, "`from_` is 'xml'"),
        ("Tagger", {"schedule": "em:1", "iterations": 1}, "leave out `iterations`"),
        ("Tagger", {"confidence": True}, "`confidence` needs `output`"),
        ("Tagger", {"encoding": "nonesuch"}, "`encoding`"),
        ("Aligner", {"symmetrize": "union"}, "`symmetrize` needs `output`"),
        ("DependencyParser", {"use": "upos"}, "`use='words'` needs none"),
        ("Parser", {"dev": TREES}, "`dev` is for a treebank"),
        ("TopicModel", {"classes": 3}, "`classes` is for `model='syntax'`"),
        ("LanguageModel", {"unit": "bytes"}, "`unit` is 'bytes'"),
    ],
)
def test_an_error_names_the_keyword(name, options, message):
    with pytest.raises((unsupnlp.OptionError, unsupnlp.InputError)) as error:
        getattr(unsupnlp, name).train(SAMPLE, **options)
    assert message in str(error.value)
    assert "--" not in str(error.value)


@pytest.mark.parametrize("keyword", ["save", "trace", "checkpoint", "output"])
def test_no_keyword_writes_over_the_data(keyword, tmp_path):
    path = write(tmp_path, "text", "a b\n")
    with open(path, encoding="utf-8") as file:
        for data in (path, file):
            with pytest.raises(unsupnlp.OptionError, match="are the same file"):
                unsupnlp.Tagger.train(data, **{keyword: path})
    assert path.read_text() == "a b\n"


def test_training_alone_says_what_it_left_out(caplog):
    unsupnlp.Tagger.train([["a", "b"], ["a", "b", "c"]], max_length=2, iterations=1)
    assert "sentences of over 2 words, left out of training: 1" in caplog.text
