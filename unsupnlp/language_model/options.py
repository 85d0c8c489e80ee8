"""The options of language models. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError, option

MODELS = ("kneser-ney", "pitman-yor")
STARTS = ("kneser-ney", "random")
UNITS = ("words", "characters")
MAX_ORDER = 32
MAX_GRAMS = 500_000_000


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp lm` that shape the model."""

    order: int = 3
    unit: str = "words"
    model: str | None = None
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None

    def __post_init__(self) -> None:
        OptionError.check_range("order", self.order, 1, MAX_ORDER)
        OptionError.check_choice("unit", self.unit, UNITS)
        OptionError.check_choice("model", self.model, MODELS)
        OptionError.check_choice("init", self.init, STARTS)
        OptionError.check_ladder(self, "model", "init")
        if self.model == "kneser-ney" and self.init is not None:
            raise OptionError(
                f"{option('init')} is what the Pitman-Yor model starts from; "
                f"leave out {option('model')}"
            )
