"""Word classes from context alone: trained, applied, saved and loaded."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, normal_form
from unsupnlp.errors import OptionError
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.cluster_options import METHODS, ClusterOptions
from unsupnlp.tagging.cluster_stages import BrownStage, ExchangeStage, hierarchy
from unsupnlp.training import Measures, Plan, Run, Rung, climb, plan_of

KIND = "clustering"
_VERSION = 1
_ITERATIONS = {"exchange": 20, "brown": 20}
_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Clustering:
    words: list[str]
    """Commonest first."""
    classes: NDArray[np.int32]
    names: list[str]
    """Of each class: its number from 1, or its path in Brown's hierarchy."""
    options: Mapping[str, Any]

    def look_up(self, words: Sequence[str]) -> list[str]:
        """Each word's class. An unseen word joins the class that has the most words."""
        numbers = dict(zip(self.words, self.classes.tolist(), strict=True))
        usual = int(np.bincount(self.classes).argmax())
        return [self.names[numbers.get(normal_form(word), usual)] for word in words]

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"options": self.options, "words": self.words, "names": self.names}
        write_model_file(path, KIND, _VERSION, header, {"classes": self.classes})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Clustering":
        file = ModelFile.read(path, KIND, _VERSION)
        words, names, options = (
            file.strings("words"),
            file.strings("names"),
            file.field("options", dict),
        )
        file.require(
            words and all(re.fullmatch("[0-9]+", name) for name in names), "its classes are wrong"
        )
        file.require(options.get("method") in METHODS, "its method is unknown")
        return cls(words, file.indices("classes", (len(words),), len(names)), names, options)

    def members(self) -> Iterator[tuple[str, int, list[str]]]:
        """Each class's name, its number of words, and the commonest of them."""
        for number, name in enumerate(self.names):
            own = np.flatnonzero(self.classes == number)
            yield name, len(own), [self.words[word] for word in own[:_SHOWN]]

    def describe(self) -> Iterator[str]:
        yield f"A clustering: {len(self.names)} classes, {len(self.words):,} words"
        yield ""
        for name, count, commonest in self.members():
            yield f"{name} ({count:,})  {'  '.join(commonest)}"


def plan(options: ClusterOptions) -> Plan:
    names = [options.method if options.init is None else "exchange"]
    if options.init == "brown":
        names = list(dict.fromkeys(["brown", options.method]))
    ladder = plan_of(options, [(name, _ITERATIONS[name]) for name in names], METHODS)
    if any(
        name == "brown" and (index or not count) for index, (name, count, _) in enumerate(ladder)
    ):
        raise OptionError("the stage brown can only come first, and needs at least one iteration")
    return ladder


def train(
    corpus: Corpus,
    options: ClusterOptions | None = None,
    run: Run | None = None,
    score: Callable[[NDArray[np.uint16]], Measures] | None = None,
) -> Clustering:
    """After each iteration, `score` gets each token's class; its result goes in the trace."""
    options, run = options or ClusterOptions(), run or Run()
    corpus.check_for_training()
    bigrams, count = Bigrams.count(corpus), min(options.classes, len(corpus.words))
    stages = {
        "exchange": ExchangeStage(bigrams, count, options.init == "random"),
        "brown": BrownStage(bigrams, count),
    }
    ladder = [Rung(stages[name], iterations, exact) for name, iterations, exact in plan(options)]

    saved_options = {**dataclasses.asdict(options), "seed": run.seed}
    identity = {"command": "cluster", "text": corpus.digest(), **saved_options}
    state = climb(
        ladder, run, identity, score and (lambda state, _: score(state["classes"][corpus.tokens]))
    )
    # Classes are numbered by their commonest words, and empty ones dropped.
    _, firsts, classes = np.unique(state["classes"], return_index=True, return_inverse=True)
    classes = np.argsort(np.argsort(firsts))[classes]
    names = [str(number + 1) for number in range(len(firsts))]
    if options.method == "brown":
        names = hierarchy(bigrams, classes.astype(np.uint16))
    return Clustering(corpus.words, classes.astype(np.int32), names, saved_options)
