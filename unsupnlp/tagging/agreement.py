"""How far independent chains' tags agree, and their consensus."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from unsupnlp.spool import Flat, chunks
from unsupnlp.tagging.states import (
    Labels,
    WordClasses,
)
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.word_stages import LexiconStage
from unsupnlp.training import Step


def matching(labels: Flat, model: Flat) -> tuple[Labels, float]:
    """The one-to-one renumbering of `labels` under which most agree with `model`, and the share."""
    tags = 1 + max(int(part.max()) for each in (labels, model) for part in chunks(each))
    counts = np.zeros((tags, tags), np.int64)
    for pair in zip(chunks(labels), chunks(model), strict=True):
        np.add.at(counts, pair, 1)
    rows, numbers = linear_sum_assignment(counts, maximize=True)
    return numbers.astype(np.uint16), float(counts[rows, numbers].sum() / len(labels))


def agreement(taggings: Sequence[Flat]) -> float:
    """The share of tokens on which two chains agree once their tags are matched, over all pairs."""
    return float(np.mean([matching(*pair)[1] for pair in itertools.combinations(taggings, 2)]))


def consensus(text: Text, taggings: Sequence[Flat], best: Flat) -> Labels:
    """Each word's commonest tag over all chains, as `best` numbers them. That one breaks ties."""
    votes = np.zeros((len(text.corpus.words), text.tags), np.int64)
    for labels in taggings:
        numbers = matching(labels, best)[0]
        weight = 2 * len(taggings)
        if labels is best:
            weight += 1
        for tokens, own in zip(chunks(text.corpus.spool), chunks(labels), strict=True):
            np.add.at(votes, (tokens, numbers[own]), weight)
    return np.asarray(votes.argmax(axis=1), np.uint16)


class ConsensusStage(LexiconStage):
    """Starts from the chains' vote, and lets the words settle in it."""

    name = "consensus"

    def __init__(self, text: Text, classes: Labels) -> None:
        super().__init__(text)
        self._classes = classes

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        return WordClasses(self._classes)
