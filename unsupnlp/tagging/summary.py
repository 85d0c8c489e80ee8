"""What a tagger has learned, as rows and as the lines of `unsupnlp show`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WORDS = 12
_SUFFIXES = 6
_NEXT = 4
_LEAST_TYPES_FOR_SUFFIX = 3
_LEAST_SUFFIX_LIFT = 1.5  # how many times commoner in a tag than chance would make it
_LEAST_NEXT_PROBABILITY = 0.005


@dataclass(frozen=True)
class Usage:
    """How a tagger tagged its training text. Tags and words have the commonest first."""

    tags: list[str]
    words: list[str]
    counts: NDArray[np.float32]
    """By word and tag."""
    sizes: NDArray[np.float32]
    transitions: NDArray[np.float32]
    """From row to column. The last row starts a sentence; its column ends one."""


@dataclass(frozen=True)
class TagSummary:
    name: str
    share: float
    """The tag's share of the training tokens."""
    types: int
    """How many words have this as their commonest tag."""
    words: list[str]
    suffixes: list[str]
    following: list[tuple[str, float]]
    """The tags that are likeliest to come next, with their probabilities."""


def summarize(usage: Usage) -> Iterator[TagSummary]:
    counts = usage.counts
    own_tags = counts.argmax(axis=1)
    suffixes: list[Counter[str]] = [Counter() for _ in usage.tags]
    for word, tag in zip(usage.words, own_tags.tolist(), strict=True):
        suffixes[tag].update(word[-size:] for size in (1, 2, 3) if len(word) > size + 1)
    everywhere = sum(suffixes, Counter[str]())
    names = [*usage.tags, "end"]
    for tag, name in enumerate(usage.tags):
        commonest = np.argsort(-counts[:, tag], kind="stable")[:_WORDS]
        present = (counts[commonest, tag] >= 0.5) | (own_tags[commonest] == tag)
        following = np.argsort(-usage.transitions[tag], kind="stable")[:_NEXT]
        successors = [(names[other], float(usage.transitions[tag, other])) for other in following]
        types = int((own_tags == tag).sum())
        yield TagSummary(
            name,
            float(usage.sizes[tag] / max(1, usage.sizes.sum())),
            types,
            [usage.words[word] for word in commonest[present]],
            _distinctive(suffixes[tag], everywhere, types / len(usage.words)),
            [(other, share) for other, share in successors if share >= _LEAST_NEXT_PROBABILITY],
        )


def _distinctive(suffixes: Counter[str], everywhere: Counter[str], share: float) -> list[str]:
    """The suffixes that most set a tag apart, none of them the end of another."""
    surprise = {
        suffix: count * np.log(count / (share * everywhere[suffix]))
        for suffix, count in suffixes.items()
        if count >= max(_LEAST_TYPES_FOR_SUFFIX, _LEAST_SUFFIX_LIFT * share * everywhere[suffix])
    }
    kept: list[str] = []
    for suffix in sorted(surprise, key=surprise.__getitem__, reverse=True):
        if not any(suffix.endswith(other) or other.endswith(suffix) for other in kept):
            kept.append(suffix)
    return kept[:_SUFFIXES]


def summary(usage: Usage) -> list[dict[str, Any]]:
    """A row for each tag, commonest first."""
    return [
        {
            "tag": tag.name,
            "share": tag.share,
            "types": tag.types,
            "words": tag.words,
            "suffixes": tag.suffixes,
            "next": [name for name, _ in tag.following],
        }
        for tag in summarize(usage)
    ]


def describe(usage: Usage, encoder: object = None) -> Iterator[str]:
    yield f"A tagger: {len(usage.tags)} tags, {len(usage.words):,} words"
    if encoder is not None:
        yield f"Its encoder: {encoder}"
    for tag in summarize(usage):
        yield ""
        yield f"Tag {tag.name}: {tag.share:.1%} of tokens, {tag.types:,} words"
        if tag.words:
            yield "  words     " + "  ".join(tag.words)
        if tag.suffixes:
            yield "  suffixes  " + "  ".join(f"-{suffix}" for suffix in tag.suffixes)
        if tag.words:
            likely = (f"{name} ({share:.0%})" for name, share in tag.following)
            yield "  next      " + "  ".join(likely)
