"""Splits a passage into sentences: by Unicode's rules, less the ends that are none."""

from collections.abc import Callable, Iterator

from icu4py.breakers import SentenceBreaker

from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.abbreviations import ORDINAL, core_of
from unsupnlp.formats.splitting.characters import (
    ANY_LANGUAGE,
    CLOSERS,
    COMBINING,
    OPENERS,
    STOPS,
    UNSPACED,
    UNSPACED_LETTER,
)
from unsupnlp.formats.splitting.rules import Splitting

_INNER_STOP = pattern(rf"[{STOPS}][{CLOSERS}]*+[^{CLOSERS}{STOPS}]")
_LETTER = rf"(?:[^\W_{UNSPACED}]|[{COMBINING}])"
_LAST_WORD = pattern(rf"(\S*?)(?:({_LETTER}+(?:\.{_LETTER}+)*)\.)? ?$")
_QUOTED_STOP = pattern(rf"[{STOPS}](?:[{CLOSERS}]+| ») ?$")
_LABEL = pattern(rf"[{OPENERS}]*[0-9]{{1,3}}(?:\.[0-9]+)*\. ")
_MEASURE = pattern(r"[0-9] [a-z]{2,}\. $")
# As in "Fig. 2", "vol. 3" or "12. 3. 2020".
_BEFORE_NUMBER = pattern(r"(?<!\w)(?:\w{1,3}|[A-Z]\w{3})\. $")
_NUMBER_AFTER_STOP = pattern(r"(?<=\. )[0-9$€£]")
_WORD_AFTER_STOP = pattern(r"(?<=[^.]\. )[\w$€£]")
_TIBETAN_STOP = pattern("[།༎](?! ?[།༎])")
# French sets a closing quotation mark apart, and ICU then starts the next sentence with it.
_SPACED_CLOSER = pattern(rf"(?<=[{STOPS}]) »(?= |$)")
_WIDE_OPENERS = "“‘《〈「『（"
_CONTEXT = 40


class SentenceSplitter:
    def __init__(
        self,
        splitting: Splitting,
        is_abbreviation: Callable[[str], bool],
        is_starter: Callable[[str], bool],
    ) -> None:
        self._splitting = splitting
        self._is_abbreviation, self._is_starter = is_abbreviation, is_starter

    def starts(self, passage: str) -> list[int]:
        """Where each sentence starts. The passage has single spaces, and none at its ends."""
        text, starts = self._splitting.as_letters(passage), [0]
        for place in _possible_starts(text, self._splitting.is_lower_case):
            before = text[max(starts[-1], place - _CONTEXT) : place]
            is_label = place - starts[-1] <= _CONTEXT and _LABEL.fullmatch(before)
            if not is_label and self._is_end(before, text[place : place + _CONTEXT]):
                starts.append(place)
        return starts

    def may_go_on(self, line: str) -> bool:
        """For a wrapped line that ends in a stop: whether its sentence may not end there."""
        ending = self._splitting.as_letters(line[-_CONTEXT:])
        is_quoted_question = bool(_QUOTED_STOP.search(ending)) and "." not in ending[-3:]
        return is_quoted_question or self._is_shortened(ending)

    def _is_end(self, before: str, after: str) -> bool:
        if not before.endswith(" "):  # as in a URL, unless the script has no spaces
            is_wide = not before.rstrip(CLOSERS)[-1:].isascii()
            return is_wide or (
                bool(UNSPACED_LETTER.match(after)) and not self._is_shortened(before)
            )
        if after[0].islower() and not self._splitting.is_lower_case:
            return not _QUOTED_STOP.search(before)
        if after[0].isdigit() and before.endswith(". "):
            return not (_BEFORE_NUMBER.search(before) or self._is_shortened(before))
        if not self._is_shortened(before):
            return True
        following = after.partition(" ")[0]
        if following.endswith("."):
            return False
        return bool(_MEASURE.search(before)) or self._is_starter(core_of(following))

    def _is_shortened(self, before: str) -> bool:
        """Whether the text ends in an abbreviation or an ordinal, with its full stop."""
        match = _LAST_WORD.fullmatch(before.rstrip().rpartition(" ")[2])
        if not match or not match[2]:
            return False
        if ORDINAL.fullmatch(match[2]):
            return self._splitting.has_ordinals and not match[1].endswith((",", ":"))
        return self._is_abbreviation(match[2])


def _possible_starts(text: str, is_lower_case: bool) -> Iterator[int]:
    """ICU's, and those before a number, or before any word of a text in lower case.

    ICU takes an opening quotation mark for a closing one, and knows no Tibetan stop.
    """
    if not _INNER_STOP.search(text):
        return
    marked = (_WORD_AFTER_STOP if is_lower_case else _NUMBER_AFTER_STOP).sub("X", text)
    marked = _SPACED_CLOSER.sub("»»", _TIBETAN_STOP.sub("!", marked))
    place = 0
    for segment in SentenceBreaker(marked, ANY_LANGUAGE):
        place += len(segment)
        if place < len(text):
            is_opened = segment[-1] in _WIDE_OPENERS and UNSPACED_LETTER.match(text, place)
            yield place - 1 if is_opened and len(segment) > 1 else place
