"""The tagger that a parser learns first, when it is given only words."""

from unsupnlp.corpus import Corpus
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.options import MAX_LENGTH, Options
from unsupnlp.tagging.plan import WORD_SCHEDULE
from unsupnlp.training import Run

CLASSES_PART = "classes"
"""What is added to the name of a checkpoint, for that of this tagger."""


def induce_classes(corpus: Corpus, count: int, run: Run) -> tuple[InducedTagger, Run]:
    """A tagger with `count` tags, and the run with which training goes on."""
    from unsupnlp.tagging.ladder import train

    first, rest = run.in_parts(CLASSES_PART)
    options = Options(count, schedule=WORD_SCHEDULE, max_length=MAX_LENGTH)
    return train(corpus, options, first), rest
