"""The training curve, with its stages marked."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from unsupnlp.report.page import Content, drawing, section, table, tag, text_width
from unsupnlp.training.trace import Record

_WIDTH, _HEIGHT, _MARGIN, _TOP = 960, 230, 110, 24
_MOST_POINTS = 400
_MEASURES = {"log_likelihood": "log-likelihood", "score": "score"}


@dataclass
class _Stage:
    name: str
    chains: list[list[Record]] = field(default_factory=list)

    @property
    def length(self) -> int:
        return max(map(len, self.chains))


def _stages(records: Sequence[Record]) -> list[_Stage]:
    """Chains' lines are interleaved in a trace, and the nth run of a stage in each is one stage."""
    runs: defaultdict[object, list[list[Record]]] = defaultdict(list)
    stages: dict[tuple[str, int, bool], _Stage] = {}
    seen: Counter[tuple[object, str]] = Counter()
    for record in records:
        chain, name = record.get("chain"), record["stage"]
        own = runs[chain]
        if not own or own[-1][-1]["stage"] != name or record["iteration"] == 1:
            own.append([])
            seen[chain, name] += 1
            key = name, seen[chain, name], chain is None
            stages.setdefault(key, _Stage(name)).chains.append(own[-1])
        own[-1].append(record)
    return list(stages.values())


def training(records: Sequence[Record]) -> Element:
    stages = _stages(records)
    note = (
        "Each band is a stage, and each line a chain. Stages fit different models, so compare "
        "log-likelihoods only within one; the table draws each to its own scale."
    )
    charts = (_chart(stages, measure) for measure in _MEASURES if _values(stages, measure))
    header = "Stage", "Iterations", "Seconds", "First log-likelihood", "Last", ""
    return section("Training", note, charts, table(header, map(_row, stages)))


def _values(stages: Sequence[_Stage], measure: str) -> list[float]:
    records = (record for stage in stages for chain in stage.chains for record in chain)
    return [record[measure] for record in records if math.isfinite(record.get(measure, math.nan))]


def _row(stage: _Stage) -> list[Content]:
    best = max(stage.chains, key=lambda chain: float(chain[-1]["log_likelihood"]))
    values = _values([stage], "log_likelihood") or [0]
    lines = _lines(stage, "log_likelihood", (2, 158), (20, 2), (min(values), max(values)))
    seconds = sum(record["seconds"] for record in best)
    ends = (f"{record['log_likelihood']:,.1f}" for record in (best[0], best[-1]))
    spark = tag("svg", lines, width=160, height=22)
    return [stage.name, f"{len(best):,}", f"{seconds:,.1f}", *ends, spark]


def _chart(stages: Sequence[_Stage], measure: str) -> Element:
    values, bottom = _values(stages, measure), _TOP + _HEIGHT
    low, high = min(values), max(values)
    shares = np.sqrt([stage.length for stage in stages])  # so that a short stage can be seen
    edges = _MARGIN + _WIDTH * np.hstack([0, shares.cumsum()]) / shares.sum()
    parts: list[Content] = []
    for number, (stage, (left, right)) in enumerate(
        zip(stages, itertools.pairwise(edges), strict=True)
    ):
        title = tag("title", f"{stage.name}: {stage.length:,} iterations")
        kind = "rule" if number % 2 else "wash"
        parts.append(
            tag("rect", title, x=left, y=_TOP, width=right - left, height=_HEIGHT, kind=kind)
        )
        fits = text_width(stage.name) <= right - left
        turn = {"transform": f"rotate(-90 {(left + right) / 2 + 4:.0f} {bottom - 4})"}
        place = (
            {"x": (left + right) / 2, "y": _TOP - 7, "kind": "middle"}
            if fits
            else {"x": (left + right) / 2 + 4, "y": bottom - 4, "kind": "soft", **turn}
        )
        parts.append(tag("text", stage.name, **place))
        parts.append(
            _lines(stage, measure, (left + 3, right - 3), (bottom - 8, _TOP + 8), (low, high))
        )
    digits = 0 if high - low > 40 else 2
    for share in np.linspace(0, 1, 5 if high > low else 1):
        label, y = f"{low + share * (high - low):,.{digits}f}", bottom - 4 - share * (_HEIGHT - 16)
        parts.append(tag("text", label, x=_MARGIN - 6, y=y, kind="soft end"))
    name = tag("text", f"{_MEASURES[measure]}, by iteration", x=_MARGIN, y=bottom + 16, kind="soft")
    return tag("div", drawing(_MARGIN + _WIDTH + 2, bottom + 22, parts, name), kind="chart")


def _lines(
    stage: _Stage,
    measure: str,
    across: tuple[float, float],
    up: tuple[float, float],
    scale: tuple[float, float],
) -> Iterator[Element]:
    for chain in stage.chains:
        values = np.array([record.get(measure, math.nan) for record in chain], float)
        places = np.flatnonzero(np.isfinite(values))
        if not len(places):
            continue
        places = places[np.linspace(0, len(places) - 1, min(len(places), _MOST_POINTS), dtype=int)]
        xs = np.interp(places, (0, stage.length - 1), across)
        if stage.length == 1:
            places, xs = places.repeat(2), np.mean(across) + np.array([-2, 2])
        points = zip(xs, np.interp(values[places], scale, up), strict=True)
        yield tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), kind="curve")
