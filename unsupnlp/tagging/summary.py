"""What a tagger has learned, as rows and as the lines of `unsupnlp show`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.tagging.tagger import Tagger

_WORDS = 12
_SUFFIXES = 6
_NEXT = 4
_LEAST_TYPES_FOR_SUFFIX = 3
_LEAST_SUFFIX_LIFT = 1.5  # how many times commoner in a tag than chance would make it
_LEAST_NEXT_PROBABILITY = 0.005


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


def summarize(tagger: Tagger) -> Iterator[TagSummary]:
    counts = tagger.emissions * tagger.sizes
    own_tags = counts.argmax(axis=1)
    suffixes: list[Counter[str]] = [Counter() for _ in tagger.tags]
    for word, tag in zip(tagger.words, own_tags.tolist(), strict=True):
        suffixes[tag].update(word[-size:] for size in (1, 2, 3) if len(word) > size + 1)
    everywhere = sum(suffixes, Counter[str]())
    names = [*tagger.tags, "end"]
    for tag, name in enumerate(tagger.tags):
        commonest = np.argsort(-counts[:, tag], kind="stable")[:_WORDS]
        present = (counts[commonest, tag] >= 0.5) | (own_tags[commonest] == tag)
        following = np.argsort(-tagger.transitions[tag], kind="stable")[:_NEXT]
        successors = [(names[other], float(tagger.transitions[tag, other])) for other in following]
        types = int((own_tags == tag).sum())
        yield TagSummary(
            name,
            float(tagger.sizes[tag] / max(1, tagger.sizes.sum())),
            types,
            [tagger.words[word] for word in commonest[present]],
            _distinctive(suffixes[tag], everywhere, types / len(tagger.words)),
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


def summary(tagger: Tagger) -> list[dict[str, Any]]:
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
        for tag in summarize(tagger)
    ]


def describe(tagger: Tagger) -> Iterator[str]:
    yield f"A tagger: {len(tagger.tags)} tags, {len(tagger.words):,} words"
    for tag in summarize(tagger):
        yield ""
        yield f"Tag {tag.name}: {tag.share:.1%} of tokens, {tag.types:,} words"
        if tag.words:
            yield "  words     " + "  ".join(tag.words)
        if tag.suffixes:
            yield "  suffixes  " + "  ".join(f"-{suffix}" for suffix in tag.suffixes)
        if tag.words:
            likely = (f"{name} ({share:.0%})" for name, share in tag.following)
            yield "  next      " + "  ".join(likely)
