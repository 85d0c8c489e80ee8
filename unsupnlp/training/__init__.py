"""The one loop that trains every ladder. Nothing here knows a model."""

from unsupnlp.training.chains import End, likeliest, r_hat
from unsupnlp.training.climbing import Evaluate
from unsupnlp.training.ladder import Run, climb, climb_chains
from unsupnlp.training.schedule import Plan, plan_of
from unsupnlp.training.stage import Measures, Rung, Stage, State, Step
from unsupnlp.training.workers import Workers

__all__ = [
    "End",
    "Evaluate",
    "Measures",
    "Plan",
    "Run",
    "Rung",
    "Stage",
    "State",
    "Step",
    "Workers",
    "climb",
    "climb_chains",
    "likeliest",
    "plan_of",
    "r_hat",
]
