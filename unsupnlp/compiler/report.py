"""What a report says of a posterior."""

import logging
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.posterior import Posterior
from unsupnlp.compiler.summary import note, shown_rows
from unsupnlp.errors import argument
from unsupnlp.report.page import drawing, section, table, tag, words

log = logging.getLogger(__name__)

_WIDTH, _HEIGHT, _MARGIN = 640, 90, 80
_MOST_POINTS = 400


def sections(posterior: Posterior, sample: Any) -> Iterator[Element]:
    if sample is not None:
        log.warning("a posterior is of its own data, so the report leaves out %s", argument("data"))
    rows = ([name, note(posterior, name)] for name in posterior.updates)
    yield section("Variables", "", table(["Variable", "Update"], rows))
    for name, estimate in posterior.estimates.items():
        cells = (
            [words([index]), words(own)] for index, own in shown_rows(estimate, posterior.words)
        )
        means = table(["Index", "Posterior mean"], cells)
        if estimate.draws is not None and estimate.draws.ndim == 2:
            yield section(name, "Each line is a chain's draws.", means, _traces(estimate.draws))
        else:
            yield section(name, "", means)


def _traces(draws: NDArray[Any]) -> Element:
    shown = draws[:, :: -(-draws.shape[1] // _MOST_POINTS)].astype(np.float64)
    least, most = shown.min(), shown.max()
    xs = np.linspace(_MARGIN, _WIDTH, shown.shape[1])
    heights = (_HEIGHT - 10) * (most - shown) / (most - least or 1) + 5
    lines = []
    for ys in heights:
        points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
        lines.append(
            tag("polyline", points=points, fill="none", stroke="currentColor", opacity=0.5)
        )
    ends = (
        tag("text", f"{value:.4g}", x=0, y=y) for value, y in ((most, 12), (least, _HEIGHT - 2))
    )
    return drawing(_WIDTH, _HEIGHT, lines, ends)
