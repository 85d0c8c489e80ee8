"""What a tree-substitution grammar adds to split-merge's ladder, and to its parser."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from unsupnlp.errors import OptionError, option
from unsupnlp.grammar.options import SPLIT_MERGE, STAGES, TSG, Options
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.tsg.parser import FragmentParser
from unsupnlp.grammar.tsg.stage import Sample
from unsupnlp.training import Plan, plan_of

# Tuned on GUM's dev part. A sweep with subcategories takes several times as long.
_SWEEPS = 200
_SWEEPS_WITH_SUBCATEGORIES = 40
# A fragment that a tenth of the samples use once is kept. Rarer ones double the time to parse.
_LEAST_COUNT = 0.099


def plan(options: Options, plan_of_base: Callable[[Options], Plan]) -> Plan:
    """The stages of the base, which by default has no cycles, and then that of the fragments."""
    usual = [(TSG, _SWEEPS_WITH_SUBCATEGORIES if options.cycles else _SWEEPS)]
    *below, last = plan_of(options, usual, ("treebank", *STAGES, TSG))
    if last[0] != TSG or any(name == TSG for name, *_ in below):
        cause = f"with {option('model', TSG)}, the last stage is {TSG}, and no other is"
        raise OptionError(f"{option('schedule')}: {cause}")
    schedule = ",".join(f"{name}:{count}" for name, count, _ in below) or None
    cycles = None if schedule else options.cycles or 0
    base = replace(options, model=SPLIT_MERGE, cycles=cycles, iterations=None, schedule=schedule)
    return [*plan_of_base(base), last]


def parser(base: Parser, samples: Sequence[Sample]) -> Parser:
    """Give each of the base's grammars its chain's average, or until there is one, its sample."""
    averages = (each.average or each.fragments() for each in samples)
    return FragmentParser.over(base, [each.without_rare(_LEAST_COUNT) for each in averages])
