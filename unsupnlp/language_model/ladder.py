"""Training a language model: from options to a ladder, and from its last state to the model."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.sources import in_batches
from unsupnlp.language_model.arpa import START_COST
from unsupnlp.language_model.counting import CountedText, count_grams
from unsupnlp.language_model.grams import START, Grams, Vector, symbols_of
from unsupnlp.language_model.kneser_ney import KneserNeyStage, KneserNeyState
from unsupnlp.language_model.model import Costs, LanguageModel
from unsupnlp.language_model.options import Options
from unsupnlp.training import (
    Measures,
    Plan,
    Run,
    Rung,
    climb,
    identity_of,
    plan_of,
    saved_options,
)

if TYPE_CHECKING:
    from unsupnlp.language_model.sampler import PitmanYorStage

_ITERATIONS = {"kneser-ney": 1, "pitman-yor": 30}
_LEAST_PROBABILITY = 1e-300


def plan(options: Options) -> Plan:
    """The names and lengths of the stages that these options ask for."""
    names = []
    if options.init != "random":
        names.append("kneser-ney")
    if options.model != "kneser-ney":
        names.append("pitman-yor")
    stages = plan_of(options, [(name, _ITERATIONS[name]) for name in names], _ITERATIONS)
    if any(name == "kneser-ney" for name, *_ in stages[1:]):
        raise OptionError(f"{option('schedule')}: kneser-ney can only come first")
    return stages


def encoded(batches: Iterable[Lists], unit: str) -> Corpus:
    """Batches of sentences as a corpus of the model's symbols: words, or characters."""
    return Corpus.of_batches(symbols_of(sentences, unit) for sentences in batches)


def train(
    data: Iterable[Sequence[str]] | Corpus,
    options: Options | None = None,
    run: Run | None = None,
    *,
    score: Callable[[LanguageModel], Measures] | None = None,
) -> LanguageModel:
    """Learn a model from lists of words, which are read once, or from what `encoded` gives.

    After each iteration, `score` gets the model so far, and what it returns goes in the trace.
    """
    options = options or Options()
    corpus = data if isinstance(data, Corpus) else encoded(in_batches(data), options.unit)
    return model_and_text(corpus, options, run or Run(), score)[0]


def model_and_text(
    corpus: Corpus, options: Options, run: Run, score: Callable[[LanguageModel], Measures] | None
) -> tuple[LanguageModel, CountedText]:
    """As `train`, with the corpus as the model's grams."""
    corpus.check_for_training()
    grams, text = count_grams(corpus, options.order)
    planned = plan(options)
    stages = {name: _stage(name, grams) for name, *_ in planned}
    ladder = [Rung(stages[name], count, exact) for name, count, exact in planned]
    saved = saved_options(options, run.seed)

    def model(state: Any) -> LanguageModel:
        stage = stages["kneser-ney" if isinstance(state, KneserNeyState) else "pitman-yor"]
        return backing_off(grams, *stage.interpolated(state), saved)

    evaluate = None if score is None else lambda state, _: score(model(state))
    digest = None if run.checkpoint is None else corpus.digest()  # which only a checkpoint needs
    return model(climb(ladder, run, identity_of(options, text=digest), evaluate)), text


def _stage(name: str, grams: Grams) -> "KneserNeyStage | PitmanYorStage":
    if name == "kneser-ney":
        return KneserNeyStage(grams)
    # It imports scipy, which takes about as long as Kneser-Ney does on a million words.
    from unsupnlp.language_model.sampler import PitmanYorStage

    return PitmanYorStage(grams)


def backing_off(
    grams: Grams, probabilities: list[Vector], weights: list[Vector], options: dict[str, Any]
) -> LanguageModel:
    """The back-off model that equals an interpolated one, as `Grams.interpolated` gives that."""
    costs = [_costs(level) for level in probabilities]
    costs[0][START] = START_COST
    backoffs = [_costs(level) for level in weights]
    return LanguageModel(grams.words, grams.keys, costs, backoffs, options)


def _costs(probabilities: Vector) -> Costs:
    logs = probabilities.clip(_LEAST_PROBABILITY, 1)
    costs: Costs = np.abs(np.log10(logs, out=logs), dtype=np.float32)
    return costs
