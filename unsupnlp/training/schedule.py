"""`--schedule`: a ladder, spelled out."""

import re
from collections.abc import Collection

from unsupnlp.errors import OptionError

# Each stage's name, its iterations, and whether it must run them all.
Plan = list[tuple[str, int, bool]]


def parse_schedule(text: str, names: Collection[str]) -> list[tuple[str, int]]:
    """Read "a:5,b:3" as [("a", 5), ("b", 3)]. Each stage must be one of `names`."""
    schedule = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([^\s:]+)\s*:\s*([0-9]{1,9})\s*", part)
        if not match:
            raise OptionError(f"--schedule: {part.strip()!r} is not STAGE:ITERATIONS")
        if match[1] not in names:
            raise OptionError(
                f"--schedule: there is no stage {match[1]!r}; the stages are {', '.join(names)}"
            )
        schedule.append((match[1], int(match[2])))
    return schedule
