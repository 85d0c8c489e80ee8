"""How fast text is read, tagged and written, in words a second, beside another install."""

import argparse
import sys
from pathlib import Path

from harness import UNSUPNLP, in_turn, main, measure, print_table, unsupnlp

import unsupnlp as library

COPIES = 10


def words_in(path: Path) -> int:
    return sum(len(sentence.words) for sentence in library.read(path))


def reading(arguments: argparse.Namespace, scratch: Path) -> None:
    """Wall time of the whole process with default options, writing to a file."""
    english, trees = arguments.data / "ud" / "en.conllu", arguments.data / "trees/craft/train.mrg"
    large, tagged, out = scratch / "large.conllu", scratch / "tagged.conllu", scratch / "out"
    large.write_bytes(english.read_bytes() * COPIES)
    unsupnlp("tag", english, "--save", scratch / "tagger.npz")
    unsupnlp("tag", large, "--load", scratch / "tagger.npz", "-o", tagged)
    words, leaves = COPIES * words_in(english), words_in(trees)
    jobs = {
        "`convert`, CoNLL-U to CoNLL-U": (words, "convert", large, "--to", "conllu"),
        "`convert`, CoNLL-U to text": (words, "convert", large, "--to", "text"),
        "`score tags`": (words, "score", "tags", large, tagged),
        "`tag --load`": (words, "tag", large, "--load", scratch / "tagger.npz"),
        "`convert`, Penn to Penn": (leaves, "convert", trees, "--to", "penn"),
        "`convert`, Penn to CoNLL-U": (leaves, "convert", trees, "--to", "conllu"),
    }
    programs = [UNSUPNLP] + ([[arguments.other]] if arguments.other else [])

    def row(name: str, size: int, *command: object) -> list[str]:
        def timing(program: list[object]) -> float:
            return measure(*program, *command, stdout=out).wall

        times = in_turn(*(lambda program=program: timing(program) for program in programs))
        ratio = [f"{times[1] / times[0]:.1f}"] if arguments.other else []
        return [name, *(f"{round(size / time, -4):,.0f}" for time in times), *ratio]

    header = ["Job", "Words a second", *(["The other's", "Ratio"] if arguments.other else [])]
    print_table(header, (row(name, *job) for name, job in jobs.items()))


def starting(arguments: argparse.Namespace, scratch: Path) -> None:
    """The other install's Python must be beside its unsupnlp."""
    pythons = [sys.executable] + ([arguments.other.with_name("python")] if arguments.other else [])
    jobs = {
        "`--help`": ("-m", "unsupnlp", "--help"),
        "`import unsupnlp`": ("-c", "import unsupnlp"),
    }

    def row(name: str, *command: str) -> list[str]:
        timings = (lambda python=python: measure(python, "-P", *command).wall for python in pythons)
        return [name, *(f"{1000 * time:.0f}" for time in in_turn(*timings, rounds=21))]

    header = ["Job", "Milliseconds", "The other's"][: 1 + len(pythons)]
    print_table(header, (row(name, *job) for name, job in jobs.items()))


if __name__ == "__main__":
    main(__doc__, [reading, starting], other="another install's unsupnlp, to compare with")
