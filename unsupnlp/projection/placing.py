"""Where the spans of a source text go in its translation.

A target word gains the weight of its links into a span, and loses that of its other links. The
span goes to the run of words that gains most. Spans that nest in the source nest in the target, and
those that lie apart stay apart, with the surest placed first.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from unsupnlp.formats.originals import Span
from unsupnlp.formats.splitting.characters import UNSPACED_LETTER
from unsupnlp.projection.sounds import transcription

Weighted = tuple[int, int, float]
"""A link's source word, its target word, and its weight from 0 to 1."""

_EVERYTHING = 0, 1 << 62
_BRACKETS = {"(": ")", "[": "]", "（": "）", "«": "»", "《": "》", "「": "」"}
# These two were tuned on the names of the PUD treebanks.
_COST_PER_WORD = 0.2
_COST_IF_NO_NAME = 0.4  # of a word in lower case, for a span whose words all have capitals
_MOST_WEIGHT_IF_UNLINKED = 0.3
_MOST_GROWTH = 2  # a span with no links may fill a gap that has so many more words
_SEARCHED_WORDS = 60  # on each side, for a name's transcription


class Text:
    """A text and its words, between which alone a span may start or end."""

    def __init__(self, text: str, words: Sequence[Span]) -> None:
        self.text = text
        self.starts, self.ends = [start for start, _ in words], [end for _, end in words]
        self.words = [text[start:end] for start, end in words]
        self.has_no_spaces = bool(UNSPACED_LETTER.search(text))

    def overlapping(self, span: Span) -> range:
        first = bisect.bisect_right(self.ends, span[0])
        return range(
            first, first if span[0] == span[1] else bisect.bisect_left(self.starts, span[1])
        )

    def is_mark(self, word: int) -> bool:
        return not any(map(str.isalnum, self.words[word]))


@dataclass(eq=False)
class Node:
    """A span of the source, with those inside it, and in the end its `place` in the target."""

    index: int
    span: Span
    children: list["Node"] = field(default_factory=list)
    place: Span | None = None
    words: range = range(0)


class Placer:
    """Places the spans of one pair."""

    def __init__(self, source: Text, target: Text, links: Iterable[Weighted]) -> None:
        self._source, self._target = source, target
        self._links: list[list[tuple[int, float]]] = [[] for _ in source.words]
        self._totals = [0.0] * len(target.words)
        for one, other, weight in links:
            self._links[one].append((other, weight))
            self._totals[other] += weight

    def placed(
        self, spans: Sequence[Span], may_cross: bool, fits: Callable[[Span], bool] = bool
    ) -> list[Node]:
        """The outermost of those that have a place, in the target's order, as their children are.

        If they `may_cross`, a span that crosses another in the source is placed by itself. A place
        must be one that `fits`.
        """
        roots = _forests(spans, may_cross)
        for root in roots:
            root.words, root.place = range(len(self._target.words)), (0, len(self._target.text))
        waiting = list(roots)
        while waiting:
            parent = waiting.pop()
            self._place_children(parent, fits)
            waiting += parent.children
        return [node for root in roots for node in root.children]

    def _place_children(self, parent: Node, fits: Callable[[Span], bool]) -> None:
        """A child that has no place leaves its own children to the parent."""
        done: list[Node] = []
        points: list[Node] = []
        taken: set[int] = set()
        waiting = parent.children
        while waiting:
            points += [node for node in waiting if not self._source.overlapping(node.span)]
            nodes = [node for node in waiting if self._source.overlapping(node.span)]
            nodes.sort(key=lambda node: -self._best_run(node, parent.words, taken)[0])
            waiting = []
            for node in nodes:
                _, run = self._best_run(node, parent.words, taken)
                place = (self._target.starts[run[0]], self._target.ends[run[-1]]) if run else None
                if place and fits(place):
                    node.words, node.place = run, place
                    taken.update(run)
                    done.append(node)
                else:
                    waiting += node.children
        for node in points if self._target.words else ():
            at = self._point(node, parent, done)
            node.place = at, at
        done += [node for node in points if node.place]
        parent.children = sorted(done, key=lambda node: (node.place, node.span))

    def _best_run(self, node: Node, within: range, taken: set[int]) -> tuple[float, range]:
        """How sure the best free run is, and its words, of which there may be none."""
        own = self._source.overlapping(node.span)
        if len(own) == len(self._source.words) and not taken:
            return 1, within

        def is_free(word: int) -> bool:
            return word in within and word not in taken

        if (copy := self._copy_of(own)) and all(map(is_free, copy)):
            return 1, copy
        weights: defaultdict[int, float] = defaultdict(float)
        for word, weight in itertools.chain.from_iterable(self._links[own.start : own.stop]):
            weights[word] += weight
        gains = {word: 2 * weight - self._totals[word] for word, weight in weights.items()}
        is_name = all(word[0].isupper() for word in self._source.words[own.start : own.stop])
        if is_name:
            for word in gains:
                gains[word] -= _COST_IF_NO_NAME * self._target.words[word][0].islower()
        gain, run = _highest_sum(gains, is_free, lambda word: -self._totals[word])
        if is_name and self._target.has_no_spaces:
            heard = self._by_sound(own, gains, is_free)
            gain, run = max((gain, run), heard, key=lambda found: found[0])
        run = self._without_marks(run, own)
        run = run or self._without_marks(self._gap(own, is_free), own)
        if not run and (free := [word for word in weights if is_free(word)]):
            best = max(free, key=weights.__getitem__)
            run = self._without_marks(range(best, best + 1), own)
        return gain / len(own), self._with_brackets(run, is_free)

    def _by_sound(
        self, own: range, gains: dict[int, float], is_free: Callable[[int], bool]
    ) -> tuple[float, range]:
        """The best transcription of a name, near its best link or else its place in the source."""
        words = self._target.words
        likely = own.start * len(words) // len(self._links)
        likely = max(gains, key=gains.__getitem__, default=likely)
        near = filter(is_free, range(likely - _SEARCHED_WORDS, likely + _SEARCHED_WORDS))
        name = "".join(self._source.words[own.start : own.stop])
        return transcription(name, words, {x: gains.get(x, -self._totals[x]) for x in near})

    def _copy_of(self, own: range) -> range:
        """Where the target repeats a name or a number, if each side has it just once."""
        words = self._source.words[own.start : own.stop]
        is_capitalised = own.start == 0 and len(own) == 1 and words[0].istitle()
        if is_capitalised or not any(word[0].isupper() or word[0].isdigit() for word in words):
            return range(0)
        source, target = (_runs_of(words, side.words) for side in (self._source, self._target))
        return (
            range(target[0], target[0] + len(own)) if len(source) == len(target) == 1 else range(0)
        )

    def _without_marks(self, run: range, own: range) -> range:
        """A run starts or ends in punctuation only if the span does."""
        while run and self._target.is_mark(run[0]) and not self._source.is_mark(own[0]):
            run = run[1:]
        while run and self._target.is_mark(run[-1]) and not self._source.is_mark(own[-1]):
            run = run[:-1]
        return run

    def _is_unlinked(self, word: int) -> bool:
        return self._totals[word] < _MOST_WEIGHT_IF_UNLINKED

    def _strongest(self, source_word: int) -> int | None:
        word, weight = max(self._links[source_word], key=lambda link: link[1], default=(0, 0))
        return word if weight >= _MOST_WEIGHT_IF_UNLINKED else None

    def _gap(self, own: range, is_free: Callable[[int], bool]) -> range:
        """The unlinked words between the translations of the words on either side of a span."""
        is_last = own.stop == len(self._links)
        before = self._strongest(own.start - 1) if own.start else -1
        after = len(self._totals) if is_last else self._strongest(own.stop)
        if before is None or after is None or after - before - 1 > len(own) + _MOST_GROWTH:
            return range(0)
        gap = range(before + 1, after)
        return gap if all(is_free(word) and self._is_unlinked(word) for word in gap) else range(0)

    def _with_brackets(self, run: range, is_free: Callable[[int], bool]) -> range:
        """A run that opens a bracket takes the next word if that closes it, and the reverse."""
        words = self._target.words
        for opening, closing in _BRACKETS.items() if run else ():
            inside = words[run.start : run.stop]
            excess = inside.count(opening) - inside.count(closing)
            if excess > 0 and is_free(run.stop) and words[run.stop] == closing:
                run = range(run.start, run.stop + 1)
            elif excess < 0 and is_free(run.start - 1) and words[run.start - 1] == opening:
                run = range(run.start - 1, run.stop)
        return run

    def _point(self, node: Node, parent: Node, siblings: list[Node]) -> int:
        """For a span with no words: the place between two words that the fewest links cross."""
        assert parent.place is not None
        source, within = self._source, parent.words
        cut, inside = (
            bisect.bisect_right(source.ends, node.span[0]),
            source.overlapping(parent.span),
        )
        if not within or cut <= inside.start or cut >= inside.stop:
            return parent.place[0 if cut <= inside.start else 1]
        gains = [0.0] * len(self._totals)
        for source_word, links in enumerate(self._links):
            for word, weight in links:
                gains[word] += weight if source_word < cut else -weight
        sums = itertools.accumulate(gains[within.start : within.stop], initial=0)
        covered = {word for sibling in siblings for word in sibling.words[1:]}
        cuts = {word: total for word, total in enumerate(sums, within.start) if word not in covered}
        best = max(cuts, key=cuts.__getitem__)
        follows_space = source.text[source.ends[cut - 1] : node.span[0]][:1].isspace()
        if best == within.start or (follows_space and best < within.stop):
            return self._target.starts[best]
        return self._target.ends[best - 1]


def _runs_of(words: list[str], text: list[str]) -> list[int]:
    """Where a text has these words, up to twice."""
    starts = (at for at, word in enumerate(text) if word == words[0])
    return list(itertools.islice((at for at in starts if text[at : at + len(words)] == words), 2))


def _highest_sum(
    gains: dict[int, float], is_free: Callable[[int], bool], otherwise: Callable[[int], float]
) -> tuple[float, range]:
    """The run of free words whose gains have the highest sum above 0, by Kadane's algorithm."""
    best, run = 0.0, range(0)
    total, start = 0.0, min(gains, default=0)
    for word in range(start, max(gains, default=-1) + 1):
        total += (gains[word] if word in gains else otherwise(word)) - _COST_PER_WORD
        if total <= 0 or not is_free(word):
            total, start = 0, word + 1
        elif total > best:
            best, run = total, range(start, word + 1)
    return best, run


def _forests(spans: Sequence[Span], may_cross: bool) -> list[Node]:
    """Nodes for the whole text, below which the spans hang, each from the least that holds it."""
    roots = [Node(-1, _EVERYTHING)]
    holders = [roots[0]]
    for index in sorted(range(len(spans)), key=lambda index: (spans[index][0], -spans[index][1])):
        node = Node(index, spans[index])
        start, end = node.span
        while holders[-1].span[1] <= start and holders[-1].span[1] < end:
            holders.pop()
        if may_cross and holders[-1].span[1] < end:
            roots.append(Node(-1, _EVERYTHING, [node]))
            continue
        while holders[-1].span[1] < end:
            holders.pop()
        holders[-1].children.append(node)
        holders.append(node)
    return roots


def in_order(nodes: Sequence[Node]) -> Iterator[tuple[Node, bool]]:
    """Each of these and of those below, once as it opens, with True, and once as it closes."""
    waiting = [(node, True) for node in reversed(nodes)]
    while waiting:
        node, opens = waiting.pop()
        yield node, opens
        if opens:
            waiting += [(node, False), *((child, True) for child in reversed(node.children))]
