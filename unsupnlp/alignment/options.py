"""The aligner's options and their limits. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError, option

MODELS = ("model1", "model2", "hmm", "model3", "model4")
STARTS = ("uniform", "random", "moore")
SIDES = ("source", "target")
DIRECTIONS = ("forward", "reverse")
HEURISTICS = ("intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and")
DEFAULT_MODEL = "hmm"
MAX_LENGTH = 1000


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp align` that shape the model."""

    model: str | None = None
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None
    textbook: bool = False
    max_length: int = 250

    def __post_init__(self) -> None:
        OptionError.check_choice("model", self.model, MODELS)
        OptionError.check_choice("init", self.init, STARTS + MODELS[:-1])
        OptionError.check_range("max_length", self.max_length, 1, MAX_LENGTH)
        if self.init in MODELS:  # then it chooses stages too, as a schedule does
            OptionError.check_ladder(self, "model", "init")
        else:
            OptionError.check_ladder(self, "model")
        if self.model and self.init in MODELS[MODELS.index(self.model) :]:
            model, init = option("model", self.model), option("init", self.init)
            raise OptionError(f"{model} must come after {init}")


@dataclass(frozen=True)
class Decoding:
    """How posteriors become links."""

    direction: str = "both"
    symmetrize: str | None = None
    """None is "posterior", if there are two directions to join."""
    threshold: float | None = None
    """The posterior that a link must pass: by default 0.5 for "posterior", and else none."""

    def __post_init__(self) -> None:
        OptionError.check_choice("direction", self.direction, ("both", *DIRECTIONS))
        OptionError.check_choice("symmetrize", self.symmetrize, ("posterior", *HEURISTICS))
        OptionError.check_range("threshold", self.threshold, 0, 1)
        if self.symmetrize and self.direction != "both":
            raise OptionError(
                f"{option('symmetrize')} joins both directions; leave out {option('direction')}"
            )
