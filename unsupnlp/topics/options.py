"""The options of topic models. This imports no numpy, so `--help` can show them."""

import math
from dataclasses import dataclass

from unsupnlp.errors import OptionError, option

MODELS = ("lda", "hdp", "syntax")
SAMPLERS = ("collapsed", "uncollapsed", "vb")
STARTS = ("documents", "random")
DEFAULT_TOPICS = 20
DEFAULT_CLASSES = 20
MAX_TOPICS = 2000
MAX_CLASSES = 100
# The most words times topics, which bounds the memory that a table of counts takes.
MAX_CELLS = 100_000_000
PRIOR_RANGE = 1e-5, 1e3
# How far a word's mass spreads in a graph.
MAX_STEPS = 3


def suited_to(tokens: int, usual: int) -> int:
    """The `usual` number of topics or classes, or fewer in a small text: 2 for a few lines."""
    return max(2, min(round(math.sqrt(tokens) / 4), usual))


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp topics` that shape the model. None leaves the choice to it."""

    topics: int | None = None
    """For HDP, how many it starts from."""
    model: str | None = None
    sampler: str | None = None
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None
    alpha: float | None = None
    beta: float | None = None
    classes: int | None = None
    min_count: int = 1
    damping: float | None = None

    def __post_init__(self) -> None:
        OptionError.check_range("topics", self.topics, 1, MAX_TOPICS)
        OptionError.check_choice("model", self.model, MODELS)
        OptionError.check_choice("sampler", self.sampler, SAMPLERS)
        OptionError.check_choice("init", self.init, STARTS)
        OptionError.check_range("alpha", self.alpha, *PRIOR_RANGE)
        OptionError.check_range("beta", self.beta, *PRIOR_RANGE)
        OptionError.check_range("classes", self.classes, 1, MAX_CLASSES)
        OptionError.check_range("min_count", self.min_count, 1, math.inf)
        OptionError.check_range("damping", self.damping, 0, 1)
        OptionError.check_ladder(self, "model", "sampler", "init")
        if self.sampler not in (None, "collapsed") and self.model not in (None, "lda"):
            raise OptionError(f"{option('model', self.model)} has only the collapsed sampler")
