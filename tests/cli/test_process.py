"""How a command behaves as a process, and in a Makefile."""

import gzip
import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from support import BITEXT, PROGRAM, SAMPLE, SAVED, run, spawn, write

from unsupnlp.cli import main


@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)])
def test_help_imports_nothing_heavy(command):
    line = [sys.executable, "-X", "importtime", *PROGRAM[1:], *command, "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert not {"numpy", "nltk", "scipy"} & set(imports)


def test_a_terminal_gets_the_usage_and_not_a_hang():
    leader, follower = pty.openpty()
    result = subprocess.run([*PROGRAM, "tag"], stdin=follower, capture_output=True, timeout=60)
    os.close(leader)
    os.close(follower)
    assert result.returncode == 2
    assert b"Usage" in result.stderr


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
