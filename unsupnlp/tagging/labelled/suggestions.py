"""Which sentences a person should correct next."""

import heapq
import logging
import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import OptionError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Lists, offsets_of
from unsupnlp.formats.sources import is_path
from unsupnlp.formats.writer import write_batches
from unsupnlp.tagging.labelled.features import Templates, Tokens
from unsupnlp.tagging.labelled.lexicon import Lexicon

log = logging.getLogger(__name__)

Labeller = Callable[[Batch], tuple[Batch, NDArray[np.float32]]]
"""Gives sentences their labels, and each word's confidence, which is 1 for a person's."""

_POOL_TOKENS = 300_000

_FEATURES = Templates(
    "suggestions", ["word", "suffix2", "class5", "class2 class2@1", "class2@-1 class2 class2@1"]
)
# These were tuned on the corpora of docs/labelled.md.
_DECAY = 0.5
_OVERHEAD = 2  # what a sentence costs beside its words


@dataclass(frozen=True)
class Suggest:
    count: int
    path: str

    @classmethod
    def of(cls, value: Any) -> "Suggest | None":
        match value:
            case None:
                return None
            case (int() | np.integer() as count, path) if is_path(path):
                OptionError.check_range("suggest", int(count), 1, math.inf)
                return cls(int(count), os.fspath(path))
        raise OptionError(f"{option('suggest')} is {value!r:.80}, and must be a number and a path")


class Pool:
    """The first sentences of a text, to choose from. With nothing to `suggest`, it keeps none."""

    def __init__(self, suggest: Suggest | None) -> None:
        self.suggest = suggest
        self.batches: list[Batch] = []

    def filling(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        room = 0 if self.suggest is None else _POOL_TOKENS
        for batch in batches:
            if room > 0 and batch.size:
                self.batches.append(batch[batch.lengths > 0])
                room -= batch.size
            yield batch

    def write(self, lexicon: Lexicon, corrected: Lists, label: Labeller) -> None:
        """Write the best of those of which the model has any doubt."""
        assert self.suggest is not None
        results = [_doubted(*label(batch)) for batch in self.batches]
        batches = [batch for batch, _ in results]
        chosen: list[int] = []
        if sum(map(len, batches)):
            doubts = 1 - np.concatenate([confidences for _, confidences in results])
            tokens = lexicon.tokens(Lists.concatenated([batch.words for batch in batches]))
            chosen = _best(tokens, doubts, lexicon.tokens(corrected), self.suggest.count)
        if len(chosen) < self.suggest.count:
            log.warning("sentences that are left to suggest: %d", len(chosen))
        firsts = offsets_of(list(map(len, batches)))
        owners = np.searchsorted(firsts, chosen, "right") - 1
        places = np.array(chosen, np.intp) - firsts[owners]
        ordered = (batches[owner][at : at + 1] for owner, at in zip(owners, places, strict=True))
        write_batches(ordered, self.suggest.path)


def _doubted(batch: Batch, confidences: NDArray[np.float32]) -> tuple[Batch, NDArray[np.float32]]:
    kept = batch.words.counts(confidences < 1) > 0
    return batch[kept], confidences[kept.repeat(batch.lengths)]


def _best(tokens: Tokens, doubts: NDArray[np.float32], corrected: Tokens, count: int) -> list[int]:
    """Greedily, the sentences that cover most doubt for each word that must be read.

    A word, an ending or a run of classes is worth the doubt of all its tokens in the text, and less
    each time that a corrected or a chosen sentence has it.
    """
    keys = _FEATURES.keys(tokens)
    distinct, features = np.unique(keys.ravel(), return_inverse=True)
    worth = np.bincount(features, doubts.repeat(keys.shape[1])).astype(np.float64)
    known, times = np.unique(_FEATURES.keys(corrected), return_counts=True)
    _, here, there = np.intersect1d(distinct, known, assume_unique=True, return_indices=True)
    worth[here] *= _DECAY ** times[there]
    features = features.reshape(keys.shape)
    texts = [
        features[start:stop]
        for start, stop in zip(tokens.offsets, tokens.offsets[1:], strict=False)
    ]

    def cost(sentence: int) -> float:
        gain = worth[np.unique(texts[sentence])].sum()
        return -float(gain) / (len(texts[sentence]) + _OVERHEAD)

    firsts = {text.tobytes(): place for place, text in reversed(list(enumerate(texts)))}
    queue = sorted((cost(sentence), sentence) for sentence in firsts.values())
    chosen: list[int] = []
    while queue and len(chosen) < count:
        earlier, sentence = heapq.heappop(queue)
        if (now := cost(sentence)) > earlier:  # a gain can only fall, so no other needs a new look
            heapq.heappush(queue, (now, sentence))
        else:
            chosen.append(sentence)
            np.multiply.at(worth, texts[sentence].ravel(), _DECAY)
    return chosen
