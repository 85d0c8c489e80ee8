"""Training grammars: from options to a ladder, and from its last states to a `Parser`."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Sequence

from unsupnlp.errors import OptionError, option
from unsupnlp.formats.sentence import Sentence
from unsupnlp.grammar import stages
from unsupnlp.grammar.entries import Entries
from unsupnlp.grammar.grammar import Grammar
from unsupnlp.grammar.layout import Layout
from unsupnlp.grammar.lexicon import LexiconMaker
from unsupnlp.grammar.options import DEFAULT_CYCLES, MAX_CYCLES, STAGES, Options
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.smoothing import rule_weights
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.training import (
    Measures,
    Plan,
    Run,
    Rung,
    State,
    Step,
    Workers,
    climb_chains,
    likeliest,
    plan_of,
)

log = logging.getLogger(__name__)

_ITERATIONS = {"split": 35, "merge": 12, "smooth": 2}

# Scores a parser on trees that it was not trained on. Higher is better.
Judge = Callable[[Parser, Workers], float]


def plan(options: Options) -> Plan:
    cycles = DEFAULT_CYCLES if options.cycles is None else options.cycles
    found = plan_of(
        options, [("treebank", 1), *[*_ITERATIONS.items()] * cycles], ("treebank", *STAGES)
    )
    if found[0][0] != "treebank":
        found.insert(0, ("treebank", 1, True))
    names = [name for name, *_ in found]
    before_merges = {before for before, name in itertools.pairwise(names) if name == "merge"}
    if "treebank" in names[1:] or before_merges - {"split"}:
        raise OptionError("--schedule: treebank can only come first, and merge only after split")
    if (splits := names.count("split")) > MAX_CYCLES:
        limit = f"its limit is: from 0 to {MAX_CYCLES}"
        raise OptionError(f"{option('schedule')}'s number of splits is {splits}, and {limit}")
    return found


class Trainer:
    """A treebank's stages, and the parser that their states make."""

    def __init__(
        self, treebank: Treebank, options: Options, seed: int, judge: Judge | None
    ) -> None:
        self.treebank, self.entries = treebank, Entries(treebank)
        self._options, self._seed, self._judge = options, seed, judge
        self._maker = LexiconMaker(treebank, self.entries)

    def ladder(self) -> list[Rung]:
        text = self.treebank, self.entries
        by_name = {
            "treebank": stages.TreebankStage(*text),
            "split": stages.SplitStage(*text, self._judged if self._judge else None),
            "merge": stages.MergeStage(*text, self._options.merge),
            "smooth": stages.SmoothStage(*text),
        }
        return [Rung(by_name[name], count, exact) for name, count, exact in plan(self._options)]

    def parser(self, states: Sequence[State]) -> Parser:
        options = {**dataclasses.asdict(self._options), "seed": self._seed}
        grammars = list(map(self._grammar, states))
        return Parser(self.treebank.rules, self._maker.lexicon, grammars, options)

    def chosen(self, state: State, step: Step) -> State:
        """The cycle that the judge scored highest."""
        if self._judge is None:
            return state
        best = stages.best_of(stages.with_best(state, self._judged(state, step)))
        log.info("keeping cycle %d", best["cycles"][0])
        return best

    def _judged(self, state: State, step: Step) -> float:
        assert self._judge is not None
        score = self._judge(self.parser([state]), step.workers)
        log.info("cycle %d: held-out F1 %.2f", state["cycles"][0], score)
        return score

    def _grammar(self, state: State) -> Grammar:
        layout = Layout.from_state(self.treebank.rules, state)
        return Grammar(
            layout,
            rule_weights(layout, state["rules"], smooth=True),
            stages.frequencies(self.entries, layout, state),
            self._maker.ratios(stages.word_counts(self.entries, state, tied=False), layout),
        )


def train(
    trees: Iterable[Sentence], options: Options | None = None, run: Run | None = None
) -> Parser:
    """Learn grammars from trees, such as a `SentenceReader` gives for a Penn file."""
    return train_on(Treebank(trees), options or Options(), run or Run())


def train_on(
    treebank: Treebank,
    options: Options,
    run: Run,
    judge: Judge | None = None,
    score: Judge | None = None,
) -> Parser:
    """`judge` chooses the cycle. What `score` says after each iteration only goes in the trace."""
    trainer = Trainer(treebank, options, run.seed, judge)

    def evaluate(state: State, step: Step) -> Measures:
        assert score is not None
        return {"score": score(trainer.parser([state]), step.workers)}

    identity = {"command": "grammar", "text": treebank.digest, **dataclasses.asdict(options)}
    ends = climb_chains(
        trainer.ladder(), options.grammars * run.chains, run, identity, evaluate if score else None
    )
    with run.step() as step:
        kept = (likeliest(ends[at : at + run.chains]) for at in range(0, len(ends), run.chains))
        return trainer.parser([trainer.chosen(end.state, step) for end in kept])
