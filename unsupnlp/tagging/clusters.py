"""Word classes from context alone: `train` gives a `Clustering`, which looks words up."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, normal_form
from unsupnlp.errors import OptionError
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.cluster_options import METHODS, ClusterOptions
from unsupnlp.tagging.cluster_stages import BrownStage, ExchangeStage, hierarchy
from unsupnlp.training import (
    Measures,
    Plan,
    Run,
    Rung,
    Stage,
    climb,
    identity_of,
    plan_of,
    saved_options,
)

_ITERATIONS = {"exchange": 20, "brown": 20}


@dataclass(frozen=True, eq=False)
class Clustering:
    """One class for each word of a vocabulary."""

    words: list[str]
    """The vocabulary, commonest first."""
    classes: NDArray[np.int32]
    names: list[str]
    """Each class's name: its number from 1, or its path in Brown's hierarchy."""
    options: Mapping[str, Any]

    def look_up(self, words: Sequence[str]) -> list[str]:
        """Each word's class. An unseen word joins the class that has the most words."""
        numbers = dict(zip(self.words, self.classes.tolist(), strict=True))
        usual = int(np.bincount(self.classes).argmax())
        return [self.names[numbers.get(normal_form(word), usual)] for word in words]

    def summary(self) -> list[dict[str, Any]]:
        """A row for each class: the `class`, its number of word `types`, its commonest `words`."""
        from unsupnlp.tagging.cluster_summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.tagging.cluster_summary import describe

        return describe(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the clustering to a file that `load` reads."""
        from unsupnlp.tagging import cluster_saved

        cluster_saved.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Clustering":
        """Read a clustering that `save` wrote."""
        from unsupnlp.tagging import cluster_saved

        return cluster_saved.load(path)


def plan(options: ClusterOptions) -> Plan:
    """The names and lengths of the stages that these options ask for."""
    if options.init is None:
        names = [options.method]
    elif options.init != "brown":
        names = ["exchange"]
    elif options.method == "brown":
        names = ["brown"]
    else:
        names = ["brown", "exchange"]
    stages = plan_of(options, [(name, _ITERATIONS[name]) for name in names], METHODS)
    for index, (name, iterations, _) in enumerate(stages):
        if name == "brown" and (index > 0 or iterations == 0):
            raise OptionError(
                "the stage brown can only come first, and needs at least one iteration"
            )
    return stages


def train(
    corpus: Corpus,
    options: ClusterOptions | None = None,
    run: Run | None = None,
    *,
    score: Callable[[NDArray[np.uint16]], Measures] | None = None,
) -> Clustering:
    """Give each word of `corpus` a class.

    After each iteration, `score` gets each token's class, and what it returns goes in the trace.
    """
    options, run = options or ClusterOptions(), run or Run()
    corpus.check_for_training()
    bigrams = Bigrams.count(corpus)
    count = min(options.classes, len(corpus.words))
    stages: dict[str, Stage[Any, Any]] = {
        "exchange": ExchangeStage(bigrams, count, options.init == "random"),
        "brown": BrownStage(bigrams, count),
    }
    ladder = [Rung(stages[name], iterations, exact) for name, iterations, exact in plan(options)]
    evaluate = None if score is None else lambda state, _: score(state.classes[corpus.tokens])
    state = climb(ladder, run, identity_of(options, text=corpus.digest()), evaluate)
    # Classes are numbered by their commonest words, and empty ones dropped.
    _, firsts, classes = np.unique(state.classes, return_index=True, return_inverse=True)
    classes = np.argsort(np.argsort(firsts))[classes]
    names = [str(number + 1) for number in range(len(firsts))]
    if options.method == "brown":
        names = hierarchy(bigrams, classes.astype(np.uint16))
    return Clustering(
        corpus.words, classes.astype(np.int32), names, saved_options(options, run.seed)
    )
