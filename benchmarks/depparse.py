"""Accuracy and speed of `unsupnlp depparse`."""

import statistics
from argparse import Namespace
from functools import partial
from pathlib import Path

from harness import UNSUPNLP, in_turn, main, measure, print_table, required, score, unsupnlp

from unsupnlp import read

LANGUAGES = ("en", "de", "fi", "tr", "zh", "vi")


def uas(corpus: Path, options: str, scratch: Path) -> float:
    (scratch / "none").touch()
    scores = []
    for seed in range(3 if "words" in options or "random" in options else 1):
        given = options.replace("EMPTY", str(scratch / "none")).split()
        unsupnlp("depparse", corpus, *given, "--seed", seed, "-o", scratch / "parsed.conllu")
        scores.append(score("heads", corpus, scratch / "parsed.conllu")["uas"])
    return statistics.mean(scores)


def row(name: str, scores: list[float]) -> list[str]:
    return [name, *(f"{value:.1f}" for value in [*scores, statistics.mean(scores)])]


def accuracy(arguments: Namespace, scratch: Path) -> None:
    corpora = [arguments.data / "ud" / f"{language}.conllu" for language in LANGUAGES]

    def rows():
        chains = [score("heads", corpus, corpus) for corpus in corpora]
        for name in ("next", "previous"):
            yield row(f"Attach to the {name} word", [each[f"{name}_word_uas"] for each in chains])
        for options in [
            *(
                f"--textbook --init {start}"
                for start in ("uniform", "random", "harmonic", "model1")
            ),
            "--rules EMPTY",
            "--use upos",
            "--sampler vb",
            "--init model1",
            "--use words",
        ]:
            yield row(f"`{options}`", [uas(corpus, options, scratch) for corpus in corpora])

    print_table(["UAS", *LANGUAGES, "Mean"], rows())


def others(arguments: Namespace, scratch: Path) -> None:
    """Wolof and Manx, on which nothing was tuned, and any treebanks in the folder `--more`."""
    corpora = [arguments.data / "testament" / f"{language}.conllu" for language in ("wo", "gv")]
    corpora += sorted(arguments.more.glob("*.conllu")) if arguments.more else []
    rows = (
        row(f"`{options}`", [uas(corpus, options, scratch) for corpus in corpora])
        for options in ("--use upos", "--use words")
    )
    print_table(["UAS", *(corpus.stem for corpus in corpora), "Mean"], rows)


def speed(arguments: Namespace, scratch: Path) -> None:
    """Each install trains its own parser on English, and then parses with it on one thread."""
    english, text = arguments.data / "ud" / "en.conllu", scratch / "text.conllu"
    programs = {"ours": UNSUPNLP, "theirs": [required(arguments.other, "--other")]}
    words = sum(len(sentence.words) for sentence in read(english))
    for name, program in programs.items():
        measure(*program, "depparse", english, "--save", scratch / name)

    def cpu(name: str) -> float:
        options = "--load", scratch / name, "--threads", 1
        return measure(*programs[name], "depparse", text, *options).cpu

    def copied(copies: int) -> list[str]:
        text.write_bytes(english.read_bytes() * copies)
        ours, theirs = in_turn(*(partial(cpu, name) for name in programs))
        rate = round(copies * words / ours, -4)
        return [f"{copies * words:,}", f"{rate:,.0f}", f"{theirs / ours:.1f}"]

    print_table(["Words", "Words a CPU second", "Times the other's speed"], map(copied, (1, 5)))


if __name__ == "__main__":
    main(
        __doc__,
        [accuracy, others, speed],
        more="a folder of other treebanks",
        other="another install's unsupnlp",
    )
