"""Training a tagger: from options to a ladder, and from its last state to a `Tagger`."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, option
from unsupnlp.tagging import expectation, samplers, word_stages
from unsupnlp.tagging.fitted import decoded, final_counts, fitted_tagger
from unsupnlp.tagging.held_out import best_size, kept_among_first
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.infinite import BeamStage, first_size
from unsupnlp.tagging.merge_stage import MergeStage, finer_size
from unsupnlp.tagging.options import (
    AUTO,
    DEFAULT_TAGS,
    MAX_CELLS,
    TOKEN_STAGES,
    WORD_STAGES,
    Options,
)
from unsupnlp.tagging.plan import plan
from unsupnlp.tagging.spelling import fold_case
from unsupnlp.tagging.states import (
    Score,
    TaggerState,
)
from unsupnlp.tagging.text import Text, TextStage
from unsupnlp.tagging.type_stage import TypeStage
from unsupnlp.training import (
    End,
    Measures,
    Plan,
    Run,
    Rung,
    Step,
    climb_chains,
    identity_of,
    likeliest,
    r_hat,
    saved_options,
)

log = logging.getLogger(__name__)


_STAGES: dict[str, Callable[[Text, Options], TextStage[Any, Any]]] = {
    stage.name: stage
    for stage in (
        word_stages.ClassStage,
        word_stages.LexiconStage,
        MergeStage,
        TypeStage,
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
    *,
    score: Score | None = None,
    input_sentences: int = 0,
) -> InducedTagger:
    """Learn a tagger from `corpus`, whose sentences are no longer than `options.max_length`.

    After each iteration, `score` gets a tag for each token, and what it returns goes in the trace.
    If only the corpus's first sentences are to be tagged, `input_sentences` counts them.
    """
    options, run = options or Options(), run or Run()
    stages = plan(options)
    corpus.check_for_training(options.max_length)
    if len(set(options.sizes)) > 1:
        options, run = _with_best_size(corpus, input_sentences, options, run)
    identity = identity_of(options, text=(corpus.digest(), input_sentences or len(corpus)))
    if stages[0][0] in WORD_STAGES:
        corpus = fold_case(corpus)
    # `beam` deletes a tag if the text is then likelier. After a start that was fitted to damped
    # counts, the EM of any such trial would make it so, and the good start would be lost.
    damps = options.tags != AUTO
    text = Text(corpus, _checked_tag_count(corpus, options), input_sentences, damps)
    del corpus
    ladder = _ladder(text, options, stages)
    ends = _climbed(ladder, run, identity, score)
    with run.step(len(ladder)) as step:
        if len(ends) > 1:
            ends += _consensus(ladder, ends, run, identity, score, step)
        counts = final_counts(text, likeliest(ends).state, step)
        weights, _ = counts.smoothed(step)
        return fitted_tagger(counts, weights, saved_options(options, run.seed))


def _with_best_size(
    corpus: Corpus, input_sentences: int, options: Options, run: Run
) -> tuple[Options, Run]:
    """Try each number of tags. Return options with the best, and the run that trains on them."""
    sizes = sorted(set(options.sizes))
    *trials, final = run.in_parts(*map(str, sizes))
    runs = dict(zip(sizes, trials, strict=True))
    kept = kept_among_first(input_sentences, corpus)

    def trained(text: Corpus, size: int) -> InducedTagger:
        return train(
            text, dataclasses.replace(options, tags=size), runs[size], input_sentences=kept
        )

    return dataclasses.replace(options, tags=best_size(corpus, sizes, trained)), final


def _tag_count(corpus: Corpus, options: Options) -> int:
    if options.sizes:
        return options.sizes[0]
    if options.tags == AUTO:
        return first_size(corpus.size, len(corpus.words))
    return DEFAULT_TAGS


def _checked_tag_count(corpus: Corpus, options: Options) -> int:
    words, size = len(corpus.words), _tag_count(corpus, options)
    if words * size > MAX_CELLS:
        raise InputError(
            f"{words:,} distinct words times {size} tags "
            f"pass the limit of {MAX_CELLS:,}; ask for fewer {option('tags')}"
        )
    return size


def _ladder(text: Text, options: Options, stages: Plan) -> list[Rung]:
    """The stages below the first `merge` learn more classes than there are to be tags."""
    names = [name for name, *_ in stages]
    below = names.index(MergeStage.name) if MergeStage.name in names else 0
    finer = text.with_tags(finer_size(text))
    return [
        Rung(_STAGES[name](finer if place < below else text, options), count, exact)
        for place, (name, count, exact) in enumerate(stages)
    ]


def _climbed(
    ladder: Sequence[Rung], run: Run, identity: Mapping[str, Any], score: Score | None
) -> list[End]:
    evaluate = None if score is None else partial(_evaluate, ladder, score)
    return climb_chains(ladder, run.chains, run, identity, evaluate)


def _evaluate(ladder: Sequence[Rung], score: Score, state: TaggerState, step: Step) -> Measures:
    return score(decoded(_text_of(ladder[step.rung]), state, step)[:])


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
    taggings = [decoded(text, end.state, step) for end in ends]
    share = 100 * agreement(taggings)
    log.info("two chains agree on %.1f%% of tokens, once their tags are matched", share)
    if (mixing := r_hat(ends)) is not None:
        log.info("R-hat of the log-likelihood is %.2f; chains that have mixed give 1", mixing)
    # A cold start has other priors, under which likelihoods cannot be compared with these.
    if ladder[0].stage.name not in WORD_STAGES or last not in (*TOKEN_STAGES, "type"):
        return []
    best = taggings[int(np.argmax([end.log_likelihood for end in ends]))]
    start = ConsensusStage(text, consensus(text, taggings, best))
    return _climbed(
        [Rung(start, _CONSENSUS_SWEEPS), ladder[-1]], run.sequel("consensus"), identity, score
    )
