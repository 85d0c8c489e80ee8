"""Files that other tools write for us, and that they read from us."""

import json
import os
import re
import signal
import subprocess

import pytest
from support import BITEXT, PROGRAM, SAVED, run, spawn

import unsupnlp

ALIGNER = SAVED / "aligner-1.npz"


def test_a3_has_each_target_word_once_and_is_forward():
    command = "align", BITEXT, "--load", ALIGNER, "--to", "giza"
    text = run(*command).stdout
    assert text == run(*command, "--direction", "forward").stdout
    lines = text.splitlines()
    for target, links in zip(lines[1::3], lines[2::3], strict=True):
        places = " ".join(re.findall(r"\(\{([ 0-9]*)\}\)", links)).split()
        assert sorted(map(int, places)) == list(range(1, len(target.split()) + 1))
    for joining in (["--direction", "both"], ["--symmetrize", "union"]):
        assert "holds one direction" in run(*command, *joining, status=2).stderr


def test_a_coprocess_answers_a_bad_line_and_goes_on():
    good = b"the river\tla mer\n"
    with spawn("align", "--load", ALIGNER, "--to", "jsonl") as process:
        answers = []
        for line in (b"no pair\n", good, b"a\tb\tc\n", b"caf\xe9\tb\n", good):
            process.stdin.write(line)
            process.stdin.flush()
            answers.append(json.loads(process.stdout.readline()))
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert [answer.get("line") for answer in answers] == [1, None, 3, 4, None]
    assert "one tab" in answers[2]["error"]
    assert "utf-8" in answers[3]["error"]
    assert answers[1] == answers[4]
    assert answers[4]["source"] == ["the", "river"]


def test_cluster_writes_no_space_in_a_word(tmp_path):
    sentences = [["ice cream", "melts"], ["ice_cream", "sets"], ["ice cream", "sets"]]
    unsupnlp.Clustering.train(sentences, classes=2, output=tmp_path / "classes")
    words = [line.split()[:-1] for line in (tmp_path / "classes").read_text().splitlines()]
    assert words == [["ice_cream"], ["melts"], ["sets"]]


def test_both_spellings_of_the_unknown_word_are_one(tmp_path):
    def arpa(*spellings):
        text = [["a", spellings[0], "b"], [spellings[1], "a"]]
        unsupnlp.LanguageModel.train(text, model="kneser-ney", arpa=tmp_path / "arpa")
        return (tmp_path / "arpa").read_text()

    assert arpa("<UNK>", "<unk>") == arpa("<UNK>", "<UNK>") == arpa("<unk>", "<unk>")


@pytest.mark.parametrize(
    ("words", "pieces", "linked"),
    [
        ("R &amp; D", "▁R ▁& ▁ D", [1]),
        ("R &amp; D", "▁R ▁& amp ; ▁D", [1, 2, 3]),
        ("R & D", "R &amp; D", [1]),
        ("far @-@ off &quot;", '▁far - off "', [1]),
        ("far @-@ off &quot;", 'far @-@ off "', [1]),
        ("a \u200b b", "▁a ▁\u200b ▁b", [1]),
        ("a \u200b b", "▁a ▁ <0xE2> <0x80> <0x8B> ▁b", [1, 2, 3, 4]),
        ("a \xad", "a \xad", [1]),
        ("a \u200b b", "▁a ▁b", []),
    ],
)
def test_the_pieces_of_escaped_and_invisible_words(words, pieces, linked):
    found = unsupnlp.subwords([[(1, 0)]], words=[(words, "x")], pieces=[(pieces, "x")])
    assert found == [[(piece, 0) for piece in linked]]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
@pytest.mark.parametrize("arguments", [["--help"], ["tag", "--help"]])
def test_help_on_a_full_disk_is_one_message(arguments):
    with open("/dev/full", "w") as full:
        result = subprocess.run([*PROGRAM, *arguments], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert re.fullmatch(b"Error: .*No space left on device\n", result.stderr)


@pytest.mark.parametrize("module", ["click", "numpy"])
def test_ctrl_c_while_a_library_is_imported_is_quiet(module):
    script = f"""
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("as a compiled module may")
sys.addaudithook(interrupt)
runpy.run_module("unsupnlp", run_name="__main__")
"""
    command = [*PROGRAM[:2], "-c", script, "convert", "--to", "text"]
    result = subprocess.run(command, input=b"", capture_output=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, b"")
