"""Accuracy, speed and memory of `grammar --model tsg`, beside the grammars that are its base."""

from argparse import Namespace
from pathlib import Path

from harness import main, print_table, score, unsupnlp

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


def plain(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "gum", 0)


def refined(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "gum", 4)


def craft(arguments: Namespace, scratch: Path) -> None:
    beside_base(arguments, scratch, "craft", 0)


if __name__ == "__main__":
    main(__doc__, [plain, refined, craft])
