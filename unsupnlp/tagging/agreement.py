"""How far independent chains' tags agree, and their consensus."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from unsupnlp.tagging.text import Text, TextStage
from unsupnlp.tagging.word_stages import LexiconStage
from unsupnlp.training import State, Step

Labels = NDArray[np.uint16]


def matched(labels: Labels, model: Labels) -> Labels:
    """`labels`, renumbered one to one so as to agree with `model` on the most tokens."""
    tags = int(max(labels.max(), model.max())) + 1
    counts = np.bincount(labels.astype(np.int64) * tags + model, minlength=tags * tags)
    numbers = linear_sum_assignment(counts.reshape(tags, tags), maximize=True)[1]
    return np.asarray(numbers.astype(np.uint16)[labels])


def agreement(taggings: Sequence[Labels]) -> float:
    """The share of tokens on which two chains agree once their tags are matched, over all pairs."""
    pairs = itertools.combinations(taggings, 2)
    return float(np.mean([np.mean(matched(one, other) == other) for one, other in pairs]))


def consensus(text: Text, taggings: Sequence[Labels], best: Labels) -> Labels:
    """Each word's commonest tag over all chains, as `best` numbers them. That one breaks ties."""
    votes = np.zeros((len(text.corpus.words), text.tags), np.int64)
    np.add.at(votes, (text.corpus.tokens, best), 1)
    for labels in taggings:
        own = labels if text.listed is not None else matched(labels, best)
        np.add.at(votes, (text.corpus.tokens, own), 2 * len(taggings))
    return np.asarray(votes.argmax(axis=1), np.uint16)


class ConsensusStage(LexiconStage):
    """Starts from the chains' vote, and lets the words settle in it."""

    name = "consensus"

    def __init__(self, text: Text, classes: Labels) -> None:
        TextStage.__init__(self, text)
        self._classes = classes

    def start(self, below: State | None, step: Step) -> State:
        return {"classes": self._classes}
