"""Little words that an apostrophe joins to others, such as `l'` and `'s`, as a text teaches them.

A clitic has many different hosts, and a host has few clitics.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.abbreviations import core_of
from unsupnlp.formats.splitting.vocabulary import folded

_APOSTROPHE = pattern("['’]")
_JOINED = pattern(r"([^']+)'([^']+)")
_ALONE = pattern(r"'[^\W\d_]{1,6}|[^\W\d_]{1,6}'")
_LEAST_HOSTS = 3
_USES_PER_BARE_USE = 4
_MOST_IN_A_WORD = 3
_MOST_PRONOUNS = 10  # English has seven endings, and a language that writes its cases so has dozens


def learned_clitics(counts: Mapping[str, int]) -> list[str]:
    """From the counts of a text's tokens between spaces. Those with the most hosts come first."""
    words, alone = Counter[str](), Counter[str]()
    for token, count in counts.items():
        if _APOSTROPHE.search(token):
            words[folded(core_of(token))] += count
            alone[folded(token)] += count
    joined = {(f"{m[1]}'", f"'{m[2]}"): n for w, n in words.items() if (m := _JOINED.fullmatch(w))}
    partners = Counter(part for parts in joined for part in parts)
    hosts, uses = Counter[str](), Counter[str]()
    for parts, count in joined.items():
        hosts[clitic := max(parts[::-1], key=partners.__getitem__)] += 1
        uses[clitic] += count
    for token in filter(_ALONE.fullmatch, alone):  # as tokenised text has them
        hosts[token] += alone[token]
        uses[token] += alone[token]

    def is_bound(clitic: str) -> bool:
        """A name that takes many endings, or a word after a quotation mark, also stands alone."""
        if clitic.startswith("'") and clitic not in alone:
            return True
        bare = clitic.strip("'")
        bare_uses = sum(counts.get(each, 0) for each in {bare, bare.title(), bare.upper()})
        return uses[clitic] >= _USES_PER_BARE_USE * bare_uses

    return [each for each, count in hosts.most_common() if count >= _LEAST_HOSTS and is_bound(each)]


class Clitics:
    def __init__(self, clitics: Sequence[str]) -> None:
        self._ranks = {clitic: rank for rank, clitic in enumerate(clitics)}
        self._has_cases = sum(clitic.startswith("'") for clitic in clitics) > _MOST_PRONOUNS

    def __contains__(self, word: str) -> bool:
        return bool(_APOSTROPHE.search(word)) and folded(word) in self._ranks

    def is_inflection(self, word: str) -> bool:
        """Whether this is an ending of the word before it, as Turkish writes one after a name."""
        return self._has_cases and bool(_APOSTROPHE.match(word)) and word[1:2].isalpha()

    def split(self, word: str, most: int = _MOST_IN_A_WORD) -> list[str]:
        """A word's host, with its clitics around it."""
        places = [match.start() for match in _APOSTROPHE.finditer(word, 1, len(word) - 1)]
        if not places or not most:
            return [word]
        first, last, none = places[0] + 1, places[-1], len(self._ranks)
        before, after = (self._ranks.get(folded(x), none) for x in (word[:first], word[last:]))
        if before < after:
            return [word[:first], *self.split(word[first:], most - 1)]
        return [*self.split(word[:last], most - 1), word[last:]] if after < none else [word]
