"""The options of grammars and parsing. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError

# The first is the default for a treebank. A grammar that is induced from words is the second.
MODELS = ("guided", "split-merge", "tsg")
GUIDED, SPLIT_MERGE, TSG = MODELS
STAGES = ("split", "merge", "smooth")
SPANS = "spans"  # the last stage of a guided grammar
DECODERS = ("max-brackets", "max-rule", "viterbi")
MAX_BRACKETS, MAX_RULE, VITERBI = DECODERS
MAX_CYCLES = 8
MAX_GRAMMARS = 64
MAX_LENGTH = 1000
DEFAULT_CYCLES = 4
GUIDED_GRAMMARS = 2
# For a grammar that is induced from words alone.
INDUCED_CLASSES = 30
MAX_INDUCED_CLASSES = 100
INDUCED_CYCLES = 1
INDUCED_STARTS = ("spans", "chunks", "branching")


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp grammar` that shape the model."""

    cycles: int | None = None
    merge: float = 0.5
    grammars: int | None = None
    iterations: int | None = None
    schedule: str | None = None
    model: str = GUIDED

    def __post_init__(self) -> None:
        OptionError.check_choice("model", self.model, MODELS)
        OptionError.check_range("cycles", self.cycles, 0, MAX_CYCLES)
        OptionError.check_range("merge", self.merge, 0, 1)
        OptionError.check_range("grammars", self.grammars, 1, MAX_GRAMMARS)
        OptionError.check_ladder(self, "cycles")


@dataclass(frozen=True)
class Induction:
    """The options of `unsupnlp parse` that make the first trees, where there is no treebank."""

    tags: int = INDUCED_CLASSES
    init: str = INDUCED_STARTS[0]

    def __post_init__(self) -> None:
        OptionError.check_range("tags", self.tags, 1, MAX_INDUCED_CLASSES)
        OptionError.check_choice("init", self.init, INDUCED_STARTS)


@dataclass(frozen=True)
class Decoding:
    """How sentences are parsed. One of over `max_length` words is parsed in pieces."""

    decode: str | None = None
    """By default, that which suits the parser."""
    max_length: int = 400
    prune: bool = True

    def __post_init__(self) -> None:
        OptionError.check_choice("decode", self.decode, DECODERS)
        OptionError.check_range("max_length", self.max_length, 1, MAX_LENGTH)
