"""Training a tagger: from options to a ladder, and from its last state to a `Tagger`."""

import dataclasses
import logging
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, OptionError
from unsupnlp.tagging import expectation, samplers, word_stages
from unsupnlp.tagging.agreement import agreement
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.options import DEFAULT_SAMPLER, SAMPLERS, WORD_STAGES, Options
from unsupnlp.tagging.spelling import fold_case
from unsupnlp.tagging.tagger import Tagger
from unsupnlp.tagging.text import Shard, Text
from unsupnlp.tagging.token_start import count_labels, flat_counts, labels_from
from unsupnlp.training import (
    Measures,
    Run,
    Rung,
    State,
    Step,
    Workers,
    climb_chains,
    likeliest,
    parse_schedule,
    r_hat,
)

log = logging.getLogger(__name__)

MAX_CELLS = 100_000_000

_STAGES = {
    stage.name: stage
    for stage in (
        word_stages.ClassStage,
        word_stages.LexiconStage,
        samplers.CollapsedStage,
        samplers.UncollapsedStage,
        samplers.BlockedStage,
        samplers.CollapsedBlockedStage,
        expectation.EmStage,
        expectation.VariationalStage,
    )
}
_ITERATIONS = {"classes": word_stages.EXCHANGE_SWEEPS, "lexicon": 100, "em": 10, "vb": 40}
_SWEEPS = 100
_COLD_ITERATIONS = {"em": 200, "vb": 200}
_COLD_SWEEPS = 1000


def plan(options: Options) -> list[tuple[str, int, bool]]:
    """Each stage's name, its iterations, and whether it must run them all."""
    if options.schedule is not None:
        schedule = parse_schedule(options.schedule, _STAGES)
        by_token = [name in SAMPLERS for name, _ in schedule]
        if by_token != sorted(by_token):
            raise OptionError("--schedule: classes and lexicon must come before the other stages")
        return [(name, iterations, True) for name, iterations in schedule]
    last = options.sampler or DEFAULT_SAMPLER
    if options.init == "random":
        below, iterations = [], _COLD_ITERATIONS.get(last, _COLD_SWEEPS)
    else:
        below = list(WORD_STAGES[: WORD_STAGES.index(options.init or "lexicon") + 1])
        iterations = _ITERATIONS.get(last, _SWEEPS)
    exact = options.iterations is not None
    top = last, iterations if options.iterations is None else options.iterations, exact
    return [*((name, _ITERATIONS[name], False) for name in below), top]


def train(
    corpus: Corpus,
    options: Options | None = None,
    run: Run | None = None,
    score: Callable[[NDArray[np.uint16]], Measures] | None = None,
) -> Tagger:
    """Learn a tagger from `corpus`, whose sentences are no longer than `options.max_length`.

    After each iteration, `score` gets a tag for each token, and what it returns goes in the trace.
    """
    options, run = options or Options(), run or Run()
    stages = plan(options)
    corpus.check_for_training(options.max_length)
    identity = {"command": "tag", "text": corpus.digest(), **dataclasses.asdict(options)}
    text = Text(fold_case(corpus) if stages[0][0] in WORD_STAGES else corpus, options.tags)
    del corpus
    if len(text.corpus.words) * text.tags > MAX_CELLS:
        raise InputError(
            f"{len(text.corpus.words):,} distinct words times {text.tags} tags "
            f"pass the limit of {MAX_CELLS:,}; ask for fewer --tags"
        )
    ladder = [Rung(_STAGES[name](text, options), count, exact) for name, count, exact in stages]

    def decoded(state: State, step: Step) -> NDArray[np.uint16]:
        weights, _ = _final_counts(text, state, step).smoothed(step)
        return np.concatenate(list(step.map(Shard.best_tags, text.shards, weights)))

    def evaluate(state: State, step: Step) -> Measures:
        assert score is not None
        return score(decoded(state, step))

    ends = climb_chains(ladder, run.chains, run, identity, evaluate if score else None)
    with Workers(run.threads) as workers:
        step = Step(workers, run.seed, len(ladder), 0, 0)
        if len(ends) > 1:
            share = agreement([decoded(end.state, step) for end in ends], text.tags)
            log.info(
                "two chains agree on %.1f%% of tokens, once their tags are matched", 100 * share
            )
            if (mixing := r_hat(ends)) is not None:
                log.info(
                    "R-hat of the log-likelihood is %.2f; chains that have mixed give 1", mixing
                )
        counts = _final_counts(text, likeliest(ends).state, step)
        return Tagger.fitted(counts, counts.smoothed(step)[0], options, run.seed)


def _final_counts(text: Text, state: State, step: Step) -> Counts:
    """The counts that the model would be made of, if training ended in this state."""
    if "classes" in state:
        counts = flat_counts(text, *count_labels(text, labels_from(text, state, step)))
        return dataclasses.replace(counts, beta=np.zeros(text.tags))
    means = {name.removeprefix("mean "): state[name] for name in state if name.startswith("mean ")}
    return Counts.from_state(text, {**state, **means})
