"""Finds the words inside the tokens of one side of a bitext. A token is what stands between spaces.

In prose, that is splitting as any model does it, and then at clitics. In tokenised text, a token is
a word, unless punctuation plainly sticks to it.
"""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.columns import Column, Lists, Mask, offsets_of, owners_of, select
from unsupnlp.formats.lines import Block
from unsupnlp.formats.splitting import KnownWords, Splitter, Splitting, survey
from unsupnlp.formats.splitting.characters import MARKS, UNSPACED_LETTER, segments
from unsupnlp.formats.splitting.clitics import Clitics, learned_clitics
from unsupnlp.formats.splitting.rawness import is_plainly_tokenised

_PUNCTUATION = MARKS + '"“”„«»()\\[\\]¿¡「」『』（）'
_STUCK = re.compile(
    rf"([{_PUNCTUATION}]*)(\w(?:.{{0,100}}?[^{_PUNCTUATION}])??)([{_PUNCTUATION}]*)"
)
_INNER_MARK = re.compile(rf"[{_PUNCTUATION}'’‘–—-]")
_LETTER = re.compile(r"[^\W_]")
_LONGEST_SHORTENED = 4  # as "Sept" is
_IS_ASCII_ALNUM = np.array([bytes([byte]).isalnum() for byte in range(256)])
_MOST_CACHED = 1 << 18
_LONGEST_CACHED = 50

# In a script with no spaces, no token of tokenised text is so many of ICU's words, even a name.
WORDS_IN_A_CLAUSE = 8
# Its tokens average 1.2 such words in the Chinese treebanks, and those of raw news over 8.
_WORDS_PER_RAW_TOKEN = 2
_SAMPLED_LINES = 200


@dataclass(frozen=True)
class SideRules:
    """How one side is split, in the form in which an aligner keeps it."""

    splitting: Splitting
    clitics: Sequence[str] = ()

    @classmethod
    def learned(cls, sample: Lists, chosen: Splitting) -> "SideRules":
        """What some of the side's text teaches, given what the user has `chosen`."""
        if chosen.tokenize is False:
            return cls(chosen)
        if not chosen.tokenize and 2 * is_plainly_tokenised(sample).sum() > len(sample):
            return cls(chosen)
        lines = Column.joined([sample.joined(), Column.repeated("\n", len(sample))], "")
        splitting, _ = survey(lambda: [Block(lines.data, 1)], chosen, may_be_wrapped=False)
        if not splitting.tokenize:
            return cls(splitting)
        tokens, numbers = sample.values.distinct()
        counts = dict(zip(tokens, np.bincount(numbers).tolist(), strict=True))
        clitics = [] if set("'’") & set(chosen.word_characters) else learned_clitics(counts)
        return cls(splitting.replaced(starters=()), clitics)

    def saved(self) -> dict[str, Any]:
        return self.splitting.added_to({"clitics": list(self.clitics)})

    @classmethod
    def of_saved(cls, saved: Any) -> "SideRules":
        clitics = saved.get("clitics") if isinstance(saved, Mapping) else None
        if not isinstance(clitics, list) or not all(isinstance(each, str) for each in clitics):
            raise InputError("it does not say how its text was split")
        return cls(Splitting.from_options(saved), clitics)


@dataclass(frozen=True, eq=False)
class Inside:
    """The words of some sentences, and the tokens that they are in."""

    words: Lists
    tokens: Lists
    owners: NDArray[np.int64] | None = None
    """For each word, its token's place in the sentence, or -1 for a mark that sticks to a word.
    None if the words are the tokens."""

    def __getitem__(self, sentences: slice) -> "Inside":
        items, _ = select(self.words.offsets, sentences)
        owners = None if self.owners is None else self.owners[items]
        return Inside(self.words[sentences], self.tokens[sentences], owners)


class SideSplitter:
    """With `tokenize`, the words take the place of the user's tokens.

    A model of tokenised text gives its `known` words, into which other tokens are split, and says
    which tokens it `has_seen`.
    """

    def __init__(
        self,
        rules: SideRules,
        tokenize: bool,
        known: KnownWords | None = None,
        has_seen: Callable[[str], bool] | None = None,
    ) -> None:
        self.rules, self.clitics = rules, Clitics(rules.clitics)
        self._tokenize, self._has_seen = tokenize, has_seen
        self._is_prose = bool(rules.splitting.tokenize)
        self._splitter = Splitter(rules.splitting, None if self._is_prose else known)
        self._untaught = Splitter(rules.splitting, None)
        self._caches: tuple[dict[str, list[str]], dict[str, list[str]]] = {}, {}

    def split(self, tokens: Lists) -> Inside:
        if self.rules.splitting.tokenize is False and not self._tokenize:
            return Inside(tokens, tokens)
        kinds, table, is_stuck = self._kinds(tokens)
        if table is None:
            return Inside(tokens, tokens)
        items, offsets = select(table.offsets, kinds)
        words = Lists(table.values[items], offsets[tokens.offsets])
        if self._tokenize:
            return Inside(words, words)
        return Inside(
            words, tokens, np.where(is_stuck[items], -1, tokens.places.take(owners_of(offsets)))
        )

    def _kinds(self, tokens: Lists) -> tuple[NDArray[np.int32], Lists | None, Mask]:
        """Each token's row in a table of words, and which of those are marks that stick to one.

        There is no table if every token is one word.
        """
        spellings, kinds = tokens.values.numbered()
        lasts = tokens.offsets[1:][tokens.lengths > 0] - 1
        last_spellings, last_kinds = tokens.values[lasts].numbered()
        kinds[lasts] = last_kinds + len(spellings)
        changed = self._changed(spellings, False, 0)
        changed |= self._changed(last_spellings, True, len(spellings))
        if not changed:
            return kinds, None, np.zeros(0, bool)
        # The table has each spelling as a word by itself, and then the words of those that split.
        whole, split = len(spellings) + len(last_spellings), list(changed.values())
        rows = np.arange(whole, dtype=np.int32)
        rows[list(changed)] = whole + np.arange(len(split))
        lengths = np.hstack([np.ones(whole, int), list(map(len, split))])
        values = spellings, last_spellings, Column.of(itertools.chain(*split))
        table = Lists(Column.concatenated(values), offsets_of(lengths))
        is_stuck = np.zeros(len(table.values), bool)
        if not self._tokenize:
            is_stuck[whole:] = [flag for words in split for flag in _stuck_marks(words)]
        return rows[kinds], table, is_stuck

    def _changed(self, spellings: Column, is_last: bool, first: int) -> dict[int, list[str]]:
        """The words of those that are not one word, by their places from `first`."""
        cache, changed = self._caches[is_last], {}
        if len(cache) > _MOST_CACHED:
            cache.clear()
        places = np.flatnonzero(~_is_ascii_word(spellings))
        tokens = spellings[places].strings()
        is_odd = ~np.fromiter(map(str.isalnum, tokens), bool, len(tokens))
        if UNSPACED_LETTER.search("".join(tokens)):
            is_odd |= [bool(UNSPACED_LETTER.search(token)) for token in tokens]
        odd_tokens = itertools.compress(tokens, is_odd)
        for place, token in zip(places[is_odd].tolist(), odd_tokens, strict=True):
            if (words := cache.get(token)) is None:
                words = self._words(token, is_last) or ([] if self._tokenize else [token])
                if len(token) <= _LONGEST_CACHED:
                    cache[token] = words
            if words != [token]:
                changed[first + place] = words
        return changed

    def _words(self, token: str, is_last: bool) -> list[str]:
        if self._is_prose or self._tokenize:
            return self._words_of_prose(token, is_last)
        is_clause = len(token) >= WORDS_IN_A_CLAUSE and _unspaced_words(token) >= WORDS_IN_A_CLAUSE
        if is_clause:
            words = self._untaught.words(token, is_last)
        else:
            words = _without_stuck_marks(token, self.rules.splitting.as_letters(token), is_last)
        # Training split the token so, and whatever it has split must be split alike ever after.
        if self._has_seen is None or all(map(self._has_seen, words)):
            return words
        if self._has_seen(token):
            return [token]
        if is_clause:
            return self._splitter.words(token, is_last)
        return [part for word in words for part in self._known_parts(word, self._has_seen)]

    def _known_parts(self, word: str, has_seen: Callable[[str], bool]) -> list[str]:
        """A word that the model has not seen is split if it has seen all the parts."""
        if has_seen(word) or not _INNER_MARK.search(word):
            return [word]
        parts = self._splitter.words(word)
        return parts if all(map(has_seen, filter(_LETTER.search, parts))) else [word]

    def _words_of_prose(self, token: str, is_last: bool) -> list[str]:
        if token in self.clitics:
            return [token]
        words = self._splitter.words(token, is_last)
        if "'" not in token and "’" not in token:
            return words
        return [part for word in words for part in self.clitics.split(word)]


def _is_ascii_word(spellings: Column) -> Mask:
    """Which have only ASCII letters and digits. It makes no strings, so threads can share it."""
    others_before = offsets_of(~_IS_ASCII_ALNUM.take(np.frombuffer(spellings.data, np.uint8)))
    starts, ends = spellings.spans.T
    return np.asarray((others_before[starts] == others_before[ends]) & (starts < ends))


def _without_stuck_marks(token: str, as_letters: str, is_last: bool) -> list[str]:
    """For tokenised text, where an abbreviation has its full stop, and an entity its semicolon."""
    match = _STUCK.fullmatch(as_letters)
    if match is None or "&" in token:
        return [token]
    start, end = match.span(2)
    is_shortened = end - start <= _LONGEST_SHORTENED or "." in match[2]
    if match[3].startswith(".") and is_shortened and not (is_last and match[2].isalpha()):
        end += 1
    return [*token[:start], token[start:end], *token[end:]]


def _stuck_marks(words: list[str]) -> list[bool]:
    """Which of a token's words are punctuation, if any is not."""
    is_mark = [not _LETTER.search(word) for word in words]
    return [False] * len(words) if all(is_mark) else is_mark


def _unspaced_words(token: str) -> int:
    """How many words of a script with no spaces a token has."""
    if not UNSPACED_LETTER.search(token):
        return 0
    return sum(bool(UNSPACED_LETTER.match(word)) for word in segments(token))


def has_no_spaces(sentences: Lists) -> bool:
    """Whether most of these are in a script such as Chinese or Thai, and not split into words."""
    sample = sentences[sentences.lengths > 0]
    sample = sample[np.arange(0, len(sample), 1 + len(sample) // _SAMPLED_LINES)]
    lines = [[count for count in map(_unspaced_words, line) if count] for line in sample]
    words, tokens = sum(map(sum, lines)), sum(map(len, lines))
    return 2 * sum(map(bool, lines)) > len(lines) and words >= _WORDS_PER_RAW_TOKEN * tokens


def has_clause_as_token(side: Inside) -> Mask:
    """For each sentence, whether one of its tokens is many words of a script with no spaces."""
    found = np.zeros(len(side.tokens), bool)
    for index in np.flatnonzero(side.words.lengths - side.tokens.lengths >= WORDS_IN_A_CLAUSE - 1):
        (tokens,) = side.tokens[index : index + 1]
        found[index] = max(map(_unspaced_words, tokens)) >= WORDS_IN_A_CLAUSE
    return found
