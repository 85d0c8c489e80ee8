"""Accuracy, speed and memory of `grammar --model tsg`, beside the grammars that are its base."""

from argparse import Namespace
from pathlib import Path

from harness import brown_text, main, print_table, score, unsupnlp

LONG_LINE = 400  # words, the most that `parse` takes whole by default
HEADER = [
    "Treebank",
    "Options",
    "F1",
    "Training CPU",
    "Training memory",
    "File",
    "Sentences a second",
]


def row(arguments: Namespace, scratch: Path, name: str, model: str, cycles: int) -> list[str]:
    trees, options = arguments.data / "trees" / name, f"--model {model} --cycles {cycles}"
    saved, parsed = scratch / f"{name}-{model}-{cycles}.npz", scratch / "parsed"
    training = unsupnlp(
        "grammar", trees / "train.mrg", *options.split(), "-o", saved, "--threads", 1
    )
    parsing = unsupnlp("parse", trees / "test.mrg", "--load", saved, "-o", parsed, "--threads", 1)
    f1 = score("trees", trees / "test.mrg", parsed)["f1"]
    return [
        name,
        f"`{options}`",
        f"{f1:.1f}",
        f"{training.cpu:.0f} s",
        f"{training.megabytes:.0f} MB",
        f"{saved.stat().st_size / 1e6:.0f} MB",
        f"{len(parsed.read_text().splitlines()) / parsing.cpu:.0f}",
    ]


def beside_base(arguments: Namespace, scratch: Path, name: str, cycles: int) -> None:
    models = "split-merge", "tsg"
    print_table(HEADER, (row(arguments, scratch, name, model, cycles) for model in models))
    words = brown_text(arguments, scratch).read_text().split()[:LONG_LINE]
    (scratch / "line").write_text(" ".join(words) + "\n")
    model = scratch / f"{name}-tsg-{cycles}.npz"
    cost = unsupnlp("parse", scratch / "line", "--no-tokenize", "--load", model)
    print(f"\nA line of {LONG_LINE} words: {cost.cpu:.0f} s, {cost.megabytes:.0f} MB")


def plain(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "gum", 0)


def refined(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "gum", 4)


def craft(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "craft", 0)


if __name__ == "__main__":
    main(__doc__, [plain, refined, craft])
