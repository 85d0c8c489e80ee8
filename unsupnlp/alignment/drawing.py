"""One pair's posteriors, as a matrix and as a grid of shaded characters."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.decoding import posterior_grids
from unsupnlp.alignment.sides import Pair, batch_of
from unsupnlp.errors import InputError
from unsupnlp.formats.bitext import sides_of

_SHADES = ("· ", "░░", "▒▒", "▓▓", "██")


def mean_posteriors(aligner: Aligner, pair: Pair) -> NDArray[np.float32]:
    """The mean of the two directions' posteriors, with a row for each source word."""
    if not all(0 < len(side) <= aligner.max_length for side in pair):
        raise InputError(f"to be drawn, each side needs from 1 to {aligner.max_length} words")
    _, grids, _ = posterior_grids(aligner, batch_of(sides_of([pair])))
    forward, reverse = (grid.matrix(0)[:, 1:] for grid in grids)  # without the null word
    return np.asarray((forward.T + reverse).clip(0, 2) / 2)


def draw_grid(aligner: Aligner, pair: Pair) -> Iterator[str]:
    """A row for each source word. Labels follow the cells, so wide letters shift nothing."""
    source, target = pair
    darkest = len(_SHADES) - 1
    for word, row in zip(source, mean_posteriors(aligner, pair), strict=True):
        cells = "".join(_SHADES[round(darkest * posterior)] for posterior in row.tolist())
        yield f"{cells} {word}"
    for column in reversed(range(len(target))):
        yield "│ " * column + f"└ {target[column]}"
