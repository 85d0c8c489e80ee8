"""The options of dependency induction. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError

USES = ("upos", "xpos", "words")
STARTS = ("uniform", "random", "harmonic", "model1")
STAGES = ("model1", "short", "all")
METHODS = ("em", "vb")
MAX_LENGTH = 500
MAX_CLASSES = 500
INDUCED_CLASSES = 30
LABELLED_VERSION = 2  # of the file of a parser that learned from labels
ENCODED_VERSION = 3  # of one that learned from labels and an encoder


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp depparse` that shape the model."""

    use: str | None = None
    """What the classes are. With "upos", PUNCT is punctuation; else characters say what is."""
    sampler: str = "em"
    init: str = "harmonic"
    iterations: int | None = None
    schedule: str | None = None
    textbook: bool = False
    max_length: int = 200

    def __post_init__(self) -> None:
        OptionError.check_choice("use", self.use, USES)
        OptionError.check_choice("sampler", self.sampler, METHODS)
        OptionError.check_choice("init", self.init, STARTS)
        OptionError.check_range("max_length", self.max_length, 1, MAX_LENGTH)
        rivals = ["init"] if self.init == "model1" else []  # that start is a stage of the ladder
        OptionError.check_ladder(self, *rivals)
