"""`unsupnlp lm` beside kenlm, on the Brown Corpus with every tenth line held out."""

from argparse import Namespace
from pathlib import Path

import kenlm
import numpy as np
from harness import brown_text, main, measure, print_table, required, split_lines, unsupnlp

from unsupnlp.formats.sources import in_batches
from unsupnlp.language_model.grams import Grams
from unsupnlp.language_model.kneser_ney import continuations
from unsupnlp.language_model.ladder import backing_off, encoded


def plain_kneser_ney(text: Path, order: int, arpa: Path) -> None:
    """Interpolated, with one discount for each order."""
    grams = Grams.count(
        encoded(in_batches(map(str.split, text.read_text().splitlines())), "words"), order
    )
    counts = continuations(grams)
    discounts = [(own == 1).sum() / ((own == 1).sum() + 2 * (own == 2).sum()) for own in counts]
    kept = [(own - discount).clip(0) for own, discount in zip(counts, discounts, strict=True)]
    model = backing_off(grams, *grams.interpolated(counts, kept, [0] * order), {})
    arpa.write_text("".join(f"{line}\n" for lines in model.arpa() for line in lines))


def perplexity(arguments: Namespace, scratch: Path) -> None:
    """Each model is scored by the kenlm package, from its ARPA file."""
    lmplz, arpa = required(arguments.lmplz, "--lmplz"), scratch / "model.arpa"
    text, held_out = split_lines(brown_text(arguments, scratch), scratch)
    lines = held_out.read_text().splitlines()

    def row(name: str, order: int, cost: str = "", ours: Path | None = None) -> list[object]:
        model, difference = kenlm.Model(str(arpa)), ""
        by_line = [list(model.full_scores(line)) for line in lines]
        logs, _, unknown = np.array([token for own in by_line for token in own]).T
        if ours is not None:
            unsupnlp("lm", "--load", ours, held_out, "-o", scratch / "scores")
            theirs = [sum(token[0] for token in own) for own in by_line]
            difference = f"{np.abs(np.loadtxt(scratch / 'scores') - theirs).max():.5f}"
        fits = (f"{10 ** -own.mean():.1f}" for own in (logs, logs[unknown == 0]))
        return [order, name, *fits, cost, difference]

    def rows(order: int):
        plain_kneser_ney(text, order, arpa)
        yield row("Plain interpolated Kneser-Ney", order)
        cost = measure(lmplz, "-o", order, "-S", "1G", "--text", text, stdout=arpa)
        yield row("`lmplz`", order, f"{cost.cpu:.0f} s")
        for name in ("kneser-ney", "pitman-yor"):
            files = "--save", scratch / "model.npz", "--arpa", arpa
            cost = unsupnlp("lm", text, "--order", order, "--model", name, *files)
            yield row(f"`{name}`", order, f"{cost.cpu:.0f} s", files[1])

    header = ["Order", "Model", "Perplexity", "Of known words", "CPU", "Most that a line differs"]
    print_table(header, (each for order in (3, 5) for each in rows(order)))


if __name__ == "__main__":
    main(__doc__, [perplexity], lmplz="the program of kpu/kenlm")
