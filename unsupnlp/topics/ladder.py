"""Training a topic model: from options to a ladder, and from its last state to a `TopicModel`."""

import dataclasses
from collections.abc import Callable, Collection

import numpy as np

from unsupnlp.corpus import Classify, Corpus
from unsupnlp.errors import InputError, OptionError
from unsupnlp.topics.hdp import HdpStage, first_size, lasting_topics
from unsupnlp.topics.model import TopicModel
from unsupnlp.topics.options import DEFAULT_CLASSES, DEFAULT_TOPICS, MAX_CELLS, SAMPLERS, Options
from unsupnlp.topics.samplers import CollapsedStage, UncollapsedStage
from unsupnlp.topics.seeds import DocumentsStage
from unsupnlp.topics.stage import TopicStage, counts_in
from unsupnlp.topics.syntax import SyntaxStage
from unsupnlp.topics.variational import VariationalStage
from unsupnlp.topics.vocabulary import prepared
from unsupnlp.training import Measures, Plan, Run, Rung, State, climb, plan_of

_ITERATIONS = {
    "documents": 5,
    "collapsed": 500,
    "uncollapsed": 500,
    "vb": 100,
    "hdp": 500,
    "syntax": 300,
}
_SWEEPS_BELOW_HDP = 200
_STAGES = DocumentsStage, CollapsedStage, UncollapsedStage, VariationalStage, HdpStage


def plan(options: Options) -> Plan:
    last = options.sampler or "collapsed" if options.model in (None, "lda") else str(options.model)
    stages = [] if options.init == "random" else [("documents", _ITERATIONS["documents"])]
    stages += [("collapsed", _SWEEPS_BELOW_HDP)] * (last == "hdp") + [(last, _ITERATIONS[last])]
    found = plan_of(options, stages, _ITERATIONS)
    names = [name for name, *_ in found]
    if "documents" in names[1:] or not set(names[:-1]) <= {"documents", *SAMPLERS}:
        raise OptionError("--schedule: documents can only come first, and hdp or syntax only last")
    if options.classes is not None and names[-1] != "syntax":
        raise OptionError("--classes is for --model syntax")
    return found


def train(
    corpus: Corpus,
    options: Options | None = None,
    run: Run | None = None,
    stop_words: Collection[str] = (),
    classify: Classify | None = None,
    score: Callable[[TopicModel], Measures] | None = None,
) -> TopicModel:
    """Learn topics from a corpus whose sentences are whole documents.

    HMM-LDA needs `classify`, such as `unsupnlp.tagging.word_stages.word_classes`. After each
    iteration, `score` gets the model so far, and what it returns goes in the trace.
    """
    options, run = options or Options(), run or Run()
    stages = plan(options)
    last = stages[-1][0]
    corpus.check_for_training()
    corpus = prepared(corpus, options.min_count, stop_words, in_order=last == "syntax")
    words = corpus.words
    topics = options.topics or (
        first_size(corpus.size, len(words)) if last == "hdp" else DEFAULT_TOPICS
    )
    classes = (options.classes or DEFAULT_CLASSES) * (last == "syntax")
    if len(words) * (topics + classes) > MAX_CELLS:
        raise InputError(
            f"{len(words):,} distinct words times {topics + classes} topics pass the limit of "
            f"{MAX_CELLS:,}; raise --min-count, or ask for fewer --topics"
        )
    by_name: dict[str, TopicStage] = {
        stage.name: stage(corpus, options, topics) for stage in _STAGES
    }
    if last == "syntax":
        if classify is None:
            raise OptionError("HMM-LDA needs a function that gives word classes")
        by_name["syntax"] = SyntaxStage(corpus, options, topics, classify)
    ladder = [Rung(by_name[name], count, exact) for name, count, exact in stages]
    saved_options = {**dataclasses.asdict(options), "seed": run.seed}

    def model(state: State) -> TopicModel:
        counts, own = counts_in(state)[:, : len(state["alpha"])], classes * ("steps" in state)
        counts = np.pad(counts, [(0, 0), (0, len(state["alpha"]) - counts.shape[1])])
        sizes = counts.sum(axis=0, dtype=np.float64)
        order = np.argsort(-sizes, kind="stable")
        order = order[lasting_topics(sizes)[order]] if "gamma" in state else order
        emissions = state["emissions"][:, :own] if own else np.zeros((len(words), 0))
        steps = state["steps"][: own + 2, : own + 2] if own else np.zeros((2, 2))
        by_class, steps = emissions.astype(np.float32), steps.astype(np.float32)
        priors = state["alpha"][order], float(state["beta"][0])
        return TopicModel(
            words, counts.take(order, axis=1), *priors, by_class, steps, saved_options
        )

    identity = {"command": "topics", "text": corpus.digest(), **saved_options}
    return model(climb(ladder, run, identity, score and (lambda state, _: score(model(state)))))
