"""What the benchmarks share: running a command under measurement, and printing a table."""

import argparse
import compileall
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

UNSUPNLP = [sys.executable, "-m", "unsupnlp"]


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float


# A process's peak memory starts at its parent's, so a small one starts the command.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss, file=file)
sys.exit(status != 0)
"""


def measure(*command: object, stdout: Path | None = None) -> Cost:
    """Run a command to its end. Its cost counts all its threads and child processes."""
    with open(stdout or os.devnull, "wb") as output, tempfile.NamedTemporaryFile() as cost:
        line = [sys.executable, "-S", "-c", _LAUNCHER, cost.name, *map(str, command)]
        result = subprocess.run(line, stdout=output, stderr=subprocess.PIPE)
        if result.returncode:
            sys.exit(f"{line[5:]} failed:\n{result.stderr.decode(errors='replace')}")
        cpu, wall, size = map(float, cost.read().split())
    return Cost(cpu, wall, size / (1024 if sys.platform == "darwin" else 1) / 1000)


def unsupnlp(*arguments: object) -> Cost:
    return measure(*UNSUPNLP, *arguments)


def in_turn(*timings: Callable[[], float], rounds: int = 3) -> list[float]:
    """Each timing's median. They take turns, so that a busy spell slows them all alike."""
    results = [[timing() for timing in timings] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def score(*arguments: object) -> dict[str, Any]:
    command = [*UNSUPNLP, "score", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def brown_text(arguments: argparse.Namespace, scratch: Path) -> Path:
    """The Brown Corpus without its tags, a sentence to a line."""
    tagged, text = arguments.data / "brown" / "tagged.txt", scratch / "brown.txt"
    unsupnlp("convert", tagged, "--from", "tagged", "--to", "text", "-o", text)
    return text


def split_lines(path: Path, scratch: Path) -> tuple[Path, Path]:
    """The lines to train on, and every tenth one."""
    lines, paths = path.read_text().splitlines(), (scratch / "train.txt", scratch / "held-out.txt")
    for held, own in enumerate(paths):
        own.write_text("".join(f"{x}\n" for n, x in enumerate(lines, 1) if (n % 10 == 0) == held))
    return paths


def required(peer: Path | None, option: str) -> Path:
    return peer or sys.exit(f"this part needs {option}")


def read_trace(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time, as the docs quote it."""
    print("\n| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _compile_package() -> None:
    """As pip does. With PYTHONDONTWRITEBYTECODE, a checkout would be compiled by each command."""
    compileall.compile_dir(Path(importlib.util.find_spec("unsupnlp").origin).parent, quiet=1)


def main(
    description: str | None,
    parts: Sequence[Callable[[argparse.Namespace, Path], None]],
    **peers: str,
) -> None:
    """Run the parts that the command line names, each with a scratch folder of its own."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora (see benchmarks/README.md)")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(by_name)}; by default all")
    for peer, what in peers.items():
        parser.add_argument(f"--{peer.replace('_', '-')}", type=Path, help=what)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(by_name):
        parser.error(f"there is no part {unknown.pop()}")
    _compile_package()
    for name in arguments.parts or by_name:
        with tempfile.TemporaryDirectory() as scratch:
            by_name[name](arguments, Path(scratch))
