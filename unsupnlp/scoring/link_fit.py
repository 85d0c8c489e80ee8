"""Whether two files of links can be of the same pairs. Links hold no words to compare."""

import math
import statistics
from collections.abc import Collection

from unsupnlp.errors import InputError, option
from unsupnlp.formats.links import Link, LinkReader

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
        self._lengths: list[tuple[int, int]] = []

    def add(self, gold: Collection[Link], predicted: Collection[Link]) -> None:
        self._gold_has_zero = self._gold_has_zero or any(0 in link for link in gold)
        self._predicted_has_zero = self._predicted_has_zero or any(0 in link for link in predicted)
        self._links += len(predicted)
        self._gold_links += len(gold)
        for i, j in predicted:
            self._matched += (i, j) in gold
            self._if_gold_from_one += (i + 1, j + 1) in gold
            self._if_predicted_from_one += (i - 1, j - 1) in gold
            self._if_swapped += (j, i) in gold
        if gold and predicted:
            self._lengths.append((max(map(max, gold)), max(map(max, predicted))))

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
        if len(self._lengths) < _LEAST_PAIRS or 2 * self._matched > fewer or more > 10 * fewer:
            return False
        gold, predicted = zip(*self._lengths, strict=True)
        if min(statistics.pstdev(gold), statistics.pstdev(predicted)) < _LEAST_SPREAD:
            return False
        return statistics.correlation(gold, predicted) < _LEAST_CORRELATION
