"""How fast `score heads` and `score topics` are, beside another install."""

from argparse import Namespace
from pathlib import Path

from harness import UNSUPNLP, in_turn, main, measure, print_table, split_lines, unsupnlp

import unsupnlp as library

COPIES = 10
SWEEPS = 100


def compare(arguments: Namespace, jobs: dict[str, tuple[object, ...]], words: list[int]) -> None:
    """Words in a CPU second of the whole process."""
    programs = [UNSUPNLP] + ([[arguments.other]] if arguments.other else [])

    def row(name: str, size: int) -> list[str]:
        timings = (lambda own=own: measure(*own, "score", *jobs[name]).cpu for own in programs)
        times = in_turn(*timings)
        ratio = [f"{times[1] / times[0]:.1f}"] if arguments.other else []
        return [name, f"{size:,}", *(f"{round(size / time, -3):,.0f}" for time in times), *ratio]

    header = ["Job", "Words", "A second", *(["The other's", "Ratio"] if arguments.other else [])]
    print_table(header, map(row, jobs, words))


def heads(arguments: Namespace, scratch: Path) -> None:
    """The predictions are those of a parser that was trained on the gold's tags."""
    small = arguments.data / "ud" / "en.conllu", scratch / "parsed.conllu"
    large = scratch / "large-gold.conllu", scratch / "large-parsed.conllu"
    unsupnlp("depparse", small[0], "--iterations", 1, "-o", small[1])
    for one, many in zip(small, large, strict=True):
        many.write_bytes(one.read_bytes() * COPIES)
    words = sum(len(sentence.words) for sentence in library.read(small[0]))
    jobs = {
        "`score heads`": ("heads", *small),
        f"`score heads`, {COPIES} copies": ("heads", *large),
    }
    compare(arguments, jobs, [words, COPIES * words])


def topics(arguments: Namespace, scratch: Path) -> None:
    """Every tenth document of the Brown Corpus is held out."""
    text, held_out = split_lines(arguments.data / "brown" / "documents.txt", scratch)
    jobs = {}
    for count in (20, 100):
        model = scratch / f"{count}.npz"
        unsupnlp("topics", text, "--topics", count, "--iterations", SWEEPS, "--save", model)
        jobs[f"`score topics`, {count} topics"] = "topics", model, held_out
    compare(arguments, jobs, [len(held_out.read_text().split())] * len(jobs))


if __name__ == "__main__":
    main(__doc__, [heads, topics], other="another install's unsupnlp, to compare with")
