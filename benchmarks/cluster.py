"""`unsupnlp cluster` beside clustercat and brown-cluster, on the Brown Corpus."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import brown_text, in_turn, main, measure, print_table, required, unsupnlp

SIZES = 100, 1000
# brown-cluster's time grows with the square of the number of classes.
BROWN_SIZES = 100, 200


def read_classes(path: Path, word_column: int) -> dict[str, str]:
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {row[word_column]: row[1 - word_column] for row in rows}


def entropy(*columns: np.ndarray) -> float:
    """Of the columns together, in nats."""
    counts = np.unique(
        np.ravel_multi_index(columns, [c.max() + 1 for c in columns]), return_counts=True
    )[1]
    return float(np.log(counts.sum()) - (counts * np.log(counts)).sum() / counts.sum())


def numbered(names: list[str]) -> np.ndarray:
    return np.unique(np.array(names, object), return_inverse=True)[1]


def log_likelihood(text: Path, classes: dict[str, str]) -> float:
    """Under the best class bigram model for these classes, with a class for the sentence's end."""
    words = [word for line in text.read_text().splitlines() for word in [*line.split(), "\n"]]
    own = numbered([word if word == "\n" else classes[word] for word in words])
    steps = entropy(np.roll(own, 1), own) - entropy(own)
    return -len(words) * (steps + entropy(numbered(words)) - entropy(own))


def mutual_information(text: Path, classes: dict[str, str]) -> float:
    """Of neighbouring classes in bits, over the text as one stream, as brown-cluster does."""
    own = numbered([classes[word] for word in text.read_text().split()])
    return (entropy(own[:-1]) + entropy(own[1:]) - entropy(own[:-1], own[1:])) / np.log(2)


def exchange(arguments: Namespace, scratch: Path) -> None:
    peer, text = required(arguments.clustercat, "--clustercat"), brown_text(arguments, scratch)
    ours, theirs = scratch / "ours", scratch / "theirs"

    def row(size: int) -> list[str]:
        options = "--classes", size, "--threads", 1
        seconds = in_turn(
            lambda: unsupnlp("cluster", text, *options, "-o", ours).cpu,
            lambda: measure(peer, "--in", text, *options, "--min-count", 1, stdout=theirs).cpu,
            rounds=1,
        )
        fits = [log_likelihood(text, read_classes(path, 0)) for path in (ours, theirs)]
        return [f"{size:,}", *(f"{each:.1f} s" for each in seconds), *(f"{x:,.0f}" for x in fits)]

    header = ["Classes", "CPU", "clustercat's", "Log-likelihood", "clustercat's"]
    print_table(header, map(row, SIZES))


def brown(arguments: Namespace, scratch: Path) -> None:
    peer, text = required(arguments.wcluster, "--wcluster"), brown_text(arguments, scratch)

    def row(size: int) -> list[str]:
        ours, folder = scratch / "ours", scratch / str(size)
        options = "--method", "brown", "--classes", size, "--threads", 1
        costs = [
            unsupnlp("cluster", text, *options, "-o", ours),
            measure(peer, "--text", text, "--c", size, "--output_dir", folder),
        ]
        fits = [mutual_information(text, read_classes(x, 1)) for x in (ours, folder / "paths")]
        return [f"{size:,}", *(f"{cost.cpu:,.1f} s" for cost in costs), *(f"{x:.4f}" for x in fits)]

    header = ["Classes", "CPU", "brown-cluster's", "Mutual information", "brown-cluster's"]
    print_table(header, map(row, BROWN_SIZES))


def threads(arguments: Namespace, scratch: Path) -> None:
    text = brown_text(arguments, scratch)

    def timing(method: str, count: int) -> Callable[[], float]:
        options = "--method", method, "--classes", 1000, "--threads", count
        return lambda: unsupnlp("cluster", text, *options).wall

    def row(method: str) -> list[str]:
        one, two = in_turn(timing(method, 1), timing(method, 2))
        return [method, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]

    header = ["1,000 classes", "One thread", "Two threads", "Ratio"]
    print_table(header, map(row, ("exchange", "brown")))


if __name__ == "__main__":
    main(
        __doc__,
        [exchange, brown, threads],
        clustercat="the program of jonsafari/clustercat",
        wcluster="the program of percyliang/brown-cluster",
    )
