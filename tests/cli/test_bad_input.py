"""Whatever is read gives a result or a clear error: never a traceback, and never a crash."""

import json
import os
import resource
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BITEXT, PROGRAM, SAMPLE, SAVED, TREES, conllu, run, write

from unsupnlp.formats.model_file import ModelFile, write_model_file

EXAMPLES = settings(max_examples=int(os.environ.get("UNSUPNLP_FUZZ", 40)))
CONLLU = "# sent_id = 1\n1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n" + conllu("a/DET/D b/NOUN/N", "c/VERB/V")
PENN = (
    "( (S (NP-SBJ (-NONE- *) (DT a)) (VP (VB b) (NP (NN c)))) (ID 1))\n(S (NN d)\n(X (Y (. .))))\n"
)
NOISE = [
    *"()\t\n\r #_-.?/|019\0é\ufeff\u2028",
    "\n\n",
    " ||| ",
    "9" * 12,
    "(ROOT)",
    "-DOCSTART-",
    "²",
]
# Each text, and the commands that read it. In those, @ is the changed file and = the clean one.
READERS = {
    "x.conllu": (
        CONLLU.replace("\t_\t_\t_\t_\t_\n", "\t_\t0\troot\t_\t_\n"),
        ["convert @ --to penn", "convert @ --to conllx", "depparse @", "score heads @ @"],
    ),
    "x.conll": (
        "-DOCSTART- -X-\n\na D B\nb N I\n\nc V O\n",
        ["convert @ --to conllu", "score tags @ @", "score tags = @"],
    ),
    "x.mrg": (
        PENN,
        ["grammar @ --cycles 1 -o /dev/null", "score trees @ @ --evalb", "score trees = @"],
    ),
    "x.links": ("0-0 1?2\n\n2p1 0-1\n", ["score links @ =", "symmetrize @ ="]),
    "x.naacl": ("1 1 1 S\n1 2 3 P 0.5\n2 0 1\n", ["score links @ @"]),
    "x.bitext": ("a b ||| c\n\nd ||| e f\n", ["align @ --schedule hmm:1,model4:1"]),
}


@st.composite
def changed(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        stop = start + draw(st.integers(0, 12))
        text = (
            text[:start] + draw(st.sampled_from(["", text[start:stop] * 2, *NOISE])) + text[stop:]
        )
    return text


def survives(*arguments):
    result = run(*arguments, status=(0, 1))
    assert result.exit_code == 0 or "Error: " in result.stderr
    return result


@pytest.mark.parametrize("name", READERS)
@EXAMPLES
@given(data=st.data())
def test_a_changed_text(name, tmp_path_factory, data):
    (text, commands), folder = READERS[name], tmp_path_factory.getbasetemp()
    files = {
        "@": write(folder, name, data.draw(changed(text))),
        "=": write(folder, f"c{name}", text),
    }
    survives(*(files.get(word, word) for word in data.draw(st.sampled_from(commands)).split()))


def changed_array(draw, array):
    if draw(st.integers(0, 4)) == 0 or not array.size:
        return draw(
            st.sampled_from([array[:-1], array[None], array.astype(np.float16), array[::-1]])
        )
    array, place = array.copy(), draw(st.integers(0, array.size - 1))
    values = [0, 1, -1, 7, 2**30, array.flat[place].item() + 1, array.max().item() + 1]
    extremes = [1e-38, 1e38, np.nan] if array.dtype.kind == "f" else []
    array.flat[slice(None) if draw(st.booleans()) else place] = np.array(
        draw(st.sampled_from(values + extremes))
    ).astype(array.dtype)
    return array


def changed_value(draw, value):
    if value and isinstance(value, dict | list) and draw(st.integers(0, 3)):
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = changed_value(draw, value[key])
        if draw(st.integers(0, 5)) == 0:
            del value[key]
        return value
    return draw(st.sampled_from([None, -1, 0, 2, 10**9, 0.5, True, "", "a b", [], [[]], {}]))


APPLIERS = {"tagger": "tag", "clustering": "cluster", "aligner": "align", "grammar": "parse"}
APPLIERS |= {"dependency": "depparse", "topic": "topics", "language": "lm"}


@pytest.mark.parametrize("name", sorted(path.name for path in SAVED.glob("*.npz")))
@EXAMPLES
@given(data=st.data())
def test_a_model_that_is_well_packed_but_wrong(name, tmp_path_factory, data):
    with np.load(SAVED / name) as file:
        arrays = dict(file)
    header, folder = json.loads(arrays.pop("header").tobytes()), tmp_path_factory.getbasetemp()
    kind, version = header.pop("kind"), header.pop("version")
    if "encoder" in header:
        pytest.importorskip("onnxruntime")
    if data.draw(st.booleans()):
        key = data.draw(st.sampled_from(sorted(arrays)))
        with np.errstate(all="ignore"):
            arrays[key] = changed_array(data.draw, arrays[key])
    elif not isinstance(header := changed_value(data.draw, header), dict):
        header = {}
    write_model_file(folder / "model", kind, version, header, arrays, compress=False)
    lines = (BITEXT if kind == "aligner" else SAMPLE).read_text().splitlines(keepends=True)
    text = write(folder, "text", "".join(lines[:2]).replace("river", "unheard"))
    if kind != "posterior" and data.draw(st.booleans()):  # that one is only shown
        survives(APPLIERS[kind.split()[0]], text, "--load", folder / "model")
    else:
        survives("show", folder / "model", text, "--html", folder / "page")


def test_a_tagger_whose_sizes_would_overflow_is_refused(tmp_path):
    file = ModelFile.read(SAVED / "tagger-1.npz", "tagger", 1)
    arrays = file.arrays | {"sizes": np.full_like(file.arrays["sizes"], 1e38)}
    write_model_file(tmp_path / "model", "tagger", 1, file.header, arrays)
    assert "sizes is out of range" in run("show", tmp_path / "model", status=1).stderr


def many(template, count):
    return lambda: "".join(map(template.format, range(count)))


PAST_LIMITS = {
    "a long line": (["tag"], lambda: "word " * 20_000_000, "10,000,000 characters"),
    "a deep tree": (
        ["grammar"],
        lambda: "(A " * 100_000 + "(B b)" + ")" * 100_000,
        "10,000 levels",
    ),
    "a wide tree": (["grammar"], lambda: "(A " + "(B b) " * 1_500_000 + ")", "400,000 nodes"),
    "many symbols": (["grammar"], many("(A (T{0} a))\n", 3000), "limit of 2,000"),
    "many rows": (
        ["convert", "--from", "conll", "--to", "text"],
        many("a {0}\n", 300_000),
        "200,000 rows",
    ),
    "many tags": (["tag", "--tags", "1000000"], SAMPLE.read_text, "from 1 to 500"),
    "many cells": (["tag", "--tags", "500"], many("w{0}\n", 210_000), "limit of 100,000,000"),
    "many classes": (["cluster", "--classes", "1000000"], SAMPLE.read_text, "to 4,000"),
    "many cycles": (["grammar", "--cycles", "30"], TREES.read_text, "from 0 to 8"),
    "a far link": (["score", "links", SAMPLE], lambda: "0-99999999999\n", "up to 9,999,999"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_input_past_a_limit_is_refused_within_a_gigabyte(name, tmp_path):
    command, text, message = PAST_LIMITS[name]
    result = subprocess.run(
        [*PROGRAM, *command, write(tmp_path, "input", text()), "-o", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
        capture_output=True,
        text=True,
    )
    assert result.returncode in (1, 2)
    assert message in result.stderr
    assert os.listdir(tmp_path) == ["input"]
    (tmp_path / "input").unlink()


def test_a_seed_is_checked_even_where_a_saved_model_needs_none():
    result = run("cluster", SAMPLE, "--load", SAVED / "clustering-1.npz", "--seed=-1", status=2)
    assert "--seed is -1" in result.stderr


@pytest.mark.parametrize(
    ("command", "has_labels"), [("tag", False), ("tag", True), ("depparse", True)]
)
def test_unlabelled_text_with_no_words_is_refused(command, has_labels, tmp_path):
    gold = write(tmp_path, "gold.conllu", "1\tGo\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n")
    options = ["--unlabelled", blank := write(tmp_path, "blank.txt", "\n \n")]
    result = run(command, gold, *options, *["--labelled", gold] * has_labels, status=1)
    assert f"{blank}: it has no words" in result.stderr
