"""Training a tagger: from options to a ladder, and from its last state to a `Tagger`."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError
from unsupnlp.spool import Spool
from unsupnlp.tagging import expectation, samplers, word_stages
from unsupnlp.tagging.counts import Counts
from unsupnlp.tagging.dictionary import Dictionary, NamesStage
from unsupnlp.tagging.held_out import best_size
from unsupnlp.tagging.infinite import BeamStage, first_size, without_passing_tags
from unsupnlp.tagging.options import (
    AUTO,
    DEFAULT_TAGS,
    MAX_CELLS,
    MAX_TRIGRAM_TAGS,
    TOKEN_STAGES,
    WORD_STAGES,
    Options,
)
from unsupnlp.tagging.plan import plan
from unsupnlp.tagging.spelling import fold_case
from unsupnlp.tagging.tagger import Tagger
from unsupnlp.tagging.text import Text, TextStage
from unsupnlp.tagging.token_start import count_labels, flat_counts, labels_from
from unsupnlp.tagging.type_stage import TypeStage
from unsupnlp.training import (
    End,
    Measures,
    Run,
    Rung,
    State,
    Step,
    climb_chains,
    likeliest,
    r_hat,
)

log = logging.getLogger(__name__)

Score = Callable[[NDArray[np.uint16]], Measures]

_STAGES = {
    stage.name: stage
    for stage in (
        word_stages.ClassStage,
        word_stages.LexiconStage,
        TypeStage,
        NamesStage,
        samplers.CollapsedStage,
        samplers.UncollapsedStage,
        samplers.BlockedStage,
        samplers.CollapsedBlockedStage,
        expectation.EmStage,
        expectation.VariationalStage,
        BeamStage,
    )
}
_CONSENSUS_SWEEPS = 10


def train(
    corpus: Corpus,
    options: Options | None = None,
    run: Run | None = None,
    score: Score | None = None,
    dictionary: Mapping[str, Collection[str]] | None = None,
) -> Tagger:
    """Learn a tagger from `corpus`, whose sentences are no longer than `options.max_length`.

    After each iteration, `score` gets a tag for each token, and what it returns goes in the trace.
    A `dictionary` has words with the tags that each may have, and gives the tagger those names.
    """
    options, run = options or Options(), run or Run()
    stages = plan(options, named=dictionary is not None)
    corpus.check_for_training(options.max_length)
    if len(sizes := sorted(set(options.sizes))) > 1:
        runs = dict(zip([*sizes, None], run.in_parts(*map(str, sizes)), strict=True))
        rivals = {size: dataclasses.replace(options, tags=size) for size in sizes}
        size = best_size(corpus, sizes, lambda text, size: train(text, rivals[size], runs[size]))
        options, run = rivals[size], runs[None]
    names = None if dictionary is None else Dictionary.of(dictionary)
    identity = {"command": "tag", "text": corpus.digest(), **dataclasses.asdict(options)}
    identity["dictionary"] = hashlib.sha256(repr(names).encode()).hexdigest()
    if stages[0][0] in WORD_STAGES:
        corpus = fold_case(corpus, names.entries if names else ())
    classes, tags = _texts(corpus, options, names)
    del corpus
    ladder = [
        Rung(_STAGES[name](classes if name in WORD_STAGES else tags, options), count, exact)
        for name, count, exact in stages
    ]
    ends = _climbed(ladder, run, identity, score)
    with run.step(len(ladder)) as step:
        if len(ends) > 1:
            ends += _consensus(ladder, ends, run, identity, score, step)
        counts = _final_counts(tags, likeliest(ends).state, step)
        saved_options = {**dataclasses.asdict(options), "seed": run.seed}
        return Tagger.fitted(counts, counts.smoothed(step)[0], saved_options, names)


def _texts(corpus: Corpus, options: Options, names: Dictionary | None) -> tuple[Text, Text]:
    """The text as the word stages see it, and as those above them do."""
    words = len(corpus.words)
    if options.sizes:
        size = options.sizes[0]
    elif options.tags == AUTO:
        size = first_size(corpus.size, words)
    else:
        size = (
            min(2 * max(DEFAULT_TAGS, len(names.names)), MAX_TRIGRAM_TAGS)
            if names
            else DEFAULT_TAGS
        )
    if words * (most := max(size, len(names.names) if names else 0)) > MAX_CELLS:
        raise InputError(
            f"{words:,} distinct words times {most} tags "
            f"pass the limit of {MAX_CELLS:,}; ask for fewer --tags"
        )
    text = Text(corpus, size)
    return text, text.with_tags(len(names.names), names.listed(corpus.words)) if names else text


def _climbed(
    ladder: Sequence[Rung], run: Run, identity: Mapping[str, Any], score: Score | None
) -> list[End]:
    evaluate = None if score is None else partial(_evaluate, ladder, score)
    return climb_chains(ladder, run.chains, run, identity, evaluate)


def _evaluate(ladder: Sequence[Rung], score: Score, state: State, step: Step) -> Measures:
    return score(_decoded(_text_of(ladder[step.rung]), state, step)[:])


def _text_of(rung: Rung) -> Text:
    assert isinstance(rung.stage, TextStage)
    return rung.stage.text


def _consensus(
    ladder: Sequence[Rung],
    ends: Sequence[End],
    run: Run,
    identity: Mapping[str, Any],
    score: Score | None,
    step: Step,
) -> list[End]:
    """Report on the chains. If their vote can start the last stage, run that once more."""
    from unsupnlp.tagging.agreement import ConsensusStage, agreement, consensus

    text, last = _text_of(ladder[-1]), ladder[-1].stage.name
    taggings = [_decoded(text, end.state, step) for end in ends]
    share = 100 * agreement(taggings)
    log.info("two chains agree on %.1f%% of tokens, once their tags are matched", share)
    if (mixing := r_hat(ends)) is not None:
        log.info("R-hat of the log-likelihood is %.2f; chains that have mixed give 1", mixing)
    # A cold start has other priors, under which likelihoods cannot be compared with these.
    if ladder[0].stage.name not in WORD_STAGES or last not in (*TOKEN_STAGES, "type"):
        return []
    best = taggings[int(np.argmax([end.log_likelihood for end in ends]))]
    start = ConsensusStage(text, consensus(text, taggings, best))
    sweeps = _CONSENSUS_SWEEPS if text.listed is None else 0
    return _climbed([Rung(start, sweeps), ladder[-1]], run.sequel("consensus"), identity, score)


def _decoded(text: Text, state: State, step: Step) -> Spool:
    return text.best_tags(_final_counts(text, state, step).smoothed(step)[0], step)


def _final_counts(text: Text, state: State, step: Step) -> Counts:
    """The counts that the model would be made of, if training ended in this state."""
    if "classes" in state:
        counts = flat_counts(text, *count_labels(text, labels_from(text, state, step)))
        return dataclasses.replace(counts, beta=np.zeros(text.tags))
    means = {name.removeprefix("mean "): state[name] for name in state if name.startswith("mean ")}
    counts = Counts.from_state(text, {**state, **means})
    return without_passing_tags(counts, step) if "sticks" in state else counts
