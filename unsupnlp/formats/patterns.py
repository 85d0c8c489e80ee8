"""Regular expressions that are compiled when they are first used.

One with a class of letters from many scripts takes a millisecond to compile, and most commands use
few of them.
"""

import re
from typing import Any, AnyStr, cast


class _Deferred:
    def __init__(self, source: Any, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        """Each method is kept, so later calls go straight to it."""
        setattr(self, name, method := getattr(re.compile(*self._arguments), name))
        return method


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`. Use the result's own methods, since the functions of `re` refuse it."""
    return cast(re.Pattern[AnyStr], _Deferred(source, flags))
