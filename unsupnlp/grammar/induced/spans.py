"""Which runs of chunks are phrases, by what the text shows of the words at their edges.

Punctuation marks the edges of some phrases, so a word that often stands before it can end a phrase
elsewhere too. Words that attract each other are seldom parted. A class that is spread evenly over
sentences is verbal, and ends the subject before it. A word that often stands between two of one
class is a conjunction, and starts no phrase. A run's log-odds of being a phrase is a weighted sum
of such rates. All is in the order in which phrases branch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus.rates import dispersion, log_rates
from unsupnlp.grammar.induced.text import OrientedText

Scores = NDArray[np.float64]

# All these weights were fitted by logistic regression on the dev parts of GUM and CRAFT, which are
# both English. A run is *inner* if no punctuation follows it, and the sentence goes on.
_LEAST_LOG_ODDS = -1.1
_INNER, _BEFORE_PUNCTUATION, _FINAL = range(3)
_BY_ENDING = np.array([-1.0, 0.3, 0.6])
_BY_ENDING_AND_LOG_LENGTH = np.array([-1.8, -1.05, -0.7])
_BY_ENDING_IF_ACROSS_PUNCTUATION = np.array([-1.5, -1.5, -0.9])
_WHOLE_SEGMENTS = 0.7
_INNER_FROM_THE_START = 0.5
# The first word's rates.
_CONJUNCTION_FIRST = -0.7
_SEGMENT_FINAL_FIRST = -0.35
_SEGMENT_INITIAL_FIRST = -0.25
_CONJUNCTION_FIRST_IF_INNER = 0.6
_VERBAL_FIRST_IF_INNER = -1.0
# For an inner run, those of the last word and of the next.
_SEGMENT_FINAL_LAST = 1.3
_VERBAL_NEXT = 1.05
_LATE_NEXT = -2.0
_ATTRACTED_NEXT = -0.35
# For a run before punctuation, that of the next word.
_SENTENCE_INITIAL_NEXT = 0.3

_MOST_CONJUNCTION_RATE = 3
_PMI_RANGE = -2, 4


@dataclass(frozen=True, eq=False)
class Edges:
    """What each token adds to a run's log-odds, by its place. A last 0 is for NO_WORD."""

    first: Scores
    first_if_inner: Scores
    last_if_inner: Scores
    next_if_inner: Scores
    next_after_punctuation: Scores

    @classmethod
    def of(cls, text: OrientedText) -> "Edges":
        stripped, classes = text.stripped, text.classes
        initial = log_rates(text.word_rate(stripped.is_first))
        final = log_rates(text.word_rate(stripped.is_last))
        sentence_initial = log_rates(text.word_rate(stripped.starts_sentence))
        verbal = dispersion(classes, text.class_count, stripped)[classes]
        between_like = np.roll(classes, 1) == np.roll(classes, -1)
        conjunction = text.word_rate(between_like).clip(0, _MOST_CONJUNCTION_RATE) - 1
        late = np.log(text.word_rate(_relative_places(stripped.offsets)))
        attracted = _pmi_with_previous(text.words) * ~stripped.is_first

        first = _CONJUNCTION_FIRST * conjunction
        first += _SEGMENT_FINAL_FIRST * final + _SEGMENT_INITIAL_FIRST * initial
        scores = (
            first,
            _CONJUNCTION_FIRST_IF_INNER * conjunction + _VERBAL_FIRST_IF_INNER * verbal,
            _SEGMENT_FINAL_LAST * final,
            _VERBAL_NEXT * verbal + _LATE_NEXT * late + _ATTRACTED_NEXT * attracted,
            _SENTENCE_INITIAL_NEXT * sentence_initial,
        )
        return cls(*(np.hstack([own, 0]) for own in scores))

    def phrases(
        self, firsts: Sequence[int], lasts: Sequence[int], is_apart: Sequence[bool]
    ) -> list[tuple[int, int]]:
        """The likeliest runs of chunks that do not cross, each as its first and its last chunk.

        For each chunk, these give its first and last tokens, and whether punctuation follows it.
        """
        log_odds = self._log_odds(np.array(firsts), np.array(lasts), np.array(is_apart))
        starts, ends = np.nonzero(np.triu(log_odds > _LEAST_LOG_ODDS, 1))
        order = np.argsort(-log_odds[starts, ends], kind="stable")
        kept = [(0, len(firsts) - 1)]
        for start, end in zip(starts[order].tolist(), ends[order].tolist(), strict=True):
            if not any(i < start <= j < end or start < i <= end < j for i, j in kept):
                kept.append((start, end))
        return kept

    def _log_odds(
        self, firsts: NDArray[np.intp], lasts: NDArray[np.intp], is_apart: NDArray[np.bool_]
    ) -> Scores:
        """By a run's first chunk and its last."""
        places = np.arange(len(firsts))
        endings = np.where(is_apart, _BEFORE_PUNCTUATION, _INNER)
        endings[-1] = _FINAL
        is_inner, ends_segment = endings == _INNER, endings == _BEFORE_PUNCTUATION
        starts_segment = np.hstack([True, is_apart[:-1]])
        segments = starts_segment.cumsum()
        nexts = np.hstack([firsts[1:], -1])

        by_end = _BY_ENDING[endings] + ends_segment * self.next_after_punctuation[nexts]
        by_end += is_inner * (self.last_if_inner[lasts] + self.next_if_inner[nexts])
        if_inner = self.first_if_inner[firsts] + _INNER_FROM_THE_START * (places == 0)
        lengths = (places - places[:, None]).clip(0) + 1
        log_odds = self.first[firsts, None] + by_end + np.outer(if_inner, is_inner)
        log_odds += _WHOLE_SEGMENTS * np.outer(starts_segment, ends_segment)
        log_odds += _BY_ENDING_AND_LOG_LENGTH[endings] * np.log(lengths)
        log_odds += _BY_ENDING_IF_ACROSS_PUNCTUATION[endings] * (segments != segments[:, None])
        return np.asarray(log_odds)


def _relative_places(offsets: NDArray[np.int64]) -> Scores:
    """How far through its sentence each token is, from 0 to 1."""
    lengths = np.diff(offsets)
    places = np.arange(lengths.sum()) - np.repeat(offsets[:-1], lengths)
    return np.asarray(places / np.repeat(lengths, lengths))


def _pmi_with_previous(words: NDArray[np.int64]) -> Scores:
    """The pointwise mutual information of each token's word and the one before it."""
    previous = np.roll(words, 1)
    counts = np.bincount(words)
    keys = previous * len(counts) + words
    _, pairs, pair_counts = np.unique(keys, return_inverse=True, return_counts=True)
    expected = counts[previous] * counts[words] / max(len(words), 1)
    return np.asarray(np.log((pair_counts[pairs] - 0.5) / (expected + 0.5)).clip(*_PMI_RANGE))
