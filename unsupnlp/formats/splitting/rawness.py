"""Tells prose from tokenised text, by whether punctuation sticks to words."""

from collections.abc import Callable

from unsupnlp._ext.formats.tokens import have_lone_pause
from unsupnlp.formats.columns import Lists, Mask
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.characters import (
    APOSTROPHES,
    CLOSERS,
    MARKS,
    STOPS,
    UNSPACED,
    UNSPACED_MARKS,
    segments,
    with_plain_spaces,
)
from unsupnlp.formats.splitting.vocabulary import KnownWords

STUCK_MARK = pattern(
    rf"[^{MARKS}\d/](?:[{MARKS}][{CLOSERS}]*$|[{UNSPACED_MARKS}])|[{UNSPACED_MARKS}]\w"
)
LONE_MARK = pattern(f"[{MARKS}]+")
UNSPACED_RUN = pattern(f"[{UNSPACED}]{{4}}")
# A token of tokenised Chinese or Thai is seldom more of ICU's words than this.
WORDS_IN_A_RAW_RUN = 3

_WORD = rf"[^{MARKS}]*[^\W\d_][^{MARKS}]*"
_WITH_PAUSE = pattern(rf"{_WORD}(?<!&\w\w)(?<!&\w\w\w)(?<!&\w\w\w\w)[{MARKS[1:]}]+[{CLOSERS}]*")
_WITH_STOP = pattern(rf"{_WORD}\.+[{CLOSERS}]*")
_LAST_NUMBER = pattern(rf"\S*\d[{CLOSERS}%]*[{STOPS}][{CLOSERS}]*")
_WITH_WIDE_MARK = pattern(rf"\w[{UNSPACED_MARKS}]|[{UNSPACED_MARKS}]\w")
_MARK_ON_WORD = pattern(rf"[^{MARKS}][{MARKS}]|[{UNSPACED_MARKS}]\w")
_QUOTE_OR_APOSTROPHE = pattern(f'["“”„«»{APOSTROPHES}]')
_LONGEST_TOKEN = 200
_LONGEST_SHORTENED = 5  # as "Sept." is, which a capital may follow
_LONGEST_LABEL = 4  # as "No." and "III." are, which may end a line of tokenised text
_QUOTED = pattern(r'["“„«][^\W\d_]{2,}["”“»]?|[^\W\d_]{2,}["”“»]')


def is_plainly_tokenised(lines: Lists) -> Mask:
    """For each line, whether a full stop or a comma stands alone in it, as none does in prose.

    Those of a spaced ellipsis do not count.
    """
    return have_lone_pause(lines.values.data, lines.values.spans, lines.offsets)


def may_be_raw(token: str, known: KnownWords | None) -> bool:
    """Whether there is any line that `is_plainly_raw` on account of this token."""
    if token.isalnum():
        return bool(UNSPACED_RUN.search(token))
    visible = with_plain_spaces(token[-_LONGEST_TOKEN:])
    if not visible or UNSPACED_RUN.search(visible):
        return True
    if known is not None and known.has_few_raw_lines:
        return bool(_MARK_ON_WORD.search(visible)) and not _is_label(visible)
    return bool(_MARK_ON_WORD.search(visible) or _QUOTE_OR_APOSTROPHE.search(visible))


def is_plainly_raw(
    tokens: list[str], is_word: Callable[[str], bool], known: KnownWords | None
) -> bool:
    """For a line that is not plainly tokenised. A token that `is_word` is no sign of raw text."""
    for place, token in enumerate(tokens, 1):
        if token.isalpha() and not UNSPACED_RUN.search(token):
            continue
        following = tokens[place] if place < len(tokens) else None
        visible = with_plain_spaces(token[-_LONGEST_TOKEN:])
        if known is not None and known.has_few_raw_lines and _is_stray(visible, tokens):
            continue
        is_invisible = not visible and not token.isspace()
        is_raw = is_invisible or _is_raw(visible, following, tokens)
        is_raw = is_raw or (
            known is not None and _has_known_parts(visible, following, tokens, known)
        )
        if is_raw and not is_word(token):
            return True
    return False


def _is_stray(token: str, line: list[str]) -> bool:
    """Whether a tokeniser may well have left this: a line's only token, a name or a label."""
    if len(line) == 1:
        return bool(token) and not UNSPACED_RUN.search(token)
    return _is_label(token)


def _is_label(token: str) -> bool:
    return token[:1].isupper() and (len(token) <= _LONGEST_LABEL or token[-1] not in STOPS)


def _has_known_parts(token: str, following: str | None, line: list[str], known: KnownWords) -> bool:
    """Whether a token is a word with a clitic, a quotation mark or a full stop still on it."""
    if not any(map(str.isalnum, line[-1])):  # only a tokeniser sets a last mark apart
        return False
    if token.endswith(".") and following is not None and following[0].isalpha():
        stem = token[:-1]
        return len(stem) > 1 and stem.isalpha() and stem.islower() and known.is_common(stem)
    if known.has_few_raw_lines:
        return False
    if _QUOTED.fullmatch(token):
        return any(map(known.is_common, ('"', "“", "«", "``")))
    return known.has_clitic(token)


def _is_raw(token: str, following: str | None, line: list[str]) -> bool:
    if _WITH_PAUSE.fullmatch(token) or _WITH_WIDE_MARK.search(token):
        return True
    if _WITH_STOP.fullmatch(token):
        could_end = len(token) > _LONGEST_SHORTENED and not LONE_MARK.fullmatch(line[-1])
        return following is None or (could_end and following[0].isupper())
    if following is None and len(line) > 2 and _LAST_NUMBER.fullmatch(token):
        return True
    return bool(UNSPACED_RUN.search(token)) and len(segments(token)) > WORDS_IN_A_RAW_RUN
