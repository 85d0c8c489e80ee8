"""`unsupnlp lm` beside kenlm, on the Brown Corpus with every tenth line held out."""

import itertools
import lzma
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
from harness import (
    UNSUPNLP,
    brown_text,
    in_turn,
    main,
    measure,
    print_table,
    required,
    split_lines,
    unsupnlp,
)

from unsupnlp import LanguageModel
from unsupnlp.formats.sources import in_batches
from unsupnlp.language_model.arpa import arpa_parts
from unsupnlp.language_model.counting import count_grams
from unsupnlp.language_model.kneser_ney import continuations
from unsupnlp.language_model.ladder import backing_off, encoded

HANSARDS_LINES = 500_000
# Which is quickest depends on the text: too little memory costs merges, and too much page faults.
LMPLZ_MEMORY = ("50M", "200M", "1G")


def plain_kneser_ney(text: Path, order: int, arpa: Path) -> None:
    """Interpolated, with one discount for each order."""
    grams, _ = count_grams(
        encoded(in_batches(map(str.split, text.read_text().splitlines())), "words"), order
    )
    counts = [own.astype(float) for own in continuations(grams)]
    discounts = [(own == 1).sum() / ((own == 1).sum() + 2 * (own == 2).sum()) for own in counts]
    kept = [(own - discount).clip(0) for own, discount in zip(counts, discounts, strict=True)]
    model = backing_off(grams, *grams.interpolated(counts, kept, [0] * order), {})
    arpa.write_bytes(b"".join(arpa_parts(model)))


def perplexity(arguments: Namespace, scratch: Path) -> None:
    """Each model is scored by the kenlm package, from its ARPA file."""
    import kenlm

    lmplz, arpa = required(arguments.lmplz, "--lmplz"), scratch / "model.arpa"
    text, held_out = split_lines(brown_text(arguments, scratch), scratch)
    lines = held_out.read_text().splitlines()

    def row(name: str, order: int, ours: Path | None = None) -> list[object]:
        model, difference = kenlm.Model(str(arpa)), ""
        by_line = [list(model.full_scores(line)) for line in lines]
        logs, _, unknown = np.array([token for own in by_line for token in own]).T
        if ours is not None:
            unsupnlp("lm", "--load", ours, held_out, "-o", scratch / "scores")
            theirs = [sum(token[0] for token in own) for own in by_line]
            difference = f"{np.abs(np.loadtxt(scratch / 'scores') - theirs).max():.5f}"
        fits = (f"{10 ** -own.mean():.1f}" for own in (logs, logs[unknown == 0]))
        return [order, name, *fits, difference]

    def rows(order: int):
        plain_kneser_ney(text, order, arpa)
        yield row("Plain interpolated Kneser-Ney", order)
        measure(lmplz, "-o", order, "-S", "1G", "--text", text, stdout=arpa)
        yield row("`lmplz`", order)
        for name in ("kneser-ney", "pitman-yor"):
            files = "--save", scratch / "model.npz", "--arpa", arpa
            unsupnlp("lm", text, "--order", order, "--model", name, *files)
            yield row(f"`{name}`", order, files[1])

    header = ["Order", "Model", "Perplexity", "Of known words", "Most that a line differs"]
    print_table(header, (each for order in (3, 5) for each in rows(order)))


def hansards_text(arguments: Namespace, scratch: Path) -> Path:
    text = scratch / "hansards.txt"
    with lzma.open(arguments.data / "bitext" / "en-fr-full.txt.xz") as pairs:
        lines = itertools.islice(pairs, HANSARDS_LINES)
        text.write_bytes(b"".join(line.partition(b" ||| ")[0] + b"\n" for line in lines))
    return text


def kneser_ney(arguments: Namespace, scratch: Path) -> None:
    """CPU time from text to an ARPA file. Ours also scores the text."""
    lmplz, arpa = required(arguments.lmplz, "--lmplz"), scratch / "model.arpa"
    texts = {
        "Brown": split_lines(brown_text(arguments, scratch), scratch)[0],
        "Hansards": hansards_text(arguments, scratch),
    }

    def row(name: str, order: int) -> list[object]:
        words = texts[name].read_bytes().split()
        files = "--text", texts[name], "--arpa", arpa, "-T", scratch
        peer = lmplz, "-o", order, "--vocab_estimate", len(set(words)), *files
        memory = min(LMPLZ_MEMORY, key=lambda size: measure(*peer, "-S", size).cpu)
        options = "--order", order, "--model", "kneser-ney", "--arpa", arpa
        *ours, theirs = in_turn(
            lambda: unsupnlp("lm", texts[name], *options).cpu,
            lambda: unsupnlp("lm", texts[name], *options, "--no-tokenize").cpu,
            lambda: measure(*peer, "-S", memory).cpu,
        )
        times = [text for own in ours for text in (f"{own:.2f} s", f"{theirs / own:.2f}")]
        return [name, f"{len(words):,}", order, f"{theirs:.2f} s", *times]

    header = [
        "Text",
        "Words",
        "Order",
        "`lmplz`",
        "`kneser-ney`",
        "Ratio",
        "`--no-tokenize`",
        "Ratio",
    ]
    print_table(header, [row("Brown", 3), row("Brown", 5), row("Hansards", 3)])


def pitman_yor(arguments: Namespace, scratch: Path) -> None:
    """CPU time with default options."""
    text = split_lines(brown_text(arguments, scratch), scratch)[0]
    programs = [UNSUPNLP] + ([[arguments.other]] if arguments.other else [])
    times = [measure(*program, "lm", text).cpu for program in programs]
    ratio = [f"{times[1] / times[0]:.1f}"] if arguments.other else []
    header = ["`pitman-yor`", *(["The other's", "Ratio"] if arguments.other else [])]
    print_table(header, [[*(f"{seconds:.1f} s" for seconds in times), *ratio]])


def sentence(arguments: Namespace, scratch: Path) -> None:
    """CPU time of a call from Python for each held-out line."""
    import kenlm

    text, held_out = split_lines(brown_text(arguments, scratch), scratch)
    model = LanguageModel.train(text, model="kneser-ney", arpa=scratch / "model.arpa")
    peer, lines = kenlm.Model(str(scratch / "model.arpa")), held_out.read_text().splitlines()
    calls = {
        "`score_sentence(words)`": lambda line: model.score_sentence(line.split()),
        "`score([words])`": lambda line: model.score([line.split()]),
        "`score([text])`": lambda line: model.score([line]),
        "kenlm's `score(text)`": peer.score,
    }

    def timing(name: str) -> float:
        began = time.process_time()
        for line in lines:
            calls[name](line)
        return (time.process_time() - began) / len(lines)

    times = in_turn(*(lambda name=name: timing(name) for name in calls))
    rows = ([name, f"{1e6 * each:.0f}"] for name, each in zip(calls, times, strict=True))
    print_table(["Call", "Microseconds"], rows)


if __name__ == "__main__":
    main(
        __doc__,
        [perplexity, kneser_ney, pitman_yor, sentence],
        lmplz="the program of kpu/kenlm",
        other="another install's unsupnlp, to compare with",
    )
