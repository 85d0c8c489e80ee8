"""Word classes from context alone: from options to a ladder, and from that to a `Clustering`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import OptionError
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.cluster_options import DEFAULT_CLASSES, METHODS, ClusterOptions
from unsupnlp.tagging.cluster_stages import BrownStage, ExchangeStage, hierarchy
from unsupnlp.tagging.clustering import Clustering
from unsupnlp.tagging.states import Score
from unsupnlp.training import (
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
    score: Score | None = None,
) -> Clustering:
    """Give each word of `corpus` a class.

    After each iteration, `score` gets each token's class, and what it returns goes in the trace.
    """
    options, run = options or ClusterOptions(), run or Run()
    corpus.check_for_training()
    bigrams = Bigrams.count(corpus)
    # A text has at least as many tokens as the default has pairs of classes to count them in.
    wanted = options.classes or min(DEFAULT_CLASSES, math.isqrt(corpus.size))
    options = replace(options, classes=wanted)
    count = min(wanted, len(corpus.words))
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
