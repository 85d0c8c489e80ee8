"""Training grammars: from options to a ladder, and from its last states to a `Parser`."""

import bisect
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from unsupnlp.errors import OptionError, option
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar import stages
from unsupnlp.grammar.entries import Entries
from unsupnlp.grammar.grammar import Grammar
from unsupnlp.grammar.guided import ladder as guided
from unsupnlp.grammar.guided.examples import Examples
from unsupnlp.grammar.guided.stage import GuidedState, SpanStage
from unsupnlp.grammar.lexicon_builder import LexiconBuilder
from unsupnlp.grammar.options import (
    DEFAULT_CYCLES,
    GUIDED,
    GUIDED_GRAMMARS,
    MAX_CYCLES,
    MAX_LENGTH,
    SPANS,
    STAGES,
    TSG,
    Options,
)
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.smoothing import rule_weights
from unsupnlp.grammar.state import GrammarState
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.grammar.tsg import ladder as tsg
from unsupnlp.grammar.tsg.stage import FragmentStage, Sample
from unsupnlp.training import (
    End,
    Measures,
    Plan,
    Run,
    Rung,
    Stage,
    Step,
    Workers,
    climb_chains,
    identity_of,
    likeliest,
    plan_of,
    saved_options,
)

log = logging.getLogger(__name__)

# Tuned on the dev parts of the treebanks in docs/grammar.md.
_ITERATIONS = {"split": 35, "merge": 12, "smooth": 2}
# More cycles overfit a small treebank. These are the words that it needs for a second, a third and
# a fourth, as tuned on samples of GUM.
_WORDS_FOR_MORE_CYCLES = 3_000, 30_000, 100_000
# A treebank whose words are each seen this often on average bears all the cycles.
_TOKENS_PER_WORD_FOR_ALL_CYCLES = 10

# Scores a parser on trees that it was not trained on. Higher is better.
Judge = Callable[[Parser, Workers], float]
_Top = GrammarState | GuidedState | Sample


def plan(options: Options, tokens: int = 0) -> Plan:
    """The stages and their iterations, for a treebank of so many tokens. Its own stage is first."""
    if options.model == TSG:
        return tsg.plan(options, plan)
    cycles = DEFAULT_CYCLES if options.cycles is None else options.cycles
    if options.model == GUIDED:
        found = guided.plan(options, cycles, tokens)
    else:
        default = [("treebank", 1), *list(_ITERATIONS.items()) * cycles]
        found = plan_of(options, default, ("treebank", *STAGES))
    if found[0][0] != "treebank":
        found.insert(0, ("treebank", 1, True))
    names = [name for name, *_ in found]
    before_merges = {before for before, name in itertools.pairwise(names) if name == "merge"}
    if "treebank" in names[1:] or before_merges - {"split"}:
        cause = "treebank can only come first, and merge only after split"
        raise OptionError(f"{option('schedule')}: {cause}")
    if (splits := names.count("split")) > MAX_CYCLES:
        limit = f"its limit is: from 0 to {MAX_CYCLES}"
        raise OptionError(f"{option('schedule')}'s number of splits is {splits}, and {limit}")
    return found


def train(
    trees: Iterable[Sentence],
    options: Options | None = None,
    run: Run | None = None,
    *,
    name: str = "the treebank",
    held_out: Iterable[Sentence] = (),
    unlabelled: Iterable[Lists] = (),
    judge: Judge | None = None,
    score: Judge | None = None,
) -> Parser:
    """Learn grammars from trees, such as a `SentenceReader` gives for a Penn file.

    Errors call the trees `name`. A stage stops early when the `held_out` trees get no likelier, and
    the cycle that `judge` scores highest is kept. What `score` says after each iteration only goes
    in the trace. The words of a guided grammar get their classes from `unlabelled` text too.
    """
    options = options or Options()
    run = run or Run()
    treebank = Treebank(trees, held_out, name)
    if options.cycles is None and options.schedule is None and not (judge or options.model == TSG):
        cycles = _usual_cycles(treebank)
        options = options if cycles == DEFAULT_CYCLES else replace(options, cycles=cycles)
    grammars = options.grammars or (GUIDED_GRAMMARS if options.model == GUIDED else 1)
    options = replace(options, grammars=grammars)
    trainer = _Trainer(treebank, options, run.seed, judge)
    digests = {"text": treebank.digest}
    if options.model == GUIDED:
        run, digests["unlabelled"] = trainer.prepare_classifier(unlabelled, run)

    def evaluate(state: _Top, step: Step) -> Measures:
        assert score is not None
        return {"score": score(trainer.parser([state]), step.workers)}

    identity = identity_of(options, **digests)
    chains = grammars * run.chains
    ends = climb_chains(trainer.ladder(), chains, run, identity, evaluate if score else None)
    by_grammar = [ends[first : first + run.chains] for first in range(0, chains, run.chains)]
    with run.step() as step:
        return trainer.parser([trainer.best_of(own, step) for own in by_grammar])


def _usual_cycles(treebank: Treebank) -> int:
    """As many cycles as a treebank of this size can bear."""
    tokens = treebank.entry_counts.sum()
    if tokens >= _TOKENS_PER_WORD_FOR_ALL_CYCLES * len(treebank.words):
        return DEFAULT_CYCLES
    return 1 + bisect.bisect(_WORDS_FOR_MORE_CYCLES, tokens)


class _Trainer:
    """A treebank's stages, and the parser that their states make."""

    def __init__(
        self, treebank: Treebank, options: Options, seed: int, judge: Judge | None
    ) -> None:
        self._treebank = treebank
        self._entries = Entries(treebank)
        self._builder = LexiconBuilder(treebank, self._entries)
        self._options = options
        self._seed = seed
        self._judge = judge
        self._plan = plan(options, int(treebank.entry_counts.sum()))
        self._spans: SpanStage | None = None

    def prepare_classifier(self, unlabelled: Iterable[Lists], run: Run) -> tuple[Run, str]:
        """Induce word classes. Return the run that goes on from that, and the text's digest."""
        examples = Examples(self._treebank, MAX_LENGTH)
        if not len(examples) or not self._plan[-1][1]:
            self._plan.pop()  # a classifier that has learned nothing would only mislead
            return run, ""
        text = guided.text_of(self._treebank, examples, unlabelled)
        self._spans = guided.span_stage(self._treebank, examples, text, self.best_cycle, run)
        return replace(run, continues_trace=True), text.digest()

    def ladder(self) -> list[Rung]:
        treebank, entries = self._treebank, self._entries
        by_name: dict[str, Stage[Any, Any]] = {
            "treebank": stages.TreebankStage(treebank, entries),
            "split": stages.SplitStage(treebank, entries, self._judged if self._judge else None),
            "merge": stages.MergeStage(treebank, entries, self._options.merge),
            "smooth": stages.SmoothStage(treebank, entries),
            "tsg": FragmentStage(treebank, entries, self.best_cycle),
        }
        if self._spans is not None:
            by_name[SPANS] = self._spans
        return [Rung(by_name[name], count, exact) for name, count, exact in self._plan]

    def parser(self, states: Sequence[Any]) -> Parser:
        """The parser that uses the product of these states' grammars."""
        if isinstance(states[0], Sample):
            return tsg.parser(self.parser([each.base.state for each in states]), states)
        if self._spans is not None and isinstance(states[0], GuidedState):
            return guided.parser(self.parser([each.base for each in states]), self._spans, states)
        grammars = list(map(self._grammar, states))
        options = saved_options(self._options, self._seed)
        return Parser(self._treebank.rules, self._builder.lexicon, grammars, options)

    def best_of(self, ends: Sequence[End], step: Step) -> _Top:
        """What is kept of one grammar's chains."""
        if self._spans is not None:
            return guided.likeliest_parts(ends)
        return self.best_cycle(likeliest(ends).state, step)

    def best_cycle(self, last: GrammarState, step: Step) -> GrammarState:
        """The cycle that the judge scored highest, or with no judge the last."""
        if self._judge is None or isinstance(last, Sample):
            return last
        best = last.best_cycle(self._judged(last, step)).state
        log.info("keeping cycle %d", best.splits.cycles)
        return best

    def _judged(self, state: GrammarState, step: Step) -> float:
        assert self._judge is not None
        score = self._judge(self.parser([state]), step.workers)
        log.info("cycle %d: held-out F1 %.2f", state.splits.cycles, score)
        return score

    def _grammar(self, state: GrammarState) -> Grammar:
        layout = state.splits.layout(self._treebank.rules)
        return Grammar(
            layout,
            weights=rule_weights(layout, state.rules, smooth=True),
            frequencies=state.frequencies(self._entries, layout),
            ratios=self._builder.ratios(state.words.untied(self._entries), layout),
        )
