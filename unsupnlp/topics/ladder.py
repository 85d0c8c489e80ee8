"""Training a topic model: from options to a ladder, and from its last state to a `TopicModel`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from unsupnlp.corpus import Corpus
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.edges import Edges
from unsupnlp.topics.graph import WordGraph
from unsupnlp.topics.graph_stage import GraphStage, GraphState
from unsupnlp.topics.hdp import HdpStage, HdpState, first_topics, lasting_topics
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.neighbourhoods import word_graph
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
    "graph": 500,
}
_SWEEPS_BELOW_HDP = 200


def plan(options: Options, has_graph: bool = False) -> Plan:
    """The stages that these options ask for. Raise `OptionError` if they make no ladder."""
    stages = plan_of(options, _usual_stages(options, has_graph), _ITERATIONS)
    names = [name for name, *_ in stages]
    if "documents" in names[1:] or not set(names[:-1]) <= {"documents", *SAMPLERS}:
        cause = "documents can only come first, and hdp, syntax or graph only last"
        raise OptionError(f"{option('schedule')}: {cause}")
    if options.classes is not None and names[-1] != "syntax":
        raise OptionError(f"{option('classes')} is for {option('model', 'syntax')}")
    _check_graph(options, has_graph, names[-1])
    return stages


def train(
    corpus: Corpus,
    options: Options | None = None,
    run: Run | None = None,
    *,
    stop_words: Collection[str] = (),
    edges: Edges | None = None,
    score: Callable[[TopicModel], Measures] | None = None,
) -> TopicModel:
    """Learn topics from a corpus whose sentences are whole documents.

    `stop_words` are left out, whatever their case. `edges` are those of a graph of words. After
    each iteration, `score` gets the model so far, and what it returns goes in the trace.
    """
    options = options or Options()
    run = run or Run()
    stages = plan(options, has_graph=edges is not None)
    last_stage = stages[-1][0]
    corpus.check_for_training()
    corpus = prepared(corpus, options.min_count, stop_words, in_order=last_stage == "syntax")
    topics = _checked_topics(corpus, options, last_stage)
    graph = None if edges is None else word_graph(edges, corpus.words)
    by_name = {name: _stage(name, corpus, options, topics, graph) for name, *_ in stages}
    ladder = [Rung(by_name[name], iterations, exact) for name, iterations, exact in stages]
    recorded = saved_options(options, run.seed)
    if graph is None:
        del recorded["damping"]

    def evaluate(state: TopicState, step: Step) -> Measures:
        assert score is not None
        return score(_model_of(state, corpus.words, recorded, graph))

    identity = identity_of(options, text=corpus.digest(), graph=graph and graph.digest())
    state = climb(ladder, run, identity, None if score is None else evaluate)
    return _model_of(state, corpus.words, recorded, graph)


def _check_graph(options: Options, has_graph: bool, last_stage: str) -> None:
    """Raise `OptionError` unless the ladder has a graph just if it needs one."""
    graph = option("graph")
    if not has_graph:
        if options.damping is not None:
            raise OptionError(f"{option('damping')} needs {graph}")
        if last_stage == "graph":
            raise OptionError(f"{option('schedule')}: the stage graph needs {graph}")
    elif options.model not in (None, "lda"):
        raise OptionError(f"{graph} is for LDA, and not {option('model', options.model)}")
    elif options.sampler not in (None, "collapsed"):
        raise OptionError(f"{graph} has only the collapsed sampler")
    elif last_stage != "graph":
        raise OptionError(f"{option('schedule')}: with {graph}, the last stage must be graph")


def _stage(
    name: str, corpus: Corpus, options: Options, topics: int, graph: WordGraph | None
) -> TopicStage[Any]:
    if name == "graph":
        assert graph is not None
        return GraphStage(corpus, options, topics, graph)
    return _STAGES[name](corpus, options, topics)


def _usual_stages(options: Options, has_graph: bool) -> list[tuple[str, int]]:
    last = options.model or "lda"
    if last == "lda":
        last = "graph" if has_graph else options.sampler or "collapsed"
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


def _model_of(
    state: TopicState, words: list[str], options: Mapping[str, Any], graph: WordGraph | None
) -> TopicModel:
    """The model that a state stands for, with its topics in order of size."""
    alpha = state.priors.alpha
    counts = state.mean_counts()[:, : len(alpha)]
    unsampled = len(alpha) - counts.shape[1]  # HDP may have added topics since its last sample
    counts = np.pad(counts, [(0, 0), (0, unsampled)])
    sizes = counts.sum(axis=0, dtype=np.float64)
    order = np.argsort(-sizes, kind="stable")
    if isinstance(state, HdpState):
        order = order[lasting_topics(sizes)[order]]
    spread = None
    if isinstance(state, GraphState):
        assert graph is not None
        counts, spread = graph.spread(counts, state.damping)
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
        spread=spread,
    )
