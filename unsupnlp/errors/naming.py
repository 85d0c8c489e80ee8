"""How a message names an option: as a keyword in Python, and as a flag on the command line."""

import keyword
from collections.abc import Iterator
from contextlib import contextmanager

_names_flags = False


@contextmanager
def naming_flags() -> Iterator[None]:
    """Inside this block, in every thread, messages name flags."""
    global _names_flags
    previous, _names_flags = _names_flags, True
    try:
        yield
    finally:
        _names_flags = previous


def option(name: str, value: object = None) -> str:
    """An option as its user writes it: `use='words'` in Python, and `--use words` in a shell.

    `name` is the flag with underscores. True and False are the two values of a switch.
    """
    if not _names_flags:
        name += "_" if keyword.iskeyword(name) else ""
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    if name == "output":
        return "-o"
    flag = name.replace("_", "-")
    if value is None or value is True:
        return f"--{flag}"
    return f"--no-{flag}" if value is False else f"--{flag} {value}"


def argument(name: str) -> str:
    """A positional argument as its user knows it: `gold` in Python, and GOLD in a shell."""
    if not _names_flags:
        return f"`{name}`"
    return "INPUT" if name == "data" else name.upper()


def in_python(hint: str) -> str:
    """A part of a message that would mean nothing on the command line."""
    return "" if _names_flags else hint
