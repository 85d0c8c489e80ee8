"""The one loop that trains every ladder. Nothing here knows a model."""

from unsupnlp.training.ladder import Run, climb
from unsupnlp.training.schedule import parse_schedule
from unsupnlp.training.stage import Measures, Rung, Stage, State, Step
from unsupnlp.training.workers import Workers

__all__ = [
    "Measures",
    "Run",
    "Rung",
    "Stage",
    "State",
    "Step",
    "Workers",
    "climb",
    "parse_schedule",
]
