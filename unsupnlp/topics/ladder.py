"""Training a topic model: from options to a ladder, and from its last state to a `TopicModel`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.topics.hdp import HdpStage, HdpState, first_topics, lasting_topics
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.options import (
    DEFAULT_CLASSES,
    DEFAULT_TOPICS,
    MAX_CELLS,
    SAMPLERS,
    Options,
    suited_to,
)
from unsupnlp.topics.samplers import CollapsedStage, UncollapsedStage
from unsupnlp.topics.seeds import DocumentsStage
from unsupnlp.topics.stage import TopicStage
from unsupnlp.topics.state import TopicState
from unsupnlp.topics.syntax import SyntaxStage, SyntaxState
from unsupnlp.topics.variational import VariationalStage
from unsupnlp.topics.vocabulary import prepared
from unsupnlp.training import (
    Measures,
    Plan,
    Run,
    Rung,
    Step,
    climb,
    identity_of,
    plan_of,
    saved_options,
)

_STAGES: dict[str, type[TopicStage[Any]]] = {
    "documents": DocumentsStage,
    "collapsed": CollapsedStage,
    "uncollapsed": UncollapsedStage,
    "vb": VariationalStage,
    "hdp": HdpStage,
    "syntax": SyntaxStage,
}
_ITERATIONS = {
    "documents": 5,
    "collapsed": 500,
    "uncollapsed": 500,
    "vb": 100,
    "hdp": 500,
    "syntax": 300,
}
_SWEEPS_BELOW_HDP = 200


def plan(options: Options) -> Plan:
    """The stages that these options ask for. Raise `OptionError` if they make no ladder."""
    stages = plan_of(options, _usual_stages(options), _STAGES)
    names = [name for name, *_ in stages]
    if "documents" in names[1:] or not set(names[:-1]) <= {"documents", *SAMPLERS}:
        cause = "documents can only come first, and hdp or syntax only last"
        raise OptionError(f"{option('schedule')}: {cause}")
    if options.classes is not None and names[-1] != "syntax":
        raise OptionError(f"{option('classes')} is for {option('model', 'syntax')}")
    return stages


def train(
    corpus: Corpus,
    options: Options | None = None,
    run: Run | None = None,
    *,
    stop_words: Collection[str] = (),
    score: Callable[[TopicModel], Measures] | None = None,
) -> TopicModel:
    """Learn topics from a corpus whose sentences are whole documents.

    `stop_words` are left out, whatever their case. After each iteration, `score` gets the model so
    far, and what it returns goes in the trace.
    """
    options = options or Options()
    run = run or Run()
    stages = plan(options)
    last_stage = stages[-1][0]
    corpus.check_for_training()
    corpus = prepared(corpus, options.min_count, stop_words, in_order=last_stage == "syntax")
    topics = _checked_topics(corpus, options, last_stage)
    by_name = {name: _STAGES[name](corpus, options, topics) for name, *_ in stages}
    ladder = [Rung(by_name[name], iterations, exact) for name, iterations, exact in stages]
    recorded = saved_options(options, run.seed)

    def evaluate(state: TopicState, step: Step) -> Measures:
        assert score is not None
        return score(_model_of(state, corpus.words, recorded))

    identity = identity_of(options, text=corpus.digest())
    state = climb(ladder, run, identity, None if score is None else evaluate)
    return _model_of(state, corpus.words, recorded)


def _usual_stages(options: Options) -> list[tuple[str, int]]:
    last = options.model or "lda"
    if last == "lda":
        last = options.sampler or "collapsed"
    stages = []
    if options.init != "random":
        stages.append(("documents", _ITERATIONS["documents"]))
    if last == "hdp":
        stages.append(("collapsed", _SWEEPS_BELOW_HDP))
    stages.append((last, _ITERATIONS[last]))
    return stages


def _checked_topics(corpus: Corpus, options: Options, last_stage: str) -> int:
    """How many topics to start from. Raise `InputError` if the model would be too large."""
    words = len(corpus.words)
    if last_stage == "hdp":
        default = first_topics(corpus.size, words)
    else:
        default = suited_to(corpus.size, DEFAULT_TOPICS)
    topics = options.topics or default
    columns = topics
    if last_stage == "syntax":
        columns += options.classes or DEFAULT_CLASSES
    if words * columns > MAX_CELLS:
        raise InputError(
            f"{words:,} distinct words times {columns} topics pass the limit of {MAX_CELLS:,}; "
            f"raise {option('min_count')}, or ask for fewer {option('topics')}"
        )
    return topics


def _model_of(state: TopicState, words: list[str], options: Mapping[str, Any]) -> TopicModel:
    """The model that a state stands for, with its topics in order of size."""
    alpha = state.priors.alpha
    counts = state.mean_counts()[:, : len(alpha)]
    unsampled = len(alpha) - counts.shape[1]  # HDP may have added topics since its last sample
    counts = np.pad(counts, [(0, 0), (0, unsampled)])
    sizes = counts.sum(axis=0, dtype=np.float64)
    order = np.argsort(-sizes, kind="stable")
    if isinstance(state, HdpState):
        order = order[lasting_topics(sizes)[order]]
    if isinstance(state, SyntaxState):
        hmm_states = state.classes + 2
        class_counts = state.emissions[:, : state.classes].astype(np.float32)
        transitions = state.transitions[:hmm_states, :hmm_states].astype(np.float32)
    else:
        class_counts = np.zeros((len(words), 0), np.float32)
        transitions = np.zeros((2, 2), np.float32)
    return TopicModel(
        words=words,
        counts=counts.take(order, axis=1),
        alpha=alpha[order],
        beta=state.priors.beta,
        class_counts=class_counts,
        transitions=transitions,
        options=options,
    )
