"""The two scores of a pair, which say how fit it is to train a translation model on.

Each is of one side: the forward score of the target, and the reverse score of the source.

    score = how well the other side predicts it, with the pair's own links left out
            - a penalty if it is in another language
            - a penalty if it is mostly copied from the other side
            - a penalty, the same for both, if one side holds more than the other

A sound pair has no penalty. The constants were tuned on the news pairs of docs/filtering.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from unsupnlp.alignment.languages import Language, is_spelled, log_probabilities
from unsupnlp.alignment.parameters import Vector
from unsupnlp.alignment.seen import Bags, Seen
from unsupnlp.alignment.sides import Batch, Spelled
from unsupnlp.alignment.vocabulary import Vocabulary, word_of
from unsupnlp.corpus.histogram import places_in
from unsupnlp.formats.columns import offsets_of

EMPTY_SCORE = -100.0

# Evidence levels off here, in nats a word, so that easy words cannot make up for a fault.
_MOST_EVIDENCE = 1.5

# A side's language must beat each rival by this many nats a letter. A short side shows less.
_LEAST_LEAD = 0.2
_DOUBT_IN_LETTERS = 10
_FOREIGN_WEIGHT = 3.0
_MOST_FOREIGN_PENALTY = 6.0

# Names may make up so much of a side's letters. From there, the penalty rises to that of a copy.
_FREE_COPIED_SHARE = 0.5
_COPY_PENALTY = 4.0

# Imbalance is in standard deviations of the ratio of lengths, and other signs of it count so many.
_FINAL_MARK_WEIGHT = 1.5
_EVIDENCE_GAP_WEIGHT = 1.5
_FREE_IMBALANCE = 1.75
_IMBALANCE_WEIGHT = 0.4
_MOST_IMBALANCE_PENALTY = 2.5

# With this many letters a side, the ratio of lengths has twice the variance of a long pair's.
_SHORT_PAIR = 10
_ADDED_LETTERS = 2
# The deviation of the ratio's logarithm is about this. It counts as so many pairs of the sample.
_USUAL_DEVIATION = 0.17
_USUAL_DEVIATION_PAIRS = 30
_LEAST_DEVIATION = 0.05
_DEVIATIONS_PER_MEDIAN = 1.4826  # of a normal distribution


@dataclass(frozen=True)
class _Text:
    """One side of some pairs, as bags of `words`."""

    words: Sequence[str]
    bags: Bags

    @classmethod
    def of(cls, side: Spelled) -> "_Text":
        words = [word_of(spelling, fold=True) for spelling in side.spellings.strings()]
        return cls(words, Bags(side.tokens, offsets_of(side.lengths)))

    @classmethod
    def of_sample(cls, bags: Bags, vocabulary: Vocabulary) -> "_Text":
        used, tokens = np.unique(bags.words, return_inverse=True)
        words = [vocabulary.words[number] for number in used.tolist()]
        return cls(words, Bags(tokens.astype(np.int32), bags.offsets))

    def lengths(self) -> Vector:
        return self.bags.sums(_latin_lengths(self.words))

    def is_in(self, other: "_Text") -> NDArray[np.bool_]:
        """For each token, whether the other side of its pair has the same word."""
        numbers = {word: number for number, word in enumerate([*self.words, *other.words])}
        own, others = (
            text.bags.owners << 32
            | np.array([numbers[w] for w in text.words], int)[text.bags.words]
            for text in (self, other)
        )
        return places_in(np.sort(others), own) >= 0

    def ends_with_mark(self) -> Vector:
        """1 or 0 for each sentence. The bags must be in the sentences' order."""
        is_mark = np.array([not any(map(str.isalnum, word[-1:])) for word in self.words], float)
        return np.hstack([0, is_mark[self.bags.words]])[self.bags.offsets[1:]]


def _latin_lengths(words: Sequence[str]) -> Vector:
    """In Latin letters, so that a name or a Chinese character counts for what it says."""
    return np.array([len(word if word.isascii() else anyascii(word)) for word in words], float)


@dataclass(frozen=True)
class _LengthRatio:
    """The logarithm of the target's length over the source's, after Gale and Church (1993)."""

    usual: float
    deviation: float

    @classmethod
    def learned(cls, sample: Sequence[_Text], vocabularies: Sequence[Vocabulary]) -> "_LengthRatio":
        """Medians, which noise does not move. A sample too small for them leans on the totals."""
        source, target = (text.lengths() for text in sample)
        if len(source) < _USUAL_DEVIATION_PAIRS:
            totals = [side.frequencies @ _latin_lengths(side.words) for side in vocabularies]
            return cls(float(_log_ratio(*totals)), _USUAL_DEVIATION)
        usual = float(np.median(_log_ratio(source, target)))
        found = np.median(np.abs(cls(usual, 1).surprise(source, target))) * _DEVIATIONS_PER_MEDIAN
        weights = len(source), _USUAL_DEVIATION_PAIRS
        deviation = float(np.average([found, _USUAL_DEVIATION], weights=weights))
        return cls(usual, max(deviation, _LEAST_DEVIATION))

    def surprise(self, source: Vector, target: Vector) -> Vector:
        """By how many deviations each target is too long."""
        widening = np.sqrt(1 + _SHORT_PAIR / np.sqrt(source * target).clip(1))
        return np.asarray((_log_ratio(source, target) - self.usual) / widening / self.deviation)


def _log_ratio(source: Vector, target: Vector) -> Vector:
    return np.log((target + _ADDED_LETTERS) / (source + _ADDED_LETTERS))


class Scorer:
    """What scores need beyond the tables. It is learned from the aligner when first asked for."""

    def __init__(self, vocabularies: Sequence[Vocabulary], seen: Seen) -> None:
        sample = list(map(_Text.of_sample, seen.sample, vocabularies))
        self._length_ratio = _LengthRatio.learned(sample, vocabularies)
        self._languages = []
        for side, vocabulary in enumerate(vocabularies):
            own_words = seen.sample[side].filtered(~sample[side].is_in(sample[1 - side]))
            self._languages.append(Language.learned(vocabulary, own_words))

    def scores(self, batch: Batch, evidence: NDArray[np.float64]) -> NDArray[np.float64]:
        """By pair and direction, given what `leaving_out.evidence_for` has found."""
        texts = [_Text.of(side) for side in batch]
        scores = np.where(
            evidence > 0, _MOST_EVIDENCE * np.tanh(evidence / _MOST_EVIDENCE), evidence
        )
        scores -= self._imbalance_penalty(texts, evidence)[:, None]
        for side, text in enumerate(texts):
            is_copied = text.is_in(texts[1 - side])
            letters = np.array([is_spelled(word) * (len(word) + 1.0) for word in text.words])
            copied_share = text.bags.filtered(is_copied).sums(letters) / (
                text.bags.sums(letters) + 1
            )
            excess = (copied_share - _FREE_COPIED_SHARE) / (1 - _FREE_COPIED_SHARE)
            scores[:, 1 - side] -= _COPY_PENALTY * excess.clip(0)
            own_words = _Text(text.words, text.bags.filtered(~is_copied))
            scores[:, 1 - side] -= self._foreign_penalty(side, own_words, letters)
        has_words = (batch[0].lengths > 0) & (batch[1].lengths > 0)
        return np.where(has_words[:, None], scores, EMPTY_SCORE)

    def _imbalance_penalty(self, texts: Sequence[_Text], evidence: NDArray[np.float64]) -> Vector:
        """A side that was cut short is short, lacks the last mark, and explains less than it is."""
        source, target = texts
        imbalance = self._length_ratio.surprise(source.lengths(), target.lengths())
        imbalance += _FINAL_MARK_WEIGHT * (target.ends_with_mark() - source.ends_with_mark())
        imbalance += _EVIDENCE_GAP_WEIGHT * (evidence[:, 1] - evidence[:, 0])
        excess = np.abs(imbalance) - _FREE_IMBALANCE
        return np.asarray((_IMBALANCE_WEIGHT * excess).clip(0, _MOST_IMBALANCE_PENALTY))

    def _foreign_penalty(self, side: int, text: _Text, letters: Vector) -> Vector | float:
        """`letters` is by word, and 0 for one that cannot show its language."""
        language, other = self._languages[side], self._languages[1 - side]
        spelled = np.flatnonzero(letters)
        if language is None or not len(spelled):
            return 0.0
        words = [text.words[word] for word in spelled.tolist()]
        models = [language.own, *language.rivals, *([] if other is None else [other.own])]
        by_word = np.zeros((len(models), len(letters)))
        by_word[:, spelled] = log_probabilities(models, words)
        own, *rivals = map(text.bags.sums, by_word)
        length = text.bags.sums(letters)
        lack = (np.max(rivals, axis=0) + _LEAST_LEAD * length - own) / (length + _DOUBT_IN_LETTERS)
        return np.asarray((_FOREIGN_WEIGHT * lack).clip(0, _MOST_FOREIGN_PENALTY))
