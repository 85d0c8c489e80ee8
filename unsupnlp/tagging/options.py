"""The tagger's options and their limits. This imports no numpy, so `--help` can show them."""

from dataclasses import dataclass

from unsupnlp.errors import OptionError, option

WORD_STAGES = ("classes", "lexicon", "merge", "type")
TOKEN_STAGES = ("collapsed", "uncollapsed", "blocked", "collapsed-blocked", "em", "vb")
SAMPLERS = (*TOKEN_STAGES, "type")
STARTS = ("random", *WORD_STAGES)
DEFAULT_START = "merge"
DEFAULT_SAMPLER = "collapsed"
DEFAULT_TAGS = 17
AUTO = "auto"

LABELLED_VERSION = 3  # of the file of a tagger that learned from labels
ENCODED_VERSION = 4  # of one that has an encoder, with labels or without
ENCODER_PART = "encoder"  # the ladder whose checkpoint goes beside that of the text's

MAX_TAGS = 500
MAX_TRIGRAM_TAGS = 150
MAX_CELLS = 100_000_000
MAX_LENGTH = 10_000
PRIOR_RANGE = 1e-6, 1e3
MAX_TEMPERATURE = 100


@dataclass(frozen=True)
class Options:
    """The options of `unsupnlp tag` that shape the model. None leaves the choice to the tagger."""

    tags: int | tuple[int, ...] | str | None = None
    """A number, several to choose among, or "auto"."""
    sampler: str | None = None
    init: str | None = None
    iterations: int | None = None
    schedule: str | None = None
    alpha: float | None = None
    beta: float | None = None
    anneal: float = 1.0
    max_length: int = 1000

    def __post_init__(self) -> None:
        if isinstance(self.tags, str):
            OptionError.check_choice("tags", self.tags, [AUTO])
        for size in self.sizes:
            OptionError.check_range("tags", size, 1, MAX_TAGS)
        OptionError.check_choice("sampler", self.sampler, SAMPLERS)
        OptionError.check_choice("init", self.init, STARTS)
        OptionError.check_range("alpha", self.alpha, *PRIOR_RANGE)
        OptionError.check_range("beta", self.beta, *PRIOR_RANGE)
        OptionError.check_range("anneal", self.anneal, 1, MAX_TEMPERATURE)
        OptionError.check_range("max_length", self.max_length, 1, MAX_LENGTH)
        OptionError.check_ladder(self, "sampler", "init")
        if self.tags == AUTO and (self.sampler is not None or self.anneal != 1):
            raise OptionError(
                f"{option('tags', AUTO)} has the beam sampler; "
                f"leave out {option('sampler')} and {option('anneal')}"
            )

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of tags that were asked for, if any."""
        if self.tags is None or isinstance(self.tags, str):
            return ()
        return tuple(self.tags) if isinstance(self.tags, tuple | list) else (self.tags,)


def refuse_encoder(encoder: object) -> None:
    """For a saved tagger or parser that was trained with no encoder."""
    if encoder is not None:
        raise OptionError(f"this model has no encoder; leave out {option('encoder')}")
