"""`--schedule`: a ladder, spelled out."""

import re
from collections.abc import Collection, Iterable
from typing import Protocol

from unsupnlp.errors import OptionError, option

# Each stage's name, its iterations, and whether it must run them all.
Plan = list[tuple[str, int, bool]]


class LadderOptions(Protocol):
    @property
    def iterations(self) -> int | None: ...

    @property
    def schedule(self) -> str | None: ...


def plan_of(
    options: LadderOptions, usual: Iterable[tuple[str, int]], names: Collection[str]
) -> Plan:
    """The `usual` stages and their iterations, as `--iterations` or `--schedule` changes them."""
    if options.schedule is not None:
        stages = parse_schedule(options.schedule, names, getattr(options, "model", None))
        return [(name, count, True) for name, count in stages]
    plan = [(name, count, False) for name, count in usual]
    if options.iterations is not None:
        plan[-1] = plan[-1][0], options.iterations, True
    return plan


def parse_schedule(
    text: str, names: Collection[str], model: str | None = None
) -> list[tuple[str, int]]:
    """Read "a:5,b:3" as [("a", 5), ("b", 3)]. Each must be one of `names`, which are `model`'s."""
    schedule = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([^\s:]+)\s*:\s*([0-9]{1,9})\s*", part)
        if not match:
            raise OptionError(f"{option('schedule')}: {part.strip()!r} is not STAGE:ITERATIONS")
        if match[1] not in names:
            where = "" if model is None else f" with {option('model', model)}"
            cause = f"there is no stage {match[1]!r}{where}; the stages are {', '.join(names)}"
            raise OptionError(f"{option('schedule')}: {cause}")
        schedule.append((match[1], int(match[2])))
    return schedule
