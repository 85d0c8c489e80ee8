"""The classes of characters that splitting looks at."""

from icu4py.breakers import WordBreaker

from unsupnlp.formats.patterns import pattern

ANY_LANGUAGE = "und"

STOPS = ".!?…。！？।॥؟۔։።။។།༎"
MARKS = STOPS + ",;:，、；：،؛፣"
UNSPACED_MARKS = "。！？，、；："
OPENERS = "\"'“‘„‚«»(\\[{¿¡「『（_*"
CLOSERS = "\"'”“’‘»«)\\]}」』）_*"
APOSTROPHES = "'’"
# Accents, and the vowel signs of India's scripts, none of which Python takes for letters.
COMBINING = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
# Thai, Lao, Tibetan, Myanmar, Khmer, the two kana and Han: scripts with no spaces between words.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
    "\U00020000-\U0003134f"
)

UNSPACED_LETTER = pattern(f"[{UNSPACED}]")
ENDS_IN_STOP = pattern(rf"[{STOPS}][{CLOSERS}]*$")

# Control codes and the zero-width space part words. Other invisible characters belong to the one
# before them, and go where that is a space or a mark.
_BREAKS = "\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b"
_FORMATS = "\xad\u061c\u180e\u200c-\u200f\u202a-\u202e\u2060-\u206f\ufeff"
_INVISIBLE = pattern(rf"[{_BREAKS}][{_FORMATS}]*|(?<![^\s{MARKS}])[{_FORMATS}]+")


def with_plain_spaces(line: str) -> str:
    """With one ASCII space wherever the line has white space, or invisible characters alone."""
    return " ".join((line if line.isprintable() else _INVISIBLE.sub(" ", line)).split())


def segments(text: str) -> list[str]:
    """By Unicode's rules for words (UAX #29), and ICU's dictionaries for scripts with no spaces."""
    return list(WordBreaker(text, ANY_LANGUAGE))
