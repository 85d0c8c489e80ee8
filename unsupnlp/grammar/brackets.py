"""Trees for a text that has only word classes, from which a grammar can then be learned.

Punctuation cuts each sentence into segments. Function words are commoner at one end of segments
than at the other, and phrases branch away from that end; say it is the start. Then:

- A word is a *premodifier* if what follows it is seldom a function word or punctuation, as with
  articles and adjectives. Prepositions, pronouns and verbs are not.
- A class is *nominal* if it is no function class, and often follows a premodifier.
- A *chunk* is a run of premodifiers and nominals, in which each word but the first is nominal.

Each chunk is a phrase, and so is the run from any chunk's start to the end of its segment.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.corpus.punctuation import StrippedText, inverse_frequencies, relative_means
from unsupnlp.formats.sentence import Bracket, Sentence
from unsupnlp.spool import Flat

Flags = NDArray[np.bool_]

# Each threshold is a rate in a class or word, over the rate in the whole text. They were tuned on
# the dev parts of GUM and CRAFT, which are both English.
_FUNCTION_LOG_FREQUENCY = 0.95
_PREMODIFIER_BEFORE_BOUNDARY = 0.35
_NOMINAL_AFTER_PREMODIFIER = 1.4
# How many tokens' worth of its class's rate a word's own rate is smoothed with.
_CLASS_STRENGTH = 20


@dataclass(frozen=True)
class _Chunking:
    """Flags for each stripped token. They are in reverse order if phrases branch to the left."""

    ends_segment: Flags
    joins_next: Flags


def induced_trees(corpus: Corpus, classes: Flat, chunks: bool = True) -> Iterator[Sentence]:
    """A tree for each sentence, given each token's class. With no `chunks`, trees only branch.

    A label is N for a chunk or else P, and then its head's class. A large corpus is taken a piece
    at a time, and all pieces branch the same way.
    """
    rightward = _branches_right(corpus.sample())
    start = 0
    for piece in corpus.pieces():
        end = start + piece.size
        yield from _trees(piece, classes[start:end], rightward, chunks)
        start = end


def runs(joins_next: Sequence[bool]) -> list[tuple[int, int]]:
    """The start and end of each run of tokens that are joined together."""
    ends = (place for place, joins in enumerate(joins_next, 1) if not joins)
    return list(itertools.pairwise([0, *ends]))


def _branches_right(corpus: Corpus) -> bool:
    """Whether segments start with commoner words than they end with."""
    stripped = StrippedText.of(corpus)
    rarity = np.log(inverse_frequencies(corpus, stripped))
    return bool(rarity[stripped.is_first].sum() <= rarity[stripped.is_last].sum())


def _chunking(
    corpus: Corpus,
    all_classes: NDArray[np.uint16],
    stripped: StrippedText,
    rightward: bool,
    chunks: bool,
) -> _Chunking:
    order = slice(None, None, 1 if rightward else -1)
    is_last = (stripped.is_last if rightward else stripped.is_first)[order]
    if not chunks:
        return _Chunking(is_last, np.zeros_like(is_last))
    class_count = int(all_classes.max()) + 1
    classes = all_classes[stripped.positions].astype(np.intp)[order]
    words = corpus.tokens[stripped.positions][order].astype(np.int64)

    def class_rate(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return relative_means(values, classes, class_count)[classes]

    log_frequencies = -np.log(inverse_frequencies(corpus, stripped)[order])
    is_function = class_rate(log_frequencies) > _FUNCTION_LOG_FREQUENCY

    before_boundary = is_last | np.roll(is_function, -1)
    keys = words * class_count + classes
    _, firsts, entries = np.unique(keys, return_index=True, return_inverse=True)
    prior = class_rate(before_boundary)[firsts]
    boundary_rates = relative_means(before_boundary, entries, len(firsts), prior, _CLASS_STRENGTH)
    is_premodifier = (boundary_rates < _PREMODIFIER_BEFORE_BOUNDARY)[entries]

    after_premodifier = np.roll(is_premodifier & ~is_last, 1)
    is_nominal = ~is_function & (class_rate(after_premodifier) > _NOMINAL_AFTER_PREMODIFIER)
    joins_next = ~is_last & (is_premodifier | is_nominal) & np.roll(is_nominal, -1)
    return _Chunking(is_last, joins_next)


def _phrases(ends_segment: Flags, joins_next: Flags) -> Iterator[tuple[str, int, int, int]]:
    """One sentence's phrases, each after those inside it: kind, head, start and end."""
    segment_end = len(ends_segment)
    for start, end in reversed(runs(joins_next.tolist())):
        if ends_segment[end - 1]:
            segment_end = end
        if end - start > 1:
            yield "N", end - 1, start, end
        if end < segment_end:
            yield "P", end - 1, start, segment_end


def _trees(
    corpus: Corpus, classes: NDArray[np.uint16], rightward: bool, chunks: bool
) -> Iterator[Sentence]:
    stripped = StrippedText.of(corpus)
    tokens = corpus.tokens
    chunking = _chunking(corpus, classes, stripped, rightward, chunks)
    total = len(stripped.positions)
    bounds = np.searchsorted(stripped.positions, corpus.offsets).tolist()
    for number, (first, stop) in enumerate(itertools.pairwise(corpus.offsets.tolist())):
        start, end = bounds[number : number + 2]
        positions = (stripped.positions[start:end] - first).tolist()
        span = slice(start, end)
        if not rightward:
            span = slice(total - end, total - start)
            positions.reverse()
        tags = list(map(str, classes[first:stop].tolist()))
        brackets: list[Bracket] = []
        for kind, head, i, j in _phrases(chunking.ends_segment[span], chunking.joins_next[span]):
            left, right = sorted((positions[i], positions[j - 1]))
            brackets.append((kind + tags[positions[head]], left, right + 1))
        brackets.sort(key=lambda bracket: (bracket[2], -bracket[1]))
        words = [corpus.words[token] for token in tokens[first:stop].tolist()]
        yield Sentence({"FORM": words, "XPOS": tags}, "penn", line=number + 1, brackets=brackets)
