"""Noticing input of another kind than a model was trained on, from a sample at its start.

The sample is gathered as results pass, so nothing is read ahead and no answer waits for it. It has
a fixed size, so that the verdict does not depend on batches, and no one odd line decides it.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Value = TypeVar("Value")

SAMPLE_TOKENS = 1000
# On the Parallel UD treebanks, a model knows over 45% of the words of new text in its own language,
# and under 25% of another's.
_LEAST_KNOWN_SHARE = 0.25
_LEAST_WORDS_TO_JUDGE = 10
_LEAST_UNKNOWN_TAGS = 2  # one may be a rare tag that training never met
_EXAMPLES = 5


def sampled(
    items: Iterable[Item],
    values_of: Callable[[Item, int], Iterable[Value]],
    judge: Callable[[list[Value]], None],
    size: int = SAMPLE_TOKENS,
) -> Iterator[Item]:
    """The same items. `judge` gets their first `size` values once they have come, or else all.

    `values_of` gives an item's first values, up to a number.
    """
    remaining = iter(items)
    sample: list[Value] = []
    for item in remaining:
        sample += values_of(item, size - len(sample))
        if len(sample) >= size:
            judge(sample)
            yield item
            yield from remaining
            return
        yield item
    judge(sample)


def first_values(column: Column, count: int) -> list[str]:
    return column.strings(slice(0, count))


class WordCheck:
    """A model's vocabulary, as far as it shows whether a text is like the model's own."""

    def __init__(
        self, knows: Callable[[str], bool], least_share: float = _LEAST_KNOWN_SHARE
    ) -> None:
        self._knows = knows
        self._least_share = least_share

    def __contains__(self, word: str) -> bool:
        word = normal_form(word)
        return self._knows(word) or self._knows(lower_case(word))

    def watching(
        self, items: Iterable[Item], words_of: Callable[[Item], Column], name: str
    ) -> Iterator[Item]:
        """The same items, with `check` of their first words."""
        return sampled(
            items,
            lambda item, count: first_values(words_of(item), count),
            lambda words: self.check(words, name),
        )

    def check(self, tokens: Iterable[str], name: str) -> None:
        """Warn if nearly all words are unknown. Marks and numbers say nothing of a language."""
        words = [token for token in tokens if any(map(str.isalpha, token))]
        if len(words) < _LEAST_WORDS_TO_JUDGE:
            return
        unknown = [word for word in words if word not in self]
        if len(unknown) > (1 - self._least_share) * len(words):
            log.warning(
                "%s: the model does not know %d of the first %d words, such as %s; "
                "it was trained on another language, on text split another way, or on too little",
                name,
                len(unknown),
                len(words),
                _commonest(unknown),
            )


def check_tags(tags: Sequence[str], known: Sequence[str], name: str, remedy: str) -> None:
    """Refuse tags of which the model lacks most, since they are of another tag set."""
    own = set(known)
    unknown = [tag for tag in tags if tag not in own]
    if len(set(unknown)) >= _LEAST_UNKNOWN_TAGS and 2 * len(unknown) > len(tags):
        found = f"the model lacks {len(unknown)} of the first {len(tags)} tags"
        expected = f"it was trained on another tag set, with {' '.join(known[:_EXAMPLES])}"
        raise InputError(f"{name}: {found}, such as {_commonest(unknown)}; {expected}; {remedy}")


def _commonest(values: Iterable[str]) -> str:
    return " ".join(value for value, _ in Counter(values).most_common(_EXAMPLES))
