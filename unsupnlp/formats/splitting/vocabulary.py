"""Fits Unicode's words to those of a model of tokenised text, such as `do n't` and `well - known`.

The model's vocabulary shows how its text was tokenised, in any language.
"""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from unsupnlp.formats.splitting.characters import APOSTROPHES

_MOST_PIECES_JOINED = 6
# Of a vocabulary's words, a clitic is among so many of the commonest, and so is a word that
# starts sentences, and a hyphen that is split off. These were tuned on GUM's dev part.
_CLITIC_RANK = 3000
_STARTER_RANK = 200
_HYPHEN_RANK = 200
_MOST_HYPHENATED_SHARE = 0.03
_LEAST_WORDS_WITH_PREFIX = 2
_UNSEEN = 1 << 62


def folded(word: str) -> str:
    """The same for any case, and for either apostrophe."""
    return unicodedata.normalize("NFC", word).lower().replace("’", "'")


class KnownWords:
    """`words` gives them, commonest first. It is called only once a line may need splitting.

    With `has_few_raw_lines`, they are the words of the very text to be split, in which hardly any
    mark sticks to a word.
    """

    def __init__(self, words: Callable[[], Iterable[str]], has_few_raw_lines: bool = False) -> None:
        self._words, self.has_few_raw_lines = words, has_few_raw_lines

    @cached_property
    def _ranks(self) -> dict[str, int]:
        spellings = folded("\0".join([*self._words(), ""])).split("\0")[:-1]  # no text has a NUL
        return dict(zip(dict.fromkeys(spellings), itertools.count()))

    def rank(self, word: str) -> int:
        return self._ranks.get(folded(word), _UNSEEN)

    def __contains__(self, word: str) -> bool:
        return self.rank(word) < _UNSEEN

    def is_common(self, word: str) -> bool:
        return self.rank(word) < _CLITIC_RANK

    def has_clitic(self, word: str) -> bool:
        """Whether this is a known word and a clitic, written as one."""
        parts = self._without_clitics(word)
        return len(parts) > 1 and all(part in self for part in parts)

    def is_abbreviation(self, word: str) -> bool:
        """Whether the model has the word with a full stop more often than with none."""
        return self.rank(f"{word}.") < self.rank(word)

    def is_starter(self, word: str) -> bool:
        return word[:1].isupper() and len(word) > 1 and self.rank(word) < _STARTER_RANK

    def fitted(self, pieces: list[str]) -> list[str]:
        """The pieces of a run of text between spaces, joined and split into the model's words."""
        return [part for word in self._joined(pieces) for part in self._without_clitics(word)]

    def _joined(self, pieces: list[str]) -> Iterator[str]:
        start = 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + _MOST_PIECES_JOINED), start + 1, -1)
            end = next((end for end in ends if self._is_one_word(pieces[start:end])), start + 1)
            while self._goes_on(pieces[end - 1 : end + 2]):
                end += 2
            yield "".join(pieces[start:end])
            start = end

    def _is_one_word(self, pieces: list[str]) -> bool:
        """A mark at the end stays apart, unless the model seldom has the rest without it."""
        whole = "".join(pieces)
        if whole not in self or pieces[-1] == ".":
            return False
        has_outer_mark = pieces[0].isalnum() and not pieces[-1].isalnum() and pieces[-1] != "-"
        return not has_outer_mark or self.rank(whole) < self.rank("".join(pieces[:-1]))

    def _goes_on(self, pieces: list[str]) -> bool:
        """Whether these are a word, a hyphen and a word that the model would keep together."""
        if len(pieces) < 3 or pieces[1] != "-" or not (pieces[0][-1:] + pieces[2][:1]).isalnum():
            return False
        return not self._splits_hyphens or folded(pieces[0]) in self._prefixes

    @cached_property
    def _hyphenated(self) -> list[str]:
        return [word for word in self._ranks if "-" in word[1:-1]]

    @cached_property
    def _splits_hyphens(self) -> bool:
        is_seldom_inside = len(self._hyphenated) <= _MOST_HYPHENATED_SHARE * len(self._ranks)
        return is_seldom_inside and (self.rank("-") < _HYPHEN_RANK or not self._hyphenated)

    @cached_property
    def _prefixes(self) -> set[str]:
        """Such as `non`, which the model has before a hyphen, and seldom as a word."""
        counts = Counter(word.partition("-")[0] for word in self._hyphenated)
        return {
            prefix
            for prefix, count in counts.items()
            if count >= _LEAST_WORDS_WITH_PREFIX and prefix.isalpha()
            if self.rank(prefix) > _CLITIC_RANK // count
        }

    def _without_clitics(self, word: str) -> list[str]:
        """Split beside an apostrophe, where the part that has it is one of the common words."""
        last = max(map(word.rfind, APOSTROPHES))
        if not 0 < last < len(word) - 1 or len(word) > 100:
            return [word]
        limit = min(_CLITIC_RANK, self.rank(word))
        for cut in (last - 1, last):
            stem, clitic = word[:cut], word[cut:]
            if stem and self.rank(clitic) < limit and (cut == last or stem in self):
                return [*self._without_clitics(stem), clitic]
        cut = 1 + min(place for place in map(word.find, APOSTROPHES) if place >= 0)
        if self.rank(word[:cut]) < limit:
            return [word[:cut], *self._without_clitics(word[cut:])]
        return [word]
