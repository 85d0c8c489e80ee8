"""Trees against gold ones, by their labelled brackets (Black et al. 1991).

Punctuation takes up no place in a bracket's span, a bracket over nothing else is not counted, and
PRT is the same label as ADVP. These are the rules of EVALB's COLLINS.prm.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from unsupnlp.errors import InputError, option
from unsupnlp.formats.penn_cleaning import WRAPPERS, escaped
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Bracket, Sentence
from unsupnlp.scoring.gold import paired, same_word
from unsupnlp.scoring.scores import Scores

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
SHORT_SENTENCE = 40

_DECIDING_TREES = 100
_LEAST_TREES_TO_TELL_A_WRAPPER = 10


def scored_brackets(brackets: Iterable[Bracket], tags: Sequence[str]) -> Counter[Bracket]:
    """The brackets, over the words that these tags do not make punctuation."""
    places = [0, *itertools.accumulate(tag not in PUNCTUATION for tag in tags)]
    return Counter(
        ("ADVP" if label == "PRT" else label, places[start], places[end])
        for label, start, end in brackets
        if label not in WRAPPERS and places[start] < places[end]
    )


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


@dataclass
class BracketCounts:
    sentences: int = 0
    gold: int = 0
    predicted: int = 0
    matched: int = 0
    exact: int = 0
    words: int = 0
    tagged: int = 0

    def add(self, gold: Sentence, guess: Sentence) -> None:
        """The gold tree says what is punctuation, and a failed parse has nothing right."""
        tags = gold.columns["XPOS"]
        right, found = (scored_brackets(tree.brackets, tags) for tree in (gold, guess))
        words = [tag not in PUNCTUATION for tag in tags]
        guessed = itertools.compress(guess.columns["XPOS"], words)
        self._count(right, found, list(itertools.compress(tags, words)), guessed)
        self.exact -= right == found and len(guess.words) < len(gold.words)

    def _count(
        self,
        right: Counter[Bracket],
        found: Counter[Bracket],
        tags: list[str],
        guessed: Iterable[str],
    ) -> None:
        self.sentences += 1
        self.gold += right.total()
        self.predicted += found.total()
        self.matched += (right & found).total()
        self.exact += right == found
        self.words += len(tags)
        self.tagged += sum(escaped(a) == escaped(b) for a, b in zip(tags, guessed, strict=False))

    def scores(self) -> dict[str, float]:
        return {
            "f1": _percent(2 * self.matched, self.gold + self.predicted),
            "precision": _percent(self.matched, self.predicted),
            "recall": _percent(self.matched, self.gold),
            "exact": _percent(self.exact, self.sentences),
            "tagging": _percent(self.tagged, self.words),
        }


@dataclass
class EvalbCounts(BracketCounts):
    """Each tree's own tags say what is punctuation. Where the two disagree, nothing is counted."""

    errors: int = 0
    skipped: int = 0
    crossing: int = 0
    uncrossed: int = 0
    little_crossed: int = 0

    def add(self, gold: Sentence, guess: Sentence) -> None:
        (words, tags, right), (other_words, guessed, found) = map(_as_evalb_reads, (gold, guess))
        if not other_words:
            self.skipped += 1
        elif len(words) != len(other_words) or not all(map(same_word, words, other_words)):
            self.errors += 1
        else:
            self._count(right, found, tags, guessed)
            crossing = sum(
                any(a < start < b < end or start < a < end < b for _, a, b in right)
                for _, start, end in found.elements()
            )
            self.crossing += crossing
            self.uncrossed += crossing == 0
            self.little_crossed += crossing <= 2

    def summary(self, title: str) -> Iterator[str]:
        """As EVALB prints it."""
        scores, valid = self.scores(), self.sentences
        yield from ("", f"-- {title} --")
        for name, count in [
            ("sentence", valid + self.errors + self.skipped),
            ("Error sentence", self.errors),
            ("Skip  sentence", self.skipped),
            ("Valid sentence", valid),
        ]:
            yield f"Number of {name:16}= {count:6d}"
        for name, value in [
            ("Bracketing Recall", scores["recall"]),
            ("Bracketing Precision", scores["precision"]),
            ("Bracketing FMeasure", scores["f1"]),
            ("Complete match", scores["exact"]),
            ("Average crossing", self.crossing / max(1, valid)),
            ("No crossing", _percent(self.uncrossed, valid)),
            ("2 or less crossing", _percent(self.little_crossed, valid)),
            ("Tagging accuracy", scores["tagging"]),
        ]:
            yield f"{name:26}= {value:6.2f}"


def _as_evalb_reads(tree: Sentence) -> tuple[list[str], list[str], Counter[Bracket]]:
    tags = tree.columns["XPOS"]
    kept = [tag not in PUNCTUATION for tag in tags]
    words = list(itertools.compress(tree.words, kept))
    return words, list(itertools.compress(tags, kept)), scored_brackets(tree.brackets, tags)


class SpanScores:
    """The mean of each sentence's F1, over spans with no labels, of neither one word nor all.

    A sentence whose gold tree has no such span is left out.
    """

    def __init__(self) -> None:
        self.sentences = 0
        self._sums = dict.fromkeys(
            ("f1", "precision", "recall", "left_branching_f1", "right_branching_f1"), 0.0
        )

    def add(self, gold: Sentence, guess: Sentence) -> None:
        tags = gold.columns["XPOS"]
        words = sum(tag not in PUNCTUATION for tag in tags)
        right, found = (
            {(i, j) for _, i, j in scored_brackets(tree.brackets, tags) if 1 < j - i < words}
            for tree in (gold, guess)
        )
        if not right:
            return
        self.sentences += 1
        self._sums["precision"] += _percent(len(right & found), len(found))
        self._sums["recall"] += _percent(len(right & found), len(right))
        for name, spans in [
            ("f1", found),
            ("left_branching_f1", {(0, end) for end in range(2, words)}),
            ("right_branching_f1", {(start, words) for start in range(1, words - 1)}),
        ]:
            self._sums[name] += _percent(2 * len(right & spans), len(right) + len(spans))

    def scores(self) -> dict[str, float]:
        return {name: total / max(1, self.sentences) for name, total in self._sums.items()}


def check_trees(reader: SentenceReader) -> None:
    """Sentences in memory keep their own format, whichever one was asked for."""
    if reader.format != "penn":
        raise InputError(f"{reader.name}: these sentences are not trees")


def _labels(trees: Iterable[Sentence]) -> Counter[str]:
    return Counter(label for tree in trees for label, _, _ in tree.brackets)


def _wrapper(trees: Sequence[Sentence], others: Sequence[Sentence]) -> str | None:
    """The label that is around each of many trees, and nowhere else in them or in the `others`."""
    outermost = [tree.brackets[-1] for tree in trees if tree.brackets]
    if len(outermost) < _LEAST_TREES_TO_TELL_A_WRAPPER:
        return None
    label = outermost[0][0]
    is_around_all = all(own == label and start == 0 for own, start, _ in outermost)
    is_nowhere_else = _labels(trees)[label] == len(outermost) and label not in _labels(others)
    return label if is_around_all and is_nowhere_else else None


def _unwrapped(pairs: Iterator[tuple[Sentence, Sentence]]) -> Iterator[tuple[Sentence, Sentence]]:
    """Without a wrapper whose name the reader does not know. The first trees decide."""
    first = list(itertools.islice(pairs, _DECIDING_TREES))
    gold, predicted = ([pair[side] for pair in first] for side in (0, 1))
    wrappers = _wrapper(gold, predicted), _wrapper(predicted, gold)

    def bare(tree: Sentence, wrapper: str | None) -> Sentence:
        if wrapper is None or not tree.brackets or tree.brackets[-1][0] != wrapper:
            return tree
        return tree.parsed(tree.columns["XPOS"], tree.brackets[:-1])

    for right, guess in itertools.chain(first, pairs):
        yield bare(right, wrappers[0]), bare(guess, wrappers[1])


def _check_labels(
    gold: set[str], predicted: set[str], names: tuple[str, str], are_scored: bool
) -> None:
    if predicted and not gold:
        raise InputError(f"{names[0]}: these trees have no phrases to score against")
    if are_scored and len(gold) > 1 and len(predicted) > 1 and gold.isdisjoint(predicted):
        examples = ", the other ".join(repr(min(labels)[:80]) for labels in (gold, predicted))
        cause = f"{names[0]} and {names[1]} have no label in common (one has {examples})"
        raise InputError(f"{cause}; {option('unlabelled', True)} scores their spans")


def scores_of_trees(
    gold: SentenceReader, predicted: SentenceReader, *, evalb: bool, unlabelled: bool
) -> Scores:
    check_trees(gold)
    check_trees(predicted)
    counts = EvalbCounts() if evalb else SpanScores() if unlabelled else BracketCounts()
    short, names = EvalbCounts(), (gold.name, predicted.name)
    gold_labels: set[str] = set()
    labels: set[str] = set()
    for right, guess in _unwrapped(paired(gold, predicted, names)):
        counts.add(right, guess)
        gold_labels.update(label for label, _, _ in right.brackets)
        labels.update(label for label, _, _ in guess.brackets)
        if evalb and len(right.words) <= SHORT_SENTENCE:
            short.add(right, guess)
    _check_labels(gold_labels, labels, names, are_scored=not unlabelled)
    table = []
    if isinstance(counts, EvalbCounts):
        table = [
            "=== Summary ===",
            *counts.summary("All"),
            *short.summary(f"len<={SHORT_SENTENCE}"),
        ]
    rules = "evalb" if evalb else "unlabelled-by-sentence" if unlabelled else "gold-punctuation"
    return Scores(counts.scores(), {"rules": rules, "sentences": counts.sentences}, table)
