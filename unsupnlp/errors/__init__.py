"""The two kinds of error that a user can mend. The command line shows them with no traceback."""

import math
from collections.abc import Collection
from typing import Any

from unsupnlp.errors.naming import argument, option

__all__ = ["InputError", "OptionError", "argument", "option"]


class InputError(Exception):
    """A file that cannot be read, written or used. The message names the file and the cause."""

    @classmethod
    def at(cls, name: str, line: int, cause: str) -> "InputError":
        """An error at a line of the file `name`."""
        return cls(f"{name}:{line}: {cause}")


class OptionError(ValueError):
    """Options that are out of range, or that contradict each other."""

    @classmethod
    def check_range(cls, name: str, value: float | None, least: float, most: float) -> None:
        """Refuse a value of the option `name` that is outside these bounds. None passes."""
        if value is not None and not least <= value <= most:
            limit = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
            raise cls(f"{option(name)} is {value}, and its limit is: {limit}")

    @classmethod
    def check_ladder(cls, options: Any, *rivals: str) -> None:
        """`options` has `iterations` and `schedule`, and `rivals` which also choose stages."""
        cls.check_range("iterations", options.iterations, 0, math.inf)
        given = [name for name in (*rivals, "iterations") if getattr(options, name) is not None]
        if given and options.schedule is not None:
            others = " and ".join(map(option, given))
            raise cls(f"{option('schedule')} is the whole ladder; leave out {others}")

    @classmethod
    def check_choice(cls, name: str, value: object, choices: Collection[str]) -> None:
        """Refuse a value of the option `name` that is none of these. None passes."""
        if value is not None and value not in choices:
            raise cls(f"{option(name)} is {value!r}, and must be one of {', '.join(choices)}")
