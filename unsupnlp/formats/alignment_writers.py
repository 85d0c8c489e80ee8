"""Links with more than `i-j` can hold: GIZA++'s A3, NAACL, JSON lines, Marian's shortlist."""

import json
import math
from collections.abc import Iterator, Sequence

from unsupnlp.formats.bitext import Pair
from unsupnlp.formats.links import Link

LEAST_PROBABILITY = 1e-3


def shortlist_line(source: str, target: str, probability: float) -> str:
    return f"{target} {source} {probability:.6g}\n"


def giza(number: int, pair: Pair, links: Sequence[Link], log_probability: float) -> Iterator[str]:
    """Three lines: a header, the target, and each source word with its target words, from 1."""
    source, target = ([word.replace(" ", "_") for word in side] for side in pair)
    linked: list[list[int]] = [[] for _ in source]
    for i, j in links:
        linked[i].append(j)
    unlinked = sorted(set(range(len(target))).difference(j for _, j in links))
    exponent = math.floor(log_probability / math.log(10))  # too small for a float, often
    score = f"{math.exp(log_probability - exponent * math.log(10)):.5f}e{exponent:+03d}"
    lengths = f"source length {len(source)} target length {len(target)}"
    yield f"# Sentence pair ({number}) {lengths} alignment score : {score}"
    yield " ".join(target)
    yield " ".join(
        f"{word} ({{ {''.join(f'{j + 1} ' for j in places)}}})"
        for word, places in zip(["NULL", *source], [unlinked, *linked], strict=True)
    )


def naacl(number: int, links: Sequence[Link], posteriors: Sequence[float]) -> Iterator[str]:
    for (i, j), posterior in zip(links, posteriors, strict=True):
        yield f"{number} {i + 1} {j + 1} S {max(posterior, 1e-4):.4f}"


def json_error(line: int, cause: str) -> str:
    return json.dumps({"error": cause, "line": line})


def json_line(
    pair: Pair, links: Sequence[Link], posteriors: Sequence[float], scores: Sequence[float]
) -> str:
    record = {
        "source": pair[0],
        "target": pair[1],
        "links": links,
        "posteriors": [round(posterior, 4) for posterior in posteriors],
        "scores": [round(score, 4) for score in scores],
    }
    # Some readers of lines end one at these characters.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(record, ensure_ascii=False).translate(breaks)
