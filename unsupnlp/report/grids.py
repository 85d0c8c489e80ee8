"""Shaded grids: heat maps, and links."""

from collections.abc import Collection, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from unsupnlp.report.page import Content, drawing, tag, text_width

MOST_IN_A_GRID = 100
ROOT_SHADE = "The shade is the square root of the probability."

_CELL = 20
_LEAST_SHADE = 0.02


def grid(
    rows: Sequence[str],
    columns: Sequence[str],
    shares: NDArray[Any],
    chosen: Collection[tuple[int, int]] = (),
    power: float = 1.0,
) -> Element:
    """A cell's shade is its share to this `power`. The `chosen` ones have a frame."""
    left, top = (max(map(text_width, names), default=0) + 10 for names in (rows, columns))
    width, height = _CELL * len(columns), _CELL * len(rows)
    parts: list[Content] = [tag("rect", x=left, y=top, width=width, height=height, kind="wash")]
    for row, name in enumerate(rows):
        parts.append(tag("text", name, x=left - 6, y=top + _CELL * row + 14, kind="end"))
    for column, name in enumerate(columns):
        turn = f"translate({left + _CELL * column + 14:.0f} {top - 6:.0f}) rotate(-90)"
        parts.append(tag("text", name, transform=turn))

    def cell(row: int, column: int, *title: Content, **looks: str | float) -> Element:
        x, y = left + _CELL * column + 1, top + _CELL * row + 1
        return tag("rect", title, x=x, y=y, width=_CELL - 2, height=_CELL - 2, **looks)

    for row, column in np.argwhere(shares**power >= _LEAST_SHADE).tolist():
        share = float(shares[row, column])
        title = tag("title", f"{rows[row]} → {columns[column]}: {share:.1%}")
        parts.append(cell(row, column, title, kind="mark", fill_opacity=min(1, share**power)))
    parts += [cell(row, column, kind="chosen") for row, column in chosen]
    return drawing(left + width + 2, top + height + 2, parts)
