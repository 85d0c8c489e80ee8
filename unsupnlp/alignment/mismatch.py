"""Noticing pairs whose sides are swapped, or in other languages than an aligner's."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from unsupnlp.alignment.glossary import Glossary
from unsupnlp.alignment.options import SIDES
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.errors import InputError
from unsupnlp.formats.bitext import Pair
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.model.mismatch import WordCheck, sampled

log = logging.getLogger(__name__)

Item = TypeVar("Item")

_SAMPLE_PAIRS = 50
_SAMPLE_ENTRIES = 1000
# Fewer pairs may be the noise that a filter is looking for, and get only a warning.
_LEAST_PAIRS_TO_REFUSE = 3
# The sides are swapped if so many times more words fit the other side alone than their own alone.
_SWAPPED_RATIO = 3


def watching(
    items: Iterable[Item],
    first_words: Callable[[Item, int], Pairs],
    vocabularies: Sequence[Vocabulary],
    name: str,
    expects_new_words: bool,
) -> Iterator[Item]:
    """The same items, unless their first pairs have the source and the target swapped.

    `first_words` gives an item's first pairs, up to a number. Pairs to learn from may well have
    new words, and others get a warning for that.
    """

    def first_pairs(item: Item, count: int) -> Iterable[Pair]:
        return zip(*first_words(item, count), strict=True)

    judge = partial(_judge, vocabularies, name, expects_new_words=expects_new_words)
    return sampled(items, first_pairs, judge, _SAMPLE_PAIRS)


def _judge(
    vocabularies: Sequence[Vocabulary], name: str, pairs: list[Pair], expects_new_words: bool
) -> None:
    known = [WordCheck(vocabulary.knows) for vocabulary in vocabularies]
    sides = [[word for pair in pairs for word in pair[side]] for side in (0, 1)]
    if _are_swapped(sides, known):
        cause = "the source has the words of the model's target, and the target its source's"
        message = f"{name}: {cause}; swap the sides"
        if len(pairs) >= _LEAST_PAIRS_TO_REFUSE:
            raise InputError(message)
        log.warning("%s", message)
    elif not expects_new_words:
        for side, words, own in zip(SIDES, sides, known, strict=True):
            own.check(words, f"{name}, {side} side")


def _are_swapped(sides: Sequence[list[str]], known: Sequence[WordCheck]) -> bool:
    """Whether each side has the other's words. A word that both have says nothing."""
    for words, own, other in zip(sides, known, reversed(known), strict=True):
        only_own = sum(word in own and word not in other for word in words)
        only_other = sum(word in other and word not in own for word in words)
        if only_other <= _SWAPPED_RATIO * only_own:
            return False
    return True


def check_glossary(glossary: Glossary, vocabularies: Sequence[Vocabulary]) -> None:
    """Warn if its columns are swapped. Terms of several words say nothing."""
    entries = glossary.entries[:: 1 + len(glossary.entries) // _SAMPLE_ENTRIES]
    sides = [[entry[side] for entry in entries] for side in (0, 1)]
    if entries and _are_swapped(sides, [WordCheck(each.knows) for each in vocabularies]):
        log.warning("the glossary has the target's terms before the source's; swap its columns")
