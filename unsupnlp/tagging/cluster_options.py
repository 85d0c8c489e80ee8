"""The options of word clustering. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError

METHODS = ("exchange", "brown")
STARTS = ("frequency", "random", "exchange", "brown")
DEFAULT_CLASSES = 100
MAX_CLASSES = 4000


@dataclass(frozen=True)
class ClusterOptions:
    """The options of `unsupnlp cluster` that shape the classes."""

    classes: int | None = None
    """By default `DEFAULT_CLASSES`, or the square root of the tokens if that is less."""
    method: str = "exchange"
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None

    def __post_init__(self) -> None:
        OptionError.check_range("classes", self.classes, 1, MAX_CLASSES)
        OptionError.check_choice("method", self.method, METHODS)
        OptionError.check_choice("init", self.init, STARTS)
        OptionError.check_ladder(self, "init")
