"""The word classes that `depparse` and `parse` induce first, when they are given only words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unsupnlp.corpus import Corpus
    from unsupnlp.tagging.tagger import Tagger
    from unsupnlp.training import Run

PART = "classes"


def induce_classes(corpus: "Corpus", count: int, run: "Run") -> tuple["Tagger", "Run"]:
    """A tagger, and the run with which training goes on."""
    from unsupnlp.tagging.ladder import train
    from unsupnlp.tagging.options import MAX_LENGTH, Options

    first, rest = run.in_parts(PART)
    options = Options(count, schedule="classes:6,lexicon:100", max_length=MAX_LENGTH)
    return train(corpus, options, first), rest
