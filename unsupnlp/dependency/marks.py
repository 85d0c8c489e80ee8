"""Gives punctuation its heads, once the words have theirs. No arc comes to cross another."""

from collections.abc import Sequence


def with_marks(length: int, places: Sequence[int], heads: Sequence[int]) -> list[int]:
    """Every token's head, from 1, with 0 for the root.

    The words are at `places`, and `heads` indexes those, with -1 for the root. A mark at either end
    belongs to the root. One between two phrases belongs to the one that depends on the other.
    """
    if not places:
        return [0, *[1] * (length - 1)][:length]
    result = [places[heads.index(-1)] + 1] * length
    for word, (place, head) in enumerate(zip(places, heads, strict=True)):
        result[place] = places[head] + 1 if head >= 0 else 0
        if word and (marks := place - places[word - 1] - 1):
            result[place - marks : place] = [places[_parted(heads, word)] + 1] * marks
    return result


def _parted(heads: Sequence[int], after: int) -> int:
    """The largest dependent that starts at the word `after`, or else that ends just before it."""
    above = set()
    word = after - 1
    while word >= 0:
        above.add(word)
        word = heads[word]
    word, below = after, -1
    while word not in above:
        word, below = heads[word], word
    if word < after:
        return below
    child = after - 1
    while heads[child] != word:
        child = heads[child]
    return child
