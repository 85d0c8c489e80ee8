"""The options of learning from labels, and the stages that they ask for."""

from dataclasses import dataclass, fields
from typing import Any

from unsupnlp.errors import OptionError, option
from unsupnlp.model import Keywords
from unsupnlp.training import Plan
from unsupnlp.training.schedule import parse_schedule

_WORD_STAGES = {"classes": 4, "lexicon": 40}


@dataclass(frozen=True)
class LabelledOptions:
    max_length: int
    iterations: int | None = None
    schedule: str | None = None

    def __post_init__(self) -> None:
        OptionError.check_ladder(self)

    def plan(self, learned: tuple[str, ...]) -> tuple[Plan, dict[str, int | None]]:
        """The word stages; and the passes of those that are `learned`, where they are fixed."""
        if self.schedule is None:
            word_stages = [(name, count, False) for name, count in _WORD_STAGES.items()]
            return word_stages, dict.fromkeys(learned, self.iterations)
        names = [*_WORD_STAGES, *learned]
        schedule = parse_schedule(self.schedule, names)
        if [name for name, _ in schedule] != names:
            raise OptionError(f"{option('schedule')} needs, in this order: {', '.join(names)}")
        word_stages = [(name, count, True) for name, count in schedule[: len(_WORD_STAGES)]]
        return word_stages, dict(schedule[len(_WORD_STAGES) :])


def refuse_others(keywords: Keywords, defaults: Any, *more: str) -> None:
    """Check the options of the model that has no labels, and which has these `defaults`.

    Refuse any that was changed and that has no meaning with labels, and any of `more`.
    """
    given, shared = keywords.pick(type(defaults)), {each.name for each in fields(LabelledOptions)}
    changed = [name for name, value in vars(defaults).items() if getattr(given, name) != value]
    source = option("dictionary" if keywords["labelled"] is None else "labelled")
    keywords.refuse([*sorted(set(changed) - shared), *more], f"has no meaning with {source}")
