"""The rows and lines that `show` gives of a posterior."""

from collections.abc import Iterator

import numpy as np

from unsupnlp.compiler.estimates import Estimate, Words
from unsupnlp.compiler.posterior import Posterior
from unsupnlp.model import Row

MOST_ELEMENTS = 10_000
SHOWN_ROWS = 50
SHOWN_IN_A_ROW = 10


def _picked(estimate: Estimate, row: int, words: Words, most: int) -> list[int]:
    """The positions of a row's first elements, or if it is over words, of its greatest."""
    first, end = estimate.shape.starts[-1][row : row + 2].tolist()
    if estimate.sizes[-1] not in words:
        return list(range(first, min(end, first + most)))
    order = np.argsort(-estimate.mean[first:end], kind="stable")[:SHOWN_IN_A_ROW]
    return [first + offset for offset in order.tolist()]


def _row_count(estimate: Estimate) -> int:
    return estimate.shape.leading(estimate.shape.rank - 1).size


def rows(posterior: Posterior) -> list[Row]:
    found = []
    for name, estimate in posterior.estimates.items():
        positions = [] if estimate.shape.rank else [0]
        for row in range(_row_count(estimate) if estimate.shape.rank else 0):
            if len(positions) < MOST_ELEMENTS:
                positions += _picked(estimate, row, posterior.words, MOST_ELEMENTS)
        for position in positions[:MOST_ELEMENTS]:
            deviation = None if estimate.deviation is None else float(estimate.deviation[position])
            index, mean = estimate.labels(position, posterior.words), float(estimate.mean[position])
            found.append({"variable": name, "index": index, "mean": mean, "sd": deviation})
    return found


def shown_rows(estimate: Estimate, words: Words) -> Iterator[tuple[str, list[str]]]:
    """The first rows of a variable: each one's indices, and some of its elements."""
    rank = estimate.shape.rank

    def element(position: int) -> str:
        text = f"{estimate.mean[position]:.4g}"
        if rank and estimate.sizes[-1] in words:
            return f"{estimate.labels(position, words)[-1]} {text}"
        if estimate.deviation is None or estimate.is_distribution:
            return text
        return f"{text} ± {estimate.deviation[position]:.2g}"

    if not rank:
        yield "", [element(0)]
        return
    lengths = estimate.shape.lengths(-1)
    for row in range(min(len(lengths), SHOWN_ROWS)):
        shown = list(map(element, _picked(estimate, row, words, SHOWN_IN_A_ROW)))
        more = ["…"] if lengths[row] > len(shown) else []
        yield ",".join(estimate.labels(row, words, rank - 1)), shown + more
    if len(lengths) > SHOWN_ROWS:
        yield "…", [f"{len(lengths):,} rows in all"]


def note(posterior: Posterior, name: str) -> str:
    estimate = posterior.estimates.get(name)
    r_hat = "" if estimate is None or estimate.r_hat is None else f"; R-hat {estimate.r_hat:.2f}"
    return posterior.updates[name] + r_hat + ("; not kept" if estimate is None else "")


def lines(posterior: Posterior) -> Iterator[str]:
    def counted(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    runs = f"{counted(posterior.chains, 'chain')} of {counted(posterior.sweeps, 'draw')}"
    r_hat = "" if posterior.r_hat is None else f", R-hat {posterior.r_hat:.2f}"
    yield f"A posterior: {counted(len(posterior.updates), 'variable')}, {runs}{r_hat}"
    for name in posterior.updates:
        yield ""
        yield f"{name}: {note(posterior, name)}"
        if name in posterior.estimates:
            for index, elements in shown_rows(posterior.estimates[name], posterior.words):
                yield f"{index:>6}  {'  '.join(elements)}"
