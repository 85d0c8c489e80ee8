"""What the classifier adds to split-merge's ladder: word classes before it, and a last stage."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from unsupnlp.corpus import Corpus, CorpusBuilder
from unsupnlp.errors import OptionError, option
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.grammar.guided.classifier import Member, SpanClassifier
from unsupnlp.grammar.guided.examples import Examples
from unsupnlp.grammar.guided.network import Network
from unsupnlp.grammar.guided.parser import GuidedParser
from unsupnlp.grammar.guided.stage import GuidedState, SpanStage
from unsupnlp.grammar.guided.words import WordFeatures
from unsupnlp.grammar.options import SPANS, STAGES, Options
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.state import GrammarState
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.tagging.labelled.classes import induce_lexicon
from unsupnlp.tagging.labelled.classifier import rounded
from unsupnlp.training import End, Plan, Run, Step, likeliest, plan_of

# These were tuned on the dev parts of the treebanks in docs/grammar.md, and on samples of them.
# Beside the classifier, a grammar gains nothing from more iterations.
_ITERATIONS = {"split": 18, "merge": 6, "smooth": 1}
_WORD_STAGES = [("classes", 2, False), ("lexicon", 5, False)]
# The classifier's passes are this over the root of the treebank's tokens, within limits.
_PASSES_SCALE = 1800
_LEAST_PASSES, _MOST_PASSES = 3, 20


def plan(options: Options, cycles: int, tokens: int) -> Plan:
    """The cycles, and then the classifier's stage, which a schedule need not name."""
    passes = max(_LEAST_PASSES, min(round(_PASSES_SCALE / (tokens + 1) ** 0.5), _MOST_PASSES))
    usual = [("treebank", 1), *list(_ITERATIONS.items()) * cycles, (SPANS, passes)]
    found = plan_of(options, usual, ("treebank", *STAGES, SPANS))
    if any(name == SPANS for name, *_ in found[:-1]):
        raise OptionError(f"{option('schedule')}: {SPANS} can only come last")
    return found if found[-1][0] == SPANS else [*found, (SPANS, passes, False)]


def text_of(treebank: Treebank, examples: Examples, unlabelled: Iterable[Lists]) -> Corpus:
    """The treebank's sentences, and then the unlabelled ones."""
    builder = CorpusBuilder()
    for part in examples.sentences(Column.of(treebank.words)):
        builder.add(part)
    for part in unlabelled:
        builder.add(part)
    return builder.corpus()


def span_stage(
    treebank: Treebank,
    examples: Examples,
    text: Corpus,
    best_cycle: Callable[[GrammarState, Step], GrammarState],
    run: Run,
) -> SpanStage:
    """First induce the words' classes from the `text`, which is too quick to need a checkpoint."""
    classes = induce_lexicon(text, _WORD_STAGES, replace(run, chains=1, checkpoint=None), {})
    features = WordFeatures.seen_in(treebank.words, examples.frequencies, classes)
    network = Network(treebank.rules, features.context_width)
    return SpanStage(network, examples, features, treebank.words, best_cycle)


def likeliest_parts(ends: Sequence[End]) -> GuidedState:
    """The likeliest of some chains' grammars, with the likeliest of their networks."""
    below = [End(end.state, end.records[: -len(end.last_stage)]) for end in ends]
    network = max(ends, key=lambda end: end.log_likelihood).state
    return replace(network, base=likeliest(below).state.base)  # type: ignore[no-any-return]


def parser(base: Parser, stage: SpanStage, states: Sequence[GuidedState]) -> Parser:
    members = [Member(rounded(each.weights), rounded(each.embeddings)) for each in states]
    return GuidedParser.over(base, SpanClassifier(stage.network, stage.features, members))
