"""When two spellings are one word to a model."""

import re
import unicodedata

from unsupnlp.formats.splitting.characters import with_plain_spaces

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKET_ESCAPE = re.compile("|".join(_BRACKETS))


def normal_form(word: str) -> str:
    """The one spelling by which models know a word: NFC, with Penn's bracket escapes undone."""
    if "B-" in word:
        word = _BRACKET_ESCAPE.sub(lambda match: _BRACKETS[match[0]], word)
    return unicodedata.normalize("NFC", word)


def letters_of(word: str) -> str:
    """What is left of a word for comparing two ways of splitting one text."""
    return with_plain_spaces(normal_form(word)).replace(" ", "")


def lower_case(word: str) -> str:
    if word.isascii():
        return word.lower()
    # Unicode lowers İ to i with a second dot, which no text has.
    return unicodedata.normalize("NFC", word.replace("İ", "i").lower())
