"""Whether two files of links can be of the same pairs. Links hold no words to compare."""

import math

import numpy as np

from unsupnlp._ext.alignment.links import places_among
from unsupnlp.errors import InputError, option
from unsupnlp.formats.columns import Mask
from unsupnlp.formats.link_reader import LinkReader
from unsupnlp.formats.links import Indices, Links

ONE_EACH = 1 << 32 | 1
"""What a link's key gains if both its words count from 1."""

# Wide margins. On six English bitexts with gold links, they pass Model 1 even untrained, and catch
# its links when those are swapped or one line out of step.
_LEAST_GAIN = 1.5
_STANDARD_ERRORS = 3
_LEAST_PAIRS = 30
_LEAST_SPREAD = 3  # of the pairs' lengths, as a standard deviation in words
_LEAST_CORRELATION = 0.5


class LinkFit:
    """Counts the links that match as they stand, and those that would if a file were misread."""

    def __init__(self, gold: LinkReader, predicted: LinkReader, one_based: bool | None) -> None:
        self._gold, self._predicted, self._one_based = gold, predicted, one_based
        self._gold_has_zero = self._predicted_has_zero = False
        self._links = self._gold_links = self._matched = 0
        self._if_gold_from_one = self._if_predicted_from_one = self._if_swapped = 0
        # Sums over pairs, of the products of 1 and each file's last linked word.
        self._moments = np.zeros((3, 3))

    def add(self, gold: Links, predicted: Links) -> None:
        def matches(keys: Indices) -> int:
            return int((places_among(gold, Links(predicted.offsets, keys)) >= 0).sum())

        self._gold_has_zero = self._gold_has_zero or bool(have_word_zero(gold).any())
        self._predicted_has_zero = self._predicted_has_zero or bool(have_word_zero(predicted).any())
        self._links += len(predicted.keys)
        self._gold_links += len(gold.keys)
        self._matched += matches(predicted.keys)
        self._if_gold_from_one += matches(predicted.keys + ONE_EACH)
        self._if_predicted_from_one += matches(predicted.keys - ONE_EACH)
        self._if_swapped += matches(predicted.targets << 32 | predicted.sources)
        last_words = np.stack([_last_words(gold), _last_words(predicted)])
        both = last_words[:, (last_words >= 0).all(axis=0)]
        rows = np.vstack([np.ones(both.shape[1]), both])
        self._moments += rows @ rows.T

    def hint(self) -> str:
        """For the error of a gold link that is outside its pair."""
        remedy = f"; if these links count from 1, say {option('one_based', True)}"
        return remedy if self._may_count_from_one() else ""

    def _may_count_from_one(self) -> bool:
        return self._one_based is None and not self._gold_has_zero and not self._gold.is_naacl

    def check(self) -> None:
        gold, predicted = self._gold.name, self._predicted.name
        if self._may_count_from_one() and self._if_gold_from_one > self._matched:
            cause = f"it has no word 0, and fits {predicted} better if its words count from 1"
            remedy = f"say {option('one_based', True)}, or {option('one_based', False)} if not"
            raise InputError(f"{gold}: {cause}; {remedy}")
        if not self._predicted_has_zero and self._seems_to_count_from_one():
            cause = f"it has no word 0, and fits {gold} better if its words count from 1"
            raise InputError(f"{predicted}: {cause}; predicted links must count from 0")
        if self._is_far_better(self._if_swapped):
            counts = f"{self._matched:,} links are in {gold}, and {self._if_swapped:,} would be"
            cause = "with source and target swapped; both files must have the source word first"
            raise InputError(f"{predicted}: {counts} {cause}")
        if self._are_out_of_step():
            cause = "the lines that are long in one are not those that are long in the other"
            raise InputError(f"{gold} and {predicted} are not of the same pairs in order: {cause}")

    def _seems_to_count_from_one(self) -> bool:
        """With gold that counts from 1 too, that is the likelier mistake, and needs less proof."""
        if self._one_based:
            return self._if_predicted_from_one > self._matched
        return self._is_far_better(self._if_predicted_from_one)

    def _is_far_better(self, matched: int) -> bool:
        noise = _STANDARD_ERRORS * math.sqrt(matched + self._matched)
        return matched > _LEAST_GAIN * self._matched and matched - self._matched > noise

    def _are_out_of_step(self) -> bool:
        """A line's last linked word shows its length, unless either file has few links."""
        fewer, more = sorted([self._links, self._gold_links])
        pairs = self._moments[0, 0]
        if pairs < _LEAST_PAIRS or 2 * self._matched > fewer or more > 10 * fewer:
            return False
        means = self._moments[0, 1:] / pairs
        covariance = self._moments[1:, 1:] / pairs - np.outer(means, means)
        if covariance.diagonal().min() < _LEAST_SPREAD**2:
            return False
        return bool(covariance[0, 1] < _LEAST_CORRELATION * covariance.diagonal().prod() ** 0.5)


def have_word_zero(links: Links) -> Mask:
    return np.asarray((links.sources == 0) | (links.targets == 0))


def _last_words(links: Links) -> Indices:
    """For each pair, the last word that is linked on either side, or -1."""
    last = np.full(len(links.offsets) - 1, -1)
    np.maximum.at(last, links.owners, np.maximum(links.sources, links.targets))
    return last
