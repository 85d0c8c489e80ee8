"""How well the sum of `align --scores` tells sound pairs from faulty ones."""

import random
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from harness import in_turn, main, print_table, unsupnlp
from scipy.stats import mannwhitneyu

Pair = tuple[str, str]

NEWS = ("de", "fi", "tr", "zh")
FAULTS = ("shifted", "truncated", "copied", "wrong language")
FAULT_SHARE = 0.03


def read(path: Path) -> list[Pair]:
    separator = "\t" if path.suffix == ".tsv" else " ||| "
    lines = (line.split(separator) for line in path.read_text().split("\n"))
    return [(sides[0], sides[1]) for sides in lines if len(sides) == 2 and all(sides)]


def first_half(text: str) -> str:
    """Of its words, or of its characters where words have no spaces between them."""
    words = text.split()
    if len(words) < 2 or any("\u4e00" <= letter <= "\u9fff" for letter in text):
        return text[: max(len(text) // 2, 1)]
    return " ".join(words[: len(words) // 2])


def with_faults(pairs: list[Pair], others: list[list[Pair]]) -> tuple[list[Pair], np.ndarray]:
    """A wrong language is a true translation of the same line, from one of the `others`."""
    draw, count = random.Random(0), round(FAULT_SHARE * len(pairs))
    elsewhere = [dict(other) for other in others]
    shared = [n for n, (line, _) in enumerate(pairs) if any(line in own for own in elsewhere)]
    faults = dict.fromkeys(draw.sample(shared, count), FAULTS[-1])
    rest = draw.sample([n for n in range(len(pairs) - 1) if n not in faults], 3 * count)
    faults |= zip(rest, FAULTS[:-1] * count, strict=True)
    targets: dict[str, Callable[[int, str], str]] = {
        "sound": lambda n, source: pairs[n][1],
        "shifted": lambda n, source: pairs[n + 1][1],
        "truncated": lambda n, source: first_half(pairs[n][1]),
        "copied": lambda n, source: source,
        "wrong language": lambda n, source: draw.choice(
            [o[source] for o in elsewhere if source in o]
        ),
    }
    kinds = [faults.get(n, "sound") for n in range(len(pairs))]
    noisy = [(source, targets[kinds[n]](n, source)) for n, (source, _) in enumerate(pairs)]
    return noisy, np.array(kinds)


def written(pairs: list[Pair], path: Path) -> Path:
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    return path


def measured(pairs: list[Pair], kinds: np.ndarray, scratch: Path, *options: object) -> list[str]:
    """Each fault's ROC area, the faulty share of the lowest, and what a limit of 0 drops."""
    bitext = written(pairs, scratch / "pairs.tsv")
    unsupnlp("align", bitext, "--tokenize", "--scores", scratch / "scores", *options)
    sums = np.loadtxt(scratch / "scores").sum(axis=1)
    sound, areas = sums[kinds == "sound"], []
    for faulty in (sums[kinds == fault] for fault in FAULTS):
        areas.append(mannwhitneyu(sound, faulty).statistic / len(sound) / len(faulty))
    lowest = kinds[np.argsort(sums)[: len(sums) - len(sound)]]
    shares = (lowest != "sound").mean(), (sums[kinds != "sound"] <= 0).mean()
    return [
        *(f"{area:.3f}" for area in areas),
        *(f"{share:.0%}" for share in shares),
        f"{(sound <= 0).mean():.1%}",
        f"{np.median(sound):.1f}",
    ]


def noisy_sets(paths: dict[str, Path]) -> dict[str, tuple[list[Pair], np.ndarray]]:
    sets = {name: read(path) for name, path in paths.items()}
    return {
        name: with_faults(pairs, [sets[other] for other in sets if other != name])
        for name, pairs in sets.items()
    }


def news_paths(arguments: Namespace) -> dict[str, Path]:
    return {name: arguments.data / "news" / f"en-{name}.tsv" for name in NEWS}


def print_areas(title: str, rows: Iterable[list[str]]) -> None:
    limit = "Faulty dropped", "Sound dropped", "Median of the sound"
    print_table([title, *FAULTS, "Faulty among the lowest 12%", *limit], rows)


def news(arguments: Namespace, scratch: Path) -> None:
    """The model is trained on the pairs that it scores."""
    sets = noisy_sets(news_paths(arguments)).items()
    print_areas("News", ([name, *measured(*noisy, scratch)] for name, noisy in sets))


def loaded(arguments: Namespace, scratch: Path) -> None:
    """The model is trained on the sound pairs of the first half, and scores the second half."""

    def row(name: str, pairs: list[Pair], kinds: np.ndarray) -> list[str]:
        half, model = len(pairs) // 2, scratch / "model.npz"
        sound = [pair for pair, kind in zip(pairs[:half], kinds, strict=False) if kind == "sound"]
        unsupnlp("align", written(sound, scratch / "sound.tsv"), "--tokenize", "--save", model)
        return [name, *measured(pairs[half:], kinds[half:], scratch, "--load", model)]

    sets = noisy_sets(news_paths(arguments)).items()
    print_areas("News, with `--load`", (row(name, *noisy) for name, noisy in sets))


def elsewhere(arguments: Namespace, scratch: Path) -> None:
    """Other languages and kinds of text."""
    verses = {name: arguments.data / "testament" / f"en-{name}.tsv" for name in ("wo", "gv")}
    small = {name: arguments.data / "bitext" / f"en-{name}.txt" for name in ("et", "hu", "it")}
    sets = (noisy_sets(verses) | noisy_sets(small)).items()
    print_areas("Elsewhere", ([name, *measured(*noisy, scratch)] for name, noisy in sets))


def speed(arguments: Namespace, scratch: Path) -> None:
    command = "align", arguments.data / "bitext" / "en-fr.txt"
    plain, scored = in_turn(
        lambda: unsupnlp(*command).cpu,
        lambda: unsupnlp(*command, "--scores", scratch / "scores").cpu,
    )
    print(f"\nen-fr takes {plain:.1f} s of CPU, and {scored:.1f} s with --scores")


if __name__ == "__main__":
    main(__doc__, [news, loaded, elsewhere, speed])
