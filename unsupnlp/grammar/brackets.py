"""Trees for a text that has only word classes, from which a grammar can then be learned.

Punctuation cuts each sentence into stretches. Function words are commoner at one end of stretches
than at the other, and phrases branch away from that end; say it is the start. Then:

- A word *binds* if what follows it is seldom a function word or a mark, as with articles and
  adjectives. Prepositions, pronouns and verbs do not.
- A class is *nominal* if it is no function class, and often follows a word that binds.
- A *chunk* is a run in which each word binds or is nominal, and each but the first is nominal.

Each chunk is a phrase, and so is each stretch from any chunk's start to its own end.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.corpus.punctuation import Bare, rarities, relative_means
from unsupnlp.formats.sentence import Bracket, Sentence
from unsupnlp.spool import Flat

Flags = NDArray[np.bool_]

# Each of these is a rate in a class or word, over the rate in the whole text.
_FUNCTION_FREQUENCY = 0.95  # of its logarithm
_BINDING_STOPS = 0.35
_NOMINAL_AFTER_BINDER = 1.4


@dataclass(frozen=True)
class Phrasing:
    """Arrays by bare token, in the order of branching: reversed, unless that is rightward."""

    ends_stretch: Flags
    joins_next: Flags


def branches_right(corpus: Corpus, bare: Bare) -> bool:
    rarity = np.log(rarities(corpus, bare))
    return bool(rarity[bare.is_first].sum() <= rarity[bare.is_last].sum())


def phrasing(
    corpus: Corpus, classes: NDArray[np.uint16], bare: Bare, rightward: bool, chunks: bool
) -> Phrasing:
    own, count = classes[bare.places].astype(np.intp), int(classes.max()) + 1
    rarity = rarities(corpus, bare)
    order = slice(None, None, 1 if rightward else -1)
    is_last = (bare.is_last if rightward else bare.is_first)[order]
    own, words = own[order], corpus.tokens[bare.places][order].astype(np.int64)

    def by_class(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return relative_means(values, own, count)[own]

    is_function = by_class(-np.log(rarity[order])) > _FUNCTION_FREQUENCY
    stops = is_last | np.roll(is_function, -1)
    _, firsts, entries = np.unique(words * count + own, return_index=True, return_inverse=True)
    binds = (
        relative_means(stops, entries, len(firsts), by_class(stops)[firsts], 20) < _BINDING_STOPS
    )
    binds = binds[entries]
    nominal = ~is_function & (by_class(np.roll(binds & ~is_last, 1)) > _NOMINAL_AFTER_BINDER)
    joins_next = ~is_last & (binds | nominal) & np.roll(nominal, -1) & chunks
    return Phrasing(is_last, joins_next)


def runs(joins_next: Sequence[bool]) -> list[tuple[int, int]]:
    ends = (place for place, joins in enumerate(joins_next, 1) if not joins)
    return list(itertools.pairwise([0, *ends]))


def phrases(ends_stretch: Flags, joins_next: Flags) -> Iterator[tuple[str, int, int, int]]:
    """One sentence's phrases, each after those inside it: kind, head, start and end."""
    stretch_end = len(ends_stretch)
    for start, end in reversed(runs(joins_next.tolist())):
        stretch_end = end if ends_stretch[end - 1] else stretch_end
        if end - start > 1:
            yield "N", end - 1, start, end
        if end < stretch_end:
            yield "P", end - 1, start, stretch_end


def induced_trees(corpus: Corpus, classes: Flat, chunks: bool = True) -> Iterator[Sentence]:
    """A tree for each sentence. A label is N for a chunk or else P, and its head's class.

    A large corpus is taken a piece at a time, and all pieces branch the same way.
    """
    sample, done = corpus.sample(), 0
    rightward = branches_right(sample, Bare.of(sample))
    for piece in corpus.pieces():
        yield from _trees(piece, classes[done : (done := done + piece.size)], rightward, chunks)


def _trees(
    corpus: Corpus, classes: NDArray[np.uint16], rightward: bool, chunks: bool
) -> Iterator[Sentence]:
    bare, tokens = Bare.of(corpus), corpus.tokens
    found = phrasing(corpus, classes, bare, rightward, chunks)
    bounds = np.searchsorted(bare.places, corpus.offsets).tolist()
    for number, (first, stop) in enumerate(itertools.pairwise(corpus.offsets.tolist())):
        start, end = bounds[number : number + 2]
        places = (bare.places[start:end] - first).tolist()
        if not rightward:
            start, end, places = len(bare.places) - end, len(bare.places) - start, places[::-1]
        tags = list(map(str, classes[first:stop].tolist()))
        brackets: list[Bracket] = []
        for kind, head, i, j in phrases(found.ends_stretch[start:end], found.joins_next[start:end]):
            left, right = sorted((places[i], places[j - 1]))
            brackets.append((kind + tags[places[head]], left, right + 1))
        brackets.sort(key=lambda bracket: (bracket[2], -bracket[1]))
        words = [corpus.words[token] for token in tokens[first:stop].tolist()]
        yield Sentence(number + 1, {"FORM": words, "XPOS": tags}, "penn", brackets=brackets)
