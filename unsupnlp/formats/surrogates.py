"""Halves of surrogate pairs: Python's strings and JSON can hold one, and UTF-8 cannot."""

from unsupnlp.formats.patterns import pattern

_SURROGATE = pattern("[\ud800-\udfff]")
_SHOWN = 30  # characters on each side of it


def surrogate_fault(text: str) -> str | None:
    """For a message: why this is no text, or None if it is."""
    if (found := _SURROGATE.search(text)) is None:
        return None
    around = text[max(0, found.start() - _SHOWN) : found.end() + _SHOWN]
    return f"{around!r} has half of a surrogate pair, which no text has"
