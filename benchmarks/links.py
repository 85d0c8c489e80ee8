"""How fast the tools for links are, in pairs a CPU second, beside another install."""

import argparse
import itertools
import lzma
import sys
from pathlib import Path

import sentencepiece
from harness import UNSUPNLP, in_turn, main, measure, print_table, unsupnlp

PAIRS = 100_000
PIECES = 4000


def in_pieces(lines: list[str], scratch: Path, name: str) -> Path:
    prefix = scratch / name
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines[:20_000]),
        model_prefix=prefix,
        vocab_size=PIECES,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(f"{prefix}.model").encode(lines, out_type=str)
    prefix.write_text("".join(" ".join(line) + "\n" for line in pieces))
    return prefix


def speed(arguments: argparse.Namespace, scratch: Path) -> None:
    """CPU time of the whole process, on the first pairs of the Hansards."""
    with lzma.open(arguments.data / "bitext" / "en-fr-full.txt.xz", "rt") as file:
        lines = list(itertools.islice(file, PAIRS))
    bitext, model = scratch / "bitext.txt", scratch / "aligner.npz"
    both, forward, reverse = (scratch / name for name in ("both", "forward", "reverse"))
    bitext.write_text("".join(lines))
    unsupnlp("align", bitext, "--save", model, "-o", both)
    for path in (forward, reverse):
        unsupnlp("align", bitext, "--load", model, "--direction", path.name, "-o", path)
    sides = zip(*(line.rstrip("\n").split("|||") for line in lines), strict=True)
    source, target = map(in_pieces, map(list, sides), [scratch] * 2, ["source", "target"])
    subwords = "subwords", both, "--words", bitext, "--pieces", source, "--pieces", target
    jobs = {
        "`subwords`": subwords,
        "`subwords --lexicon`": (*subwords, "--lexicon", scratch / "lexicon"),
        "`symmetrize`": ("symmetrize", forward, reverse),
        "`score links`": ("score", "links", both, forward),
    }
    programs = [UNSUPNLP] + ([[arguments.other]] if arguments.other else [])

    def row(name: str, *command: object) -> list[str]:
        def timing(n: int) -> float:
            return measure(*programs[n], *command, stdout=scratch / f"out{n}").cpu

        times = in_turn(*(lambda n=n: timing(n) for n in range(len(programs))))
        if len({(scratch / f"out{n}").read_bytes() for n in range(len(programs))}) > 1:
            sys.exit(f"{name}: the two installs give different results")
        ratio = [f"{times[1] / times[0]:.1f}"] if arguments.other else []
        return [name, *(f"{round(PAIRS / time, -3):,.0f}" for time in times), *ratio]

    header = ["Job", "Pairs a CPU second", *(["The other's", "Ratio"] if arguments.other else [])]
    print_table(header, (row(name, *job) for name, job in jobs.items()))


if __name__ == "__main__":
    main(__doc__, [speed], other="another install's unsupnlp, to compare with")
