"""Training a language model: from options to a ladder, and from its last state to the model."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import OptionError
from unsupnlp.language_model.grams import START, Grams, symbols_of
from unsupnlp.language_model.model import NEVER, LanguageModel
from unsupnlp.language_model.options import Options
from unsupnlp.language_model.stages import KneserNeyStage, PitmanYorStage, probabilities
from unsupnlp.pitman_yor import Vector
from unsupnlp.training import Measures, Plan, Run, Rung, State, climb, plan_of

_ITERATIONS = {"kneser-ney": 1, "pitman-yor": 30}


def plan(options: Options) -> Plan:
    names = list(_ITERATIONS)[options.init == "random" : 1 if options.model == "kneser-ney" else 2]
    found = plan_of(options, [(name, _ITERATIONS[name]) for name in names], _ITERATIONS)
    if any(name == "kneser-ney" for name, *_ in found[1:]):
        raise OptionError("--schedule: kneser-ney can only come first")
    return found


def encoded(sentences: Iterable[Sequence[str]], unit: str) -> Corpus:
    return Corpus.encode(symbols_of(sentence, unit) for sentence in sentences)


def train(
    sentences: Iterable[Sequence[str]], options: Options | None = None, run: Run | None = None
) -> LanguageModel:
    """Learn a model from lists of words, which are read once."""
    options = options or Options()
    return train_on(encoded(sentences, options.unit), options, run or Run())


def train_on(
    corpus: Corpus,
    options: Options,
    run: Run,
    score: Callable[[LanguageModel], Measures] | None = None,
) -> LanguageModel:
    """After each iteration, `score` gets the model so far; what it returns goes in the trace."""
    corpus.check_for_training()
    grams, saved_options = (
        Grams.count(corpus, options.order),
        {**dataclasses.asdict(options), "seed": run.seed},
    )
    stages = {stage.name: stage for stage in (KneserNeyStage(grams), PitmanYorStage(grams))}
    ladder = [Rung(stages[name], count, exact) for name, count, exact in plan(options)]

    def model(state: State) -> LanguageModel:
        return backing_off(grams, *probabilities(grams, state), saved_options)

    identity = {"command": "lm", "text": corpus.digest(), **saved_options}
    return model(climb(ladder, run, identity, score and (lambda state, _: score(model(state)))))


def backing_off(
    grams: Grams, chances: list[Vector], weights: list[Vector], options: dict[str, object]
) -> LanguageModel:
    costs, backoffs = (
        [(-np.log10(level.clip(1e-300))).clip(0).astype(np.float32) for level in levels]
        for levels in (chances, weights)
    )
    costs[0][START] = NEVER
    return LanguageModel(grams.words, grams.keys, costs, backoffs, options)
