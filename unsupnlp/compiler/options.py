"""The options of `sample`. It imports no numpy, so `--help` is instant."""

import math
from dataclasses import dataclass

from unsupnlp.errors import OptionError

SAMPLERS = ("collapsed", "uncollapsed")
DEFAULT_ITERATIONS = 500
LONGEST_BURN_IN = 1000


@dataclass(frozen=True)
class Options:
    sampler: str = "collapsed"
    burn_in: int | None = None
    thin: int = 1
    iterations: int | None = None
    schedule: str | None = None

    def __post_init__(self) -> None:
        OptionError.check_choice("sampler", self.sampler, SAMPLERS)
        OptionError.check_range("burn_in", self.burn_in, 0, math.inf)
        OptionError.check_range("thin", self.thin, 1, math.inf)
        OptionError.check_range("iterations", self.iterations, 1, math.inf)
        OptionError.check_ladder(self, "burn_in")
