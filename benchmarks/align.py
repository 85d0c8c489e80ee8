"""Accuracy, speed and memory of `unsupnlp align`, beside eflomal."""

import lzma
import random
import statistics
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
from harness import Cost, in_turn, main, measure, print_table, score, unsupnlp
from scipy.stats import mannwhitneyu

LANGUAGES = ("fr", "cs", "et", "hu", "it", "ru")


def files(arguments: Namespace, language: str) -> tuple[Path, Path]:
    stem = arguments.data / "bitext" / f"en-{language}"
    return stem.with_suffix(".txt"), stem.with_suffix(".gold")


def aer(bitext: Path, gold: Path, scratch: Path, *options: object) -> float:
    unsupnlp("align", bitext, "-o", scratch / "links", *options)
    return score("links", gold, scratch / "links")["aer"]


def eflomal(bitext: Path, gold: Path, scratch: Path) -> tuple[float, Cost]:
    """On lower-cased text with no empty side, joined by grow-diag-final-and."""
    opener = lzma.open if bitext.suffix == ".xz" else open
    with opener(bitext, "rt") as lines, (scratch / "lower").open("w") as lower:
        for line in lines:
            print(
                *(side.strip() or "_" for side in line.lower().split("|||")),
                sep=" ||| ",
                file=lower,
            )
    program, links = Path(sys.executable).with_name("eflomal-align"), (scratch / "f", scratch / "r")
    cost = measure(program, "-i", scratch / "lower", "-f", links[0], "-r", links[1], "--overwrite")
    unsupnlp("symmetrize", *links, "-o", scratch / "links")
    return score("links", gold, scratch / "links")["aer"], cost


def rungs(arguments: Namespace, scratch: Path) -> None:
    def row(options: str) -> list[str]:
        scores = [aer(*files(arguments, name), scratch, *options.split()) for name in LANGUAGES]
        scores.append(statistics.mean(scores[2:]))
        return [f"`{options}`" if options else "default", *(f"{value:.1f}" for value in scores)]

    textbook = "--textbook --symmetrize grow-diag-final-and"
    ladders = [
        *(f"--model {name}" for name in ("model1", "model2")),
        "",
        "--model model3",
        "--init model3",
        "--schedule model4:5",
        "--init moore",
        "--init random",
        *(f"{textbook} --model model1 --init {start}" for start in ("uniform", "moore")),
        *(f"{textbook} --model {name}" for name in ("model2", "hmm", "model3", "model4")),
        f"{textbook} --schedule model4:5",
    ]
    print_table(["Options", *LANGUAGES, "Mean of et to ru"], map(row, ladders))


def speed(arguments: Namespace, scratch: Path) -> None:
    bitext, gold = files(arguments, "fr")
    peer_aer, peer = eflomal(bitext, gold, scratch)

    ours = in_turn(
        lambda: unsupnlp("align", bitext).cpu,
        lambda: unsupnlp("align", bitext, "--init", "model3").cpu,
    )
    names = f"eflomal (AER {peer_aer:.1f})", "default", "`--init model3`"
    print_table(
        ["en-fr", "CPU", "Times eflomal's speed"],
        (
            [name, f"{cpu:.1f} s", f"{peer.cpu / cpu:.1f}"]
            for name, cpu in zip(names, [peer.cpu, *ours], strict=True)
        ),
    )
    one, two = in_turn(
        lambda: unsupnlp("align", bitext, "--threads", 1).wall,
        lambda: unsupnlp("align", bitext, "--threads", 2).wall,
        rounds=7,
    )
    print(f"\nTwo threads take {two:.2f} s, which is {one / two:.2f} times one's speed")


def large(arguments: Namespace, scratch: Path) -> None:
    bitext, gold = arguments.data / "bitext" / "en-fr-full.txt.xz", files(arguments, "fr")[1]
    cost = unsupnlp("align", bitext, "-o", scratch / "links")
    rows = [("default", score("links", gold, scratch / "links")["aer"], cost)]
    rows.append(("eflomal", *eflomal(bitext, gold, scratch)))
    print_table(
        ["1.13M pairs", "AER", "CPU", "Memory"],
        ([name, f"{e:.1f}", f"{c.cpu:.0f} s", f"{c.megabytes:.0f} MB"] for name, e, c in rows),
    )


def filtering(arguments: Namespace, scratch: Path) -> None:
    """One pair in ten gets another pair's target, and the model is trained on the result."""
    pairs = [line.split("|||") for line in files(arguments, "fr")[0].read_text().splitlines()]
    chosen = random.Random(0).sample(range(len(pairs)), len(pairs) // 10)
    targets = [pairs[index][1] for index in chosen]
    for index, target in zip(chosen, targets[1:] + targets[:1], strict=True):
        pairs[index][1] = target
    (scratch / "noisy").write_text("".join("|||".join(pair) + "\n" for pair in pairs))
    unsupnlp("align", scratch / "noisy", "--scores", scratch / "scores")
    scores = np.loadtxt(scratch / "scores")

    def row(name: str, values: np.ndarray) -> list[str]:
        good, bad = np.delete(values, chosen), values[chosen]
        return [name, f"{mannwhitneyu(good, bad).statistic / len(good) / len(bad):.3f}"]

    columns = {"forward": scores[:, 0], "reverse": scores[:, 1], "their sum": scores.sum(axis=1)}
    print_table(["Score", "ROC area"], map(row, columns, columns.values()))


if __name__ == "__main__":
    main(__doc__, [rungs, speed, large, filtering])
