"""The one loop that trains every ladder. Nothing here knows a model."""

from unsupnlp.training.chains import End, likeliest, r_hat, split_r_hat
from unsupnlp.training.climbing import Evaluate
from unsupnlp.training.identity import identity_of, saved_options
from unsupnlp.training.ladder import Run, climb, climb_chains
from unsupnlp.training.schedule import Plan, plan_of
from unsupnlp.training.sharding import Place, Rows
from unsupnlp.training.stage import Measures, Rung, Stage, Step
from unsupnlp.training.state import State
from unsupnlp.training.workers import Workers, in_parts

__all__ = [
    "End",
    "Evaluate",
    "Measures",
    "Place",
    "Plan",
    "Rows",
    "Run",
    "Rung",
    "Stage",
    "State",
    "Step",
    "Workers",
    "climb",
    "climb_chains",
    "identity_of",
    "in_parts",
    "likeliest",
    "plan_of",
    "r_hat",
    "saved_options",
    "split_r_hat",
]
