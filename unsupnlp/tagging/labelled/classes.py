"""The rungs below the labels: several sets of word classes from all the text, made a `Lexicon`."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.corpus import Corpus, lower_case, numbering
from unsupnlp.errors import InputError
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.labelled.lexicon import LOOK_UPS, OWN_LOOK_UPS, TRAITS, Lexicon, spelled
from unsupnlp.tagging.options import MAX_CELLS
from unsupnlp.tagging.spelling import FEATURE_WEIGHTS, fold_case
from unsupnlp.tagging.states import WordClasses
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.word_stages import ClassStage, LexiconStage
from unsupnlp.training import Measures, Plan, Run, Rung, Stage, State, Step, climb

_STAGES = {stage.name: stage for stage in (ClassStage, LexiconStage)}
# These were tuned on the corpora of docs/labelled.md.
_SIZES = (12, 17, 24, 36, 54, 80)
_SET_FOR_PARTS = 2
_SET_FOR_CONTEXTS = 5
_SHORTEST_PART = 3  # of a word, unless its characters are wide ones, as in Chinese
_LONGEST_PART = 20
_MOST_TOKENS_OF_RARE_WORD = 3
_LEAST_RARE_WORDS = 3


@dataclass(frozen=True, eq=False)
class ClassSets(State):
    sets: tuple[WordClasses, ...]


class SideBySide(Stage[ClassSets, ClassSets]):
    """One of the tagger's word stages, for several numbers of classes at once."""

    def __init__(self, name: str, texts: Sequence[Text]) -> None:
        self.name, self._stages = name, [_STAGES[name](text) for text in texts]

    def start(self, below: ClassSets | None, step: Step) -> ClassSets:
        starts = [None] * len(self._stages) if below is None else below.sets
        pairs = zip(self._stages, starts, strict=True)
        return ClassSets(tuple(stage.start(own, step) for stage, own in pairs))

    def iterate(self, state: ClassSets, step: Step) -> tuple[ClassSets, Measures]:
        def iterate(number: int) -> tuple[WordClasses, Measures]:
            own = replace(step, rung=step.rung * len(self._stages) + number)
            return self._stages[number].iterate(state.sets[number], own)

        sets, measures = zip(*step.map(iterate, range(len(self._stages))), strict=True)
        means = {name: sum(each[name] for each in measures) / len(sets) for name in measures[0]}
        return ClassSets(sets), means


def induce_lexicon(corpus: Corpus, plan: Plan, run: Run, identity: Mapping[str, Any]) -> Lexicon:
    text = Text(fold_case(corpus), _SIZES[0])
    if (words := len(text.corpus.words)) > (most := MAX_CELLS // max(_SIZES)):
        raise InputError(f"{words:,} distinct words pass the limit of {most:,}; give less text")
    bigrams, texts = text.bigrams, [text.with_tags(size) for size in _SIZES]
    ladder = [Rung(SideBySide(name, texts), count, exact) for name, count, exact in plan]
    state: ClassSets = climb(ladder, run, identity)
    classes = np.stack([each.classes for each in state.sets], axis=1)
    traits = np.hstack([classes, _morphology(text, classes[:, _SET_FOR_PARTS])]).astype(np.uint32)
    return _lexicon(text.corpus, traits, _contexts(bigrams, classes[:, _SET_FOR_CONTEXTS]))


def _morphology(text: Text, classes: NDArray[np.uint16]) -> NDArray[np.int64]:
    """By word, the `TRAITS` that are not classes."""
    words = list(map(lower_case, text.corpus.words))
    places = {word: place for place, word in reversed(list(enumerate(words)))}
    spellings, endings = set(text.corpus.words), numbering()
    class_of: list[int] = [*classes.tolist(), max(_SIZES)]
    rows = []
    for place, word in enumerate(words):
        shortest = 1 if unicodedata.east_asian_width(word[:1] or " ") == "W" else _SHORTEST_PART
        sizes = range(min(len(word) - 1, _LONGEST_PART), shortest - 1, -1)
        stem = next((word[:size] for size in sizes if word[:size] in places), None)
        tail = next((word[-size:] for size in sizes if word[-size:] in places), None)
        rows.append(
            (
                word in spellings,
                place if stem is None else places[stem],
                endings[stem and word[len(stem) :]],
                class_of[-1 if stem is None else places[stem]],
                class_of[-1 if tail is None else places[tail]],
            )
        )
    takes = text.spelling.features[:, list(FEATURE_WEIGHTS).index("takes")]
    return np.column_stack([np.array(rows, np.int64), takes])


def _one_hot(numbers: NDArray[Any]) -> sparse.csr_array:
    return sparse.eye_array(int(numbers.max(initial=0)) + 1, format="csr")[numbers]


def _contexts(bigrams: Bigrams, classes: NDArray[np.uint16]) -> NDArray[np.float32]:
    """By word: the root of each class's share of the tokens before it, and of those after it."""
    shape = 2 * len(classes), len(classes) + 1
    neighbours = sparse.csr_array((bigrams.counts, bigrams.neighbours, bigrams.offsets), shape)
    counts = (
        (neighbours @ _one_hot(np.hstack([classes, classes.max() + 1])))
        .astype(np.float32)
        .toarray()
    )
    shares = counts / (counts.sum(axis=1, keepdims=True) + 1)
    return np.asarray(np.sqrt(shares).reshape(len(classes), -1))


def _lexicon(corpus: Corpus, traits: NDArray[np.uint32], contexts: NDArray[np.float32]) -> Lexicon:
    """An entry for each word, and one for each group of rare words that are spelled alike."""
    keys = LOOK_UPS.keys(spelled(corpus.words))
    rare = np.flatnonzero(
        corpus.frequencies <= max(_MOST_TOKENS_OF_RARE_WORD, corpus.frequencies[-1])
    )
    shared = keys[rare, OWN_LOOK_UPS:]
    group_keys, groups, sizes = np.unique(shared.ravel(), return_inverse=True, return_counts=True)
    kept = np.flatnonzero(sizes >= min(_LEAST_RARE_WORDS, len(rare)))
    cells = groups, rare.repeat(shared.shape[1])
    members = sparse.csr_array(
        (1 / sizes[groups].astype(np.float32), cells), (len(sizes), len(traits))
    )[kept]
    usual = np.stack([_modes(members, column) for column in traits.T], axis=1)
    usual[:, TRAITS.index("stem")] = len(traits)
    all_keys = np.concatenate([keys[:, :OWN_LOOK_UPS].ravel(), group_keys[kept]])
    words = np.arange(len(traits)).repeat(OWN_LOOK_UPS)
    entries = np.concatenate([words, len(traits) + np.arange(len(kept))])
    distinct, firsts = np.unique(all_keys, return_index=True)  # the commonest word comes first
    return Lexicon(
        distinct,
        entries[firsts].astype(np.int32),
        np.vstack([traits, usual]).astype(np.uint32),
        np.rint(255 * np.vstack([contexts, members @ contexts])).astype(np.uint8),
    )


def _modes(members: sparse.csr_array, values: NDArray[np.uint32]) -> NDArray[np.int64]:
    """For each group, the commonest of its members' values."""
    cells = (members @ _one_hot(values)).tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    firsts = np.unique(cells.row[order], return_index=True)[1]
    return np.asarray(cells.col[order[firsts]], np.int64)
