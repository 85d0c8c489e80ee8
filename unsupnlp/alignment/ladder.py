"""Training an aligner: from options to a ladder, and from its last state to an `Aligner`."""

import dataclasses
from collections.abc import Callable, Iterable

from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import ShardCounter
from unsupnlp.alignment.options import DEFAULT_MODEL, MODELS, Options
from unsupnlp.alignment.sides import Pair
from unsupnlp.alignment.stage import AlignmentStage
from unsupnlp.corpus import Classify
from unsupnlp.errors import OptionError
from unsupnlp.training import Evaluate, Measures, Plan, Run, Rung, State, climb, plan_of

_ITERATIONS = {"model1": 1, "model2": 2, "hmm": 4, "model3": 2, "model4": 3}
_LARGE_ITERATIONS = {"model1": 1, "model2": 1, "hmm": 2, "model3": 1, "model4": 2}
_LARGE_CELLS = 30_000_000
_TEXTBOOK_ITERATIONS = {"model1": 5, "model2": 5, "hmm": 5, "model3": 3, "model4": 3}
_LEAST_ITERATIONS_ON_TOP = {"model1": 5, "model2": 4}


def plan(options: Options, cells: int = 0) -> Plan:
    """For a text with so many possible links."""
    if options.init in MODELS:
        below = MODELS[: MODELS.index(options.init) + 1]
        last = options.model or MODELS[len(below)]
    else:
        last = options.model or DEFAULT_MODEL
        below = MODELS[: MODELS.index(last)]
    counts = _LARGE_ITERATIONS if cells > _LARGE_CELLS else _ITERATIONS
    counts = _TEXTBOOK_ITERATIONS if options.textbook else counts
    top = max(counts[last], _LEAST_ITERATIONS_ON_TOP.get(last, 0))
    found = plan_of(options, [*((name, counts[name]) for name in below), (last, top)], MODELS)
    if found != sorted(found, key=lambda stage: MODELS.index(stage[0])):
        raise OptionError(f"--schedule: the stages go in the order {', '.join(MODELS)}")
    return found


def train(
    pairs: Iterable[Pair],
    options: Options | None = None,
    run: Run | None = None,
    classify: Classify | None = None,
) -> Aligner:
    """Learn an aligner from pairs of lists of words, which are read once.

    Model 4 needs `classify`, such as `unsupnlp.tagging.word_stages.word_classes`.
    """
    return train_on(Bitext(pairs, options or Options()), run or Run(), classify)


def train_on(
    bitext: Bitext,
    run: Run,
    classify: Classify | None,
    score: Callable[[Aligner], Measures] | None = None,
) -> Aligner:
    """After each iteration, `score` gets the aligner so far; what it returns goes in the trace."""
    stages, options = plan(bitext.options, bitext.cells), dataclasses.asdict(bitext.options)
    last = stages[-1][0]
    if classify is None and last == "model4":
        raise OptionError("Model 4 needs a function that gives word classes")
    counter = ShardCounter(direction.translations(bitext.vocabularies, bitext.options.textbook))
    ladder = [
        Rung(AlignmentStage(name, bitext, counter, classify, name == last), count, exact)
        for name, count, exact in stages
    ]

    def aligner(state: State, rung: int) -> Aligner:
        return Aligner(bitext.vocabularies, stages[rung][0], state, {**options, "seed": run.seed})

    evaluate: Evaluate | None = score and (lambda state, step: score(aligner(state, step.rung)))
    identity = {"command": "align", "text": bitext.digest(), **options}
    return aligner(climb(ladder, run, identity, evaluate), -1)
