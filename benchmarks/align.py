"""Accuracy, speed and memory of `unsupnlp align`, beside eflomal."""

import itertools
import lzma
import statistics
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eflomal_peer import eflomal_links, run_eflomal
from harness import Cost, in_turn, main, print_table, score, unsupnlp

LANGUAGES = ("fr", "cs", "et", "hu", "it", "ru")


def files(arguments: Namespace, language: str) -> tuple[Path, Path]:
    stem = arguments.data / "bitext" / f"en-{language}"
    return stem.with_suffix(".txt"), stem.with_suffix(".gold")


def aer(bitext: Path, gold: Path, scratch: Path, *options: object) -> float:
    unsupnlp("align", bitext, "-o", scratch / "links", *options)
    return score("links", gold, scratch / "links")["aer"]


def eflomal(bitext: Path, gold: Path, scratch: Path, prefix: int = 4) -> tuple[float, Cost]:
    """Its AER by the better way of joining its directions, and its cost."""
    opener = lzma.open if bitext.suffix == ".xz" else open
    with opener(bitext, "rt") as lines:
        cost = run_eflomal(lines, scratch, prefix)
    return min(score("links", gold, links)["aer"] for links in eflomal_links(scratch)), cost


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


def model4(arguments: Namespace, scratch: Path) -> None:
    command = "align", files(arguments, "fr")[0]
    hmm, more = in_turn(
        lambda: unsupnlp(*command).cpu, lambda: unsupnlp(*command, "--model", "model4").cpu
    )
    print(f"\nen-fr takes {hmm:.1f} s of CPU, and {more:.1f} s up to Model 4: {more / hmm:.1f}")


def peer(arguments: Namespace, scratch: Path) -> None:
    def column(language: str) -> list[str]:
        bitext, gold = files(arguments, language)
        peer_aer, peer_cost = eflomal(bitext, gold, scratch)
        (cpu,) = in_turn(lambda: unsupnlp("align", bitext).cpu)
        figures = aer(bitext, gold, scratch), peer_aer, cpu, peer_cost.cpu, peer_cost.cpu / cpu
        return [f"{value:.1f}" for value in figures]

    names = "AER", "eflomal's", "CPU seconds", "eflomal's", "Times its speed"
    print_table(["", *LANGUAGES], zip(names, *map(column, LANGUAGES), strict=True))


def large(arguments: Namespace, scratch: Path) -> None:
    """With so much text, whole words may serve eflomal better than prefixes."""
    bitext, gold = arguments.data / "bitext" / "en-fr-full.txt.xz", files(arguments, "fr")[1]
    cost = unsupnlp("align", bitext, "-o", scratch / "links")
    rows = [("default", score("links", gold, scratch / "links")["aer"], cost)]
    rows.append(("eflomal, prefixes of four letters", *eflomal(bitext, gold, scratch)))
    rows.append(("eflomal, whole words", *eflomal(bitext, gold, scratch, prefix=0)))
    print_table(
        ["1.13M pairs", "AER", "CPU", "Memory"],
        ([name, f"{e:.1f}", f"{c.cpu:.0f} s", f"{c.megabytes:.0f} MB"] for name, e, c in rows),
    )


def updating(arguments: Namespace, scratch: Path) -> None:
    """The first 1,000 pairs of the Hansards, which have gold links, join the next 100,000."""
    with lzma.open(arguments.data / "bitext" / "en-fr-full.txt.xz") as file:
        lines = list(itertools.islice(file, 101_000))
    for name, part in {"new": lines[:1000], "old": lines[1000:], "all": lines}.items():
        (scratch / name).write_bytes(b"".join(part))
    old, saving = scratch / "old.npz", ("--save", scratch / "new.npz")
    unsupnlp("align", scratch / "old", "--save", old)
    ways = {
        "`--load`": (scratch / "new", "--load", old),
        "`--update`": (scratch / "new", "--load", old, "--update", *saving),
        "Training anew": (scratch / "all", *saving),
    }

    def cpu(name: str) -> float:
        return unsupnlp("align", *ways[name], "-o", scratch / f"{name}.links").cpu

    def row(name: str, seconds: float) -> list[str]:
        found = score("links", files(arguments, "fr")[1], scratch / f"{name}.links")
        return [name, f"{found['aer']:.2f}", f"{seconds:.2f} s"]

    times = in_turn(*(partial(cpu, name) for name in ways))
    print_table(["1,000 pairs after 100,000", "AER", "CPU"], map(row, ways, times))


def updating_small(arguments: Namespace, scratch: Path) -> None:
    """The pairs that have gold links join the others."""

    def column(language: str) -> list[str]:
        bitext, gold = files(arguments, language)
        lines, count = bitext.read_bytes().splitlines(True), len(gold.read_bytes().splitlines())
        (scratch / "new").write_bytes(b"".join(lines[:count]))
        (scratch / "old").write_bytes(b"".join(lines[count:]))
        unsupnlp("align", scratch / "old", "--save", scratch / "old.npz")
        loaded = scratch / "new", gold, scratch, "--load", scratch / "old.npz"
        scores = aer(*loaded), aer(*loaded, "--update"), aer(bitext, gold, scratch)
        return [f"{value:.1f}" for value in scores]

    names = "`--load`", "`--update`", "Training anew"
    print_table(["AER", *LANGUAGES], zip(names, *map(column, LANGUAGES), strict=True))


def entries_of(pair: str, gold: str) -> Iterator[str]:
    """A glossary's line for each sure link, with the words next to it that are linked with it."""
    source, target = (side.split() for side in pair.split("|||"))
    links = [tuple(map(int, link.split("-"))) for link in gold.split() if "-" in link]
    for i, j in links:
        places = sorted(a for a, b in links if b == j), sorted(b for a, b in links if a == i)
        if all(own[-1] - own[0] < len(own) for own in places):
            sides = zip((source, target), places, strict=True)
            yield "\t".join(" ".join(words[own[0] : own[-1] + 1]) for words, own in sides) + "\n"


def glossary(arguments: Namespace, scratch: Path) -> None:
    """The second half of the gold links makes the glossary, and the first half is scored."""

    def column(language: str) -> list[str]:
        bitext, whole = files(arguments, language)
        links, gold, terms = whole.read_text().splitlines(True), scratch / "gold", scratch / "terms"
        half, pairs = len(links) // 2, bitext.read_text().split("\n")
        gold.write_text("".join(links[:half]))
        terms.write_text("".join(itertools.chain(*map(entries_of, pairs[half:], links[half:]))))
        ways = (
            ("--save", scratch / "model"),
            ("--load", scratch / "model", "--glossary", terms),
            ("--glossary", terms),
        )
        return [f"{aer(bitext, gold, scratch, *options):.1f}" for options in ways]

    names = "No glossary", "With `--load`", "In training"
    print_table(["AER", *LANGUAGES], zip(names, *map(column, LANGUAGES), strict=True))


if __name__ == "__main__":
    main(__doc__, [rungs, model4, peer, large, updating, updating_small, glossary])
