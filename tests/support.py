"""What tests in several folders share."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

from unsupnlp.cli import main

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "corpora" / "sample.txt"
BITEXT = ROOT / "corpora" / "bitext.txt"
TREES = ROOT / "corpora" / "trees.mrg"
SAVED = ROOT / "tests" / "saved"
PROGRAM = [sys.executable, "-P", "-m", "unsupnlp"]


def run(*arguments, input="", status=0):
    """Run a command in this process, and check its exit status."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write(input if isinstance(input, bytes) else input.encode())
        stdin.seek(0)
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code in (status if isinstance(status, tuple) else [status]), result.stderr
    return result


def spawn(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*PROGRAM, *map(str, arguments)], **pipes)


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def conllu(*sentences):
    """CoNLL-U for sentences of word/UPOS/XPOS, where the tags may be left out."""
    lines = []
    for sentence in sentences:
        for number, token in enumerate(sentence.split(), 1):
            word, upos, xpos = [*token.split("/"), "_", "_"][:3]
            lines.append("\t".join([str(number), word, "_", upos, xpos, *"_____"]))
        lines.append("")
    return "\n".join(lines) + "\n"
