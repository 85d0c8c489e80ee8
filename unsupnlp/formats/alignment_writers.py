"""Links with more than `i-j` can hold: GIZA++'s A3, NAACL, JSON lines, Marian's shortlist."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unsupnlp.formats.bitext import Pair
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.links import Link
from unsupnlp.formats.originals import Original, Span, merged
from unsupnlp.formats.pair_blocks import SEPARATOR, Pairs
from unsupnlp.formats.patterns import pattern

LEAST_PROBABILITY = 1e-3

# Some readers of lines end one at the first three, and UTF-8 cannot hold half of a surrogate pair.
_ESCAPED = pattern("[\x85\u2028\u2029\ud800-\udfff]")


def bitext_lines(pairs: Pairs) -> bytes:
    """Lines of `source ||| target`, which read back with as many tokens."""

    def joined(side: Lists) -> Column:
        tokens = side.values.changed(side.values.equals(SEPARATOR), lambda _: "¦¦¦")
        for blank in " \t\n":
            tokens = tokens.replaced(blank, "_")
        return Lists(tokens, side.offsets).joined()

    separators, ends = (Column.repeated(x, len(pairs[0])) for x in (f" {SEPARATOR} ", "\n"))
    return Column.joined([joined(pairs[0]), separators, joined(pairs[1]), ends], "").data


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
    pair: Pair,
    links: Sequence[Link],
    posteriors: Sequence[float],
    scores: Sequence[float],
    original: Original,
    offsets: tuple[list[Span], list[Span]] | None,
) -> str:
    record: dict[str, Any] = {
        "source": pair[0],
        "target": pair[1],
        "links": links,
        "posteriors": [round(posterior, 4) for posterior in posteriors],
        "scores": [round(score, 4) for score in scores],
    }
    if offsets is not None:
        record |= {"source_text": original.source, "target_text": original.target}
        record |= {"source_offsets": offsets[0], "target_offsets": offsets[1]}
    texts = {"source": original.source, "target": original.target}
    others = {
        name: value for name, value in original.fields.items() if (name, value) not in texts.items()
    }
    return json_of(merged(record, others, "input_"))


def json_of(record: Mapping[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
