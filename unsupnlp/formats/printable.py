"""A corpus's words reach a terminal as text, never as its control codes."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(line: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], line)
