"""The tagger's options and their limits. This imports no numpy, so `--help` can show them."""

import math
from dataclasses import dataclass

from unsupnlp.errors import OptionError

WORD_STAGES = ("classes", "lexicon")
SAMPLERS = ("collapsed", "uncollapsed", "blocked", "collapsed-blocked", "em", "vb")
STARTS = ("random", *WORD_STAGES)
DEFAULT_SAMPLER = "collapsed"

MAX_TAGS = 500
MAX_LENGTH = 10_000
PRIOR_RANGE = 1e-6, 1e3
MAX_TEMPERATURE = 100


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp tag` that shape the model. None leaves the choice to the tagger."""

    tags: int = 17
    sampler: str | None = None
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None
    alpha: float | None = None
    beta: float | None = None
    anneal: float = 1.0
    max_length: int = 1000

    def __post_init__(self) -> None:
        OptionError.check_range("--tags", self.tags, 1, MAX_TAGS)
        OptionError.check_choice("--sampler", self.sampler, SAMPLERS)
        OptionError.check_choice("--init", self.init, STARTS)
        OptionError.check_range("--iterations", self.iterations, 0, math.inf)
        OptionError.check_range("--alpha", self.alpha, *PRIOR_RANGE)
        OptionError.check_range("--beta", self.beta, *PRIOR_RANGE)
        OptionError.check_range("--anneal", self.anneal, 1, MAX_TEMPERATURE)
        OptionError.check_range("--max-length", self.max_length, 1, MAX_LENGTH)
        if self.schedule is not None and (self.sampler, self.init, self.iterations) != (None,) * 3:
            raise OptionError(
                "--schedule is the whole ladder; leave out --sampler, --init and --iterations"
            )
