"""Accuracy and cost of learning from a translation, with `project` and `depparse --labelled`."""

import statistics
from argparse import Namespace
from pathlib import Path

from harness import Cost, main, print_table, score, unsupnlp

# Each language's folders: that of its pairs, and that of the treebank which it is scored on.
FOLDERS = {
    "wo": ("testament", "testament"),
    "gv": ("testament", "testament"),
    "de": ("news", "ud"),
    "fi": ("news", "ud"),
    "tr": ("news", "ud"),
}
CORRECTED = ("de", "fi", "tr")


def english_model(arguments: Namespace, scratch: Path) -> Path:
    if arguments.english is None:
        treebank = arguments.data / "ud" / "en.conllu"
        unsupnlp("depparse", "--labelled", treebank, "--save", scratch / "english.npz")
    return arguments.english or scratch / "english.npz"


def pairs_of(arguments: Namespace, language: str) -> Path:
    return arguments.data / FOLDERS[language][0] / f"en-{language}.tsv"


def project(pairs: Path, english: Path, output: Path) -> Cost:
    return unsupnlp("project", pairs, "--source", english, "-o", output, "--threads", 1)


def scores(gold: Path, scratch: Path, *options: object) -> list[float]:
    """UPOS, UAS and LAS of `depparse` with these options, given only the gold's words."""
    rows = (line.split("\t") for line in gold.read_text().split("\n"))
    bare, parsed = scratch / "bare.conllu", scratch / "parsed.conllu"
    bare.write_text("\n".join("\t".join(row[:2] + ["_"] * len(row[2:])) for row in rows))
    unsupnlp("depparse", bare, *options, "-o", parsed, "--threads", 1)
    tags, heads = score("tags", gold, parsed, "--column", "UPOS"), score("heads", gold, parsed)
    return [tags["accuracy"], heads["uas"], heads["las"]]


def cell(values: list[float]) -> str:
    return " / ".join(f"{value:.1f}" for value in values)


def translation(arguments: Namespace, scratch: Path) -> None:
    english, projected = english_model(arguments, scratch), scratch / "projected.conllu"

    def rows():
        results = []
        for language, (_, folder) in FOLDERS.items():
            project(pairs_of(arguments, language), english, projected)
            gold = arguments.data / folder / f"{language}.conllu"
            results.append(scores(gold, scratch, "--labelled", projected))
            yield language, cell(results[-1])
        yield "Mean", cell([statistics.mean(column) for column in zip(*results, strict=True)])

    print_table(["Language", "UPOS / UAS / LAS"], rows())


def corrections(arguments: Namespace, scratch: Path) -> None:
    english, projected = english_model(arguments, scratch), scratch / "projected.conllu"

    def row(language: str) -> list[str]:
        parts = ("test", "rest", "500")
        test, rest, few = (arguments.data / "few" / f"{language}-{x}.conllu" for x in parts)
        project(pairs_of(arguments, language), english, projected)
        one, other = ["--labelled", projected], ["--labelled", few]
        runs = (["--unlabelled", rest, *labels] for labels in (one, other, one + other))
        return [language, *(cell(scores(test, scratch, *options)) for options in runs)]

    print_table(["Language", "The translation", "500 words", "Both"], map(row, CORRECTED))


def cost(arguments: Namespace, scratch: Path) -> None:
    """From the Wolof verses to their trees, given the English model."""
    english, projected = english_model(arguments, scratch), scratch / "projected.conllu"
    verses, files = pairs_of(arguments, "wo"), ["--labelled", projected, "-o", scratch / "trees"]
    costs = {
        "`project`": project(verses, english, projected),
        "`depparse`": unsupnlp("depparse", verses, "--field", 2, *files, "--threads", 1),
    }
    rows = ([name, f"{own.cpu:.0f}", f"{own.megabytes:.0f}"] for name, own in costs.items())
    print_table(["Wolof", "CPU s", "MB"], rows)


if __name__ == "__main__":
    main(
        __doc__,
        [translation, corrections, cost],
        english="a model of ud/en.conllu, to save training one",
    )
