"""How a command behaves as a process, and in a Makefile."""

import gzip
import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from support import BITEXT, PROGRAM, SAMPLE, SAVED, TREES, conllu, run, spawn, write

from unsupnlp.cli import main
from unsupnlp.errors import InputError
from unsupnlp.formats.output import whole_file


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)])
def test_help_imports_nothing_heavy(command):
    line = [sys.executable, "-X", "importtime", *PROGRAM[1:], *command, "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert not {"numpy", "nltk", "scipy"} & set(imports)


@pytest.mark.parametrize("command", [["depparse"], ["score", "tags", "--column", "UPOS", "a"]])
def test_tagged_text_needs_no_scipy_and_no_other_command(command, tmp_path):
    write(tmp_path, "a", conllu("Dogs/NOUN bark/VERB"))
    line = [sys.executable, "-v", *PROGRAM[1:], *command, "a"]
    result = subprocess.run(line, capture_output=True, text=True, check=True, cwd=tmp_path)
    imports = set(result.stderr.split())
    assert f"'unsupnlp.cli.{command[0]}'" in imports
    assert not {"'scipy'", "'unsupnlp.cli.align'"} & imports


def test_a_terminal_gets_the_usage_and_not_a_hang():
    leader, follower = pty.openpty()
    result = subprocess.run([*PROGRAM, "tag"], stdin=follower, capture_output=True, timeout=60)
    os.close(leader)
    os.close(follower)
    assert result.returncode == 2
    assert b"Usage" in result.stderr


def test_a_language_model_is_exported_at_a_terminal_with_no_input(tmp_path):
    leader, follower = pty.openpty()
    line = "lm", "--load", SAVED / "language-model-1.npz", "--arpa", tmp_path / "arpa"
    subprocess.run([*PROGRAM, *line], stdin=follower, check=True, timeout=60)
    os.close(leader)
    os.close(follower)
    assert (tmp_path / "arpa").read_text().endswith("\\end\\\n")


@pytest.mark.parametrize(
    ("command", "end"),
    [
        (["depparse"], "classes"),
        (["parse"], "classes"),
        (["tag", "--tags", "3,4"], "3"),
        (["tag", "--chains", 2], "consensus"),
    ],
)
def test_no_output_takes_the_place_of_a_checkpoints_other_file(command, end, tmp_path):
    files = "--checkpoint", tmp_path / "run", "--save", tmp_path / f"run.{end}"
    assert "are the same file" in run(*command, SAMPLE, *files, status=2).stderr


def test_a_checkpoint_cannot_be_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    errors = run("tag", SAMPLE, "--checkpoint", tmp_path / "pipe", status=1).stderr
    assert "must be an ordinary file" in errors


def test_a_closed_pipe_ends_quietly(tmp_path):
    text = write(tmp_path, "text", SAMPLE.read_text() * 30)
    with spawn("convert", text, "--to", "conllu", "-q") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_a_loaded_model_answers_a_pipe_line_by_line():
    options = "--load", SAVED / "tagger-1.npz", "--no-tokenize", "--to", "tagged"
    with spawn("tag", *options) as process:
        for line in (b"the dog\n", b"a b c\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline().count(b"/") == len(line.split())


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_a_checkpoint_and_no_output(stop, status, tmp_path):
    files = "-o", tmp_path / "out", "--checkpoint", tmp_path / "checkpoint"
    with spawn("tag", SAMPLE, "--iterations", 10**8, *files, "-q") as process:
        while not (tmp_path / "checkpoint").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.stderr.read() == b""
    assert process.returncode == status
    assert os.listdir(tmp_path) == ["checkpoint"]


def test_outputs_are_checked_before_training(tmp_path):
    text = write(tmp_path, "text", "a b\n")
    (tmp_path / "link").symlink_to(text)
    for options, status in [
        (["-o", text], 2),
        (["--trace", tmp_path / "link"], 2),
        (["-o", tmp_path / "x", "--save", tmp_path / "x"], 2),
        (["--save", tmp_path / "absent" / "m"], 1),
        (["-o", tmp_path], 1),
    ]:
        assert "iteration" not in run("tag", text, *options, status=status).stderr
    assert text.read_text() == "a b\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_named():
    errors = run("convert", SAMPLE, "--to", "text", "-o", "/dev/full", status=1).stderr
    assert "cannot write /dev/full: No space left" in errors
    files = "-o", "/dev/full", "--scores", os.devnull
    assert "cannot write /dev/full" in run("align", BITEXT, *files, status=1).stderr


def test_compressed_output_is_reproducible(tmp_path):
    for name in ("a.gz", "b.gz"):
        assert run("convert", SAMPLE, "--to", "text", "-q", "-o", tmp_path / name).stderr == ""
    assert (tmp_path / "a.gz").read_bytes() == (tmp_path / "b.gz").read_bytes()
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        ["tag", SAMPLE, "--iterations", 300, "--chains", 2],
        ["align", BITEXT, "--init", "model3", "--iterations", 30],
        ["grammar", TREES, "--cycles", 3, "--iterations", 3, "--threads", 1],
    ],
)
def test_a_killed_run_goes_on_to_the_same_bytes(command, tmp_path):
    run(*command, "--save", tmp_path / "whole")
    trace = write(tmp_path, "trace", "")
    files = "--save", tmp_path / "model", "--checkpoint", tmp_path / "checkpoint", "--trace", trace
    for lines in (5, 25):
        with spawn(*command, *files) as process:
            while trace.read_text().count("\n") < lines and process.poll() is None:
                time.sleep(0.001)
            process.kill()
    assert "going on after" in run(*command, *files).stderr
    assert (tmp_path / "model").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_a_kill_while_writing_loses_nothing_and_leaves_nothing_for_long(tmp_path):
    path = write(tmp_path, "file", "old")
    code = "import os, sys; from unsupnlp.formats.output import whole_file\n"
    code += (
        "with whole_file(sys.argv[1]) as file: file.write(b'half' * 9999); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([*PROGRAM[:2], "-c", code, path]).returncode == -9
    assert (path.read_text(), len(os.listdir(tmp_path))) == ("old", 2)
    run("convert", "--to", "text", "-o", path, input="new\n")
    assert (path.read_text(), os.listdir(tmp_path)) == ("new\n", ["file"])


def test_two_writers_of_one_file_never_mix(tmp_path):
    first = whole_file(tmp_path / "file")
    first.__enter__().write(b"first")
    with whole_file(tmp_path / "file") as second:
        second.write(b"second")
        with pytest.raises(InputError, match="another command"):
            first.__exit__(None, None, None)
    assert (tmp_path / "file").read_text() == "second"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("unsupnlp sy", "plain,symmetrize"),
        ("unsupnlp score tr", "plain,trees"),
        ("unsupnlp tag --sampler unc", "plain,uncollapsed"),
        ("unsupnlp align --sched", "plain,--schedule plain,--scheduler"),
        ("unsupnlp show --html rep", "file,rep"),
    ],
)
def test_shell_completion(words, expected):
    shell = {"_UNSUPNLP_COMPLETE": "bash_complete", "COMP_WORDS": words}
    shell["COMP_CWORD"] = str(words.count(" "))
    result = subprocess.run(PROGRAM, env=os.environ | shell, capture_output=True, text=True)
    assert result.stdout.split() == expected.split()
