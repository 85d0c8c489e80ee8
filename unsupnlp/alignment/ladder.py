"""Training an aligner: from options to a ladder, and from its last state to an `Aligner`."""

from collections.abc import Callable, Iterable

from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.bitext import Bitext
from unsupnlp.alignment.counting import BitextCounter
from unsupnlp.alignment.encoding import read
from unsupnlp.alignment.evidence import Evidence
from unsupnlp.alignment.glossary import NO_GLOSSARY, Glossary
from unsupnlp.alignment.options import DEFAULT_MODEL, MODELS, Options
from unsupnlp.alignment.parameters import AlignmentState
from unsupnlp.alignment.sides import Pair
from unsupnlp.alignment.stage import AlignmentStage
from unsupnlp.alignment.translation import back_off_for
from unsupnlp.encoder import Encoder
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.bitext import BitextReader
from unsupnlp.formats.pair_blocks import Pairs
from unsupnlp.model import LengthLimit
from unsupnlp.training import (
    Evaluate,
    Measures,
    Plan,
    Run,
    Rung,
    climb,
    identity_of,
    plan_of,
    saved_options,
)

_ITERATIONS = {"model1": 1, "model2": 2, "hmm": 4, "model3": 2, "model4": 3}
_LARGE_ITERATIONS = {"model1": 1, "model2": 1, "hmm": 2, "model3": 1, "model4": 2}
# A few pairs need Model 1 to settle, or the diagonal decides every link. Tuned on 5 to 100 pairs.
_TINY_ITERATIONS = _ITERATIONS | {"model1": 5}
_TINY_CELLS = 5_000
_LARGE_CELLS = 30_000_000
_TEXTBOOK_ITERATIONS = {"model1": 5, "model2": 5, "hmm": 5, "model3": 3, "model4": 3}
_LEAST_ITERATIONS_ON_TOP = {"model1": 5, "model2": 4}


def plan(options: Options, cells: int = 0) -> Plan:
    """The stages and their iterations, for a text with `cells` possible links."""
    if options.init in MODELS:
        below = MODELS[: MODELS.index(options.init) + 1]
        last = options.model or MODELS[len(below)]
    else:
        last = options.model or DEFAULT_MODEL
        below = MODELS[: MODELS.index(last)]
    if options.textbook:
        counts = _TEXTBOOK_ITERATIONS
    elif cells > _LARGE_CELLS:
        counts = _LARGE_ITERATIONS
    elif 0 < cells < _TINY_CELLS:
        counts = _TINY_ITERATIONS
    else:
        counts = _ITERATIONS
    top = max(counts[last], _LEAST_ITERATIONS_ON_TOP.get(last, 0))
    usual = [(name, counts[name]) for name in below] + [(last, top)]
    found = plan_of(options, usual, MODELS)
    if found != sorted(found, key=lambda stage: MODELS.index(stage[0])):
        raise OptionError(f"{option('schedule')}: the stages go in the order {', '.join(MODELS)}")
    return found


def train(
    pairs: Iterable[Pair],
    options: Options | None = None,
    run: Run | None = None,
    *,
    score: Callable[[Aligner], Measures] | None = None,
    left_out: LengthLimit | None = None,
) -> Aligner:
    """Learn an aligner from a `BitextReader`, or any pairs of lists of words. They are read once.

    After each iteration, `score` gets the aligner so far; what it returns goes in the trace.
    `left_out` counts the pairs that are too long.
    """
    options, run = options or Options(), run or Run()
    plan(options)  # refuse a wrong schedule before a long read
    reader = pairs if isinstance(pairs, BitextReader) else BitextReader(pairs)
    batches = reader.batches() if left_out is None else left_out.counting_pairs(reader.batches())
    return train_on(batches, reader.name, options, run, score)


def train_on(
    batches: Iterable[Pairs],
    name: str,
    options: Options,
    run: Run,
    score: Callable[[Aligner], Measures] | None = None,
    encoder: Encoder | Evidence | None = None,
) -> Aligner:
    """As `train`, from batches of pairs, which messages call `name`."""
    with run.workers() as workers:
        bitext = Bitext.of_words(batches, options, name, workers)
        return learn(bitext, run, score, encoder=encoder)


def learn(
    bitext: Bitext,
    run: Run,
    score: Callable[[Aligner], Measures] | None = None,
    glossary: Glossary = NO_GLOSSARY,
    encoder: Encoder | Evidence | None = None,
) -> Aligner:
    """As `train`, on the bitext's own workers.

    In the place of an `encoder`, its evidence may be given, if it has read these pairs already.
    """
    options = bitext.options
    evidence = read(encoder, bitext, run) if isinstance(encoder, Encoder) else encoder
    stages = plan(options, bitext.cells)
    models = [model for model, _, _ in stages]
    back_off = back_off_for(bitext.vocabularies)
    translations = direction.translations(bitext.vocabularies, options.textbook, back_off)
    counter = BitextCounter(bitext, translations, glossary, evidence)
    ladder = [
        Rung(AlignmentStage(model, counter, is_last=model == models[-1]), count, exact)
        for model, count, exact in stages
    ]
    recorded = saved_options(options, run.seed)

    def aligner(state: AlignmentState, rung: int) -> Aligner:
        model, vocabularies, seen = models[rung], bitext.vocabularies, bitext.seen
        return Aligner(
            vocabularies, model, state.directions, recorded, back_off, glossary, seen, evidence
        )

    evaluate: Evaluate | None = score and (lambda state, step: score(aligner(state, step.rung)))
    identity = identity_of(
        options,
        text=bitext.digest(),
        glossary=glossary.entries,
        encoder=evidence and evidence.encoder,
    )
    return aligner(climb(ladder, run, identity, evaluate, bitext.workers), -1)
