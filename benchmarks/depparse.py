"""Accuracy and speed of `unsupnlp depparse`."""

import statistics
from argparse import Namespace
from pathlib import Path

from harness import main, print_table, score, unsupnlp
from tag import hmmlearn_iteration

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
    corpus = arguments.data / "ud" / "en.conllu"
    cpu, peer = unsupnlp("depparse", corpus, "--threads", 1).cpu, hmmlearn_iteration(corpus, 17)
    print(f"\nOn en: {cpu:.1f} CPU s, or {cpu / peer:.1f} hmmlearn iterations")


if __name__ == "__main__":
    main(__doc__, [accuracy, others, speed], more="a folder of other treebanks")
