"""Training a dependency parser: from options to a ladder, and from its last state to a parser."""

import dataclasses
import logging
from collections.abc import Callable, Sequence

import numpy as np

from unsupnlp.dependency.habits import habit_weights
from unsupnlp.dependency.model import Model
from unsupnlp.dependency.options import MAX_CLASSES, STAGES, Options
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.rules import Rule, rule_weights, universal_rules
from unsupnlp.dependency.stages import Model1Stage, ValenceStage, counts_of
from unsupnlp.dependency.units import COMMON_WORDS, Shard, Tagged, Units
from unsupnlp.errors import InputError
from unsupnlp.spool import Shelf
from unsupnlp.training import Measures, Plan, Run, Rung, State, climb, plan_of

log = logging.getLogger(__name__)

SHORT_SENTENCE = 15

_ITERATIONS = {"model1": 10, "short": 6, "all": 2}
_TEXTBOOK_ITERATIONS = {"model1": 20, "short": 30, "all": 5}


def plan(options: Options) -> Plan:
    counts = _TEXTBOOK_ITERATIONS if options.textbook else _ITERATIONS
    names = [name for name in STAGES if name != "model1" or options.init == name]
    return plan_of(options, [(name, counts[name]) for name in names], STAGES)


def train(
    text: Tagged,
    options: Options | None = None,
    run: Run | None = None,
    rules: Sequence[Rule] | None = None,
    score: Callable[[DependencyParser], Measures] | None = None,
) -> DependencyParser:
    """Learn a parser. With no `rules`, UPOS has the universal ones, and other classes their habits.

    After each iteration, `score` gets the parser so far, and what it returns goes in the trace.
    """
    options, run = options or Options(), run or Run()
    if len(text.classes.words) > MAX_CLASSES:
        cause = f"{len(text.classes.words):,} classes pass the limit of {MAX_CLASSES}"
        raise InputError(f"{cause}; say --use upos or --use words")
    model, ladder = _model(text, options, rules), []
    for name, count, exact in plan(options):
        longest = min(options.max_length, SHORT_SENTENCE) if name == "short" else options.max_length
        shards = Shelf(Shard.cut(text, options.use, model.units, longest))
        stage = Model1Stage if name == "model1" else ValenceStage
        ladder.append(Rung(stage(name, model, shards, options.init), count, exact))
    saved_options = {**dataclasses.asdict(options), "seed": run.seed}

    def parser(state: State) -> DependencyParser:
        return DependencyParser(
            model.units, model.weights(counts_of(state)), model.bias, saved_options
        )

    digests = text.words.digest(), text.classes.digest()
    identity = {"command": "depparse", "text": digests, "rules": repr(rules), **saved_options}
    return parser(climb(ladder, run, identity, score and (lambda state, _: score(parser(state)))))


def _model(whole: Tagged, options: Options, rules: Sequence[Rule] | None) -> Model:
    """The common words and the classes' habits come from a sample of a large text."""
    text = whole.sample()
    bare = text.bare(options.use)
    if not len(bare.places):
        raise InputError("there are no words to learn from, but for punctuation")
    units = Units.of(text, bare, 0 if options.textbook else COMMON_WORDS)
    tokens, own = units.number(text, bare), units.class_of
    named = {name for rule in rules or () for name in (*rule.heads, *rule.dependents)}
    if absent := sorted(named - {"*", "ROOT", *units.classes}):
        log.warning("the rules name classes that the text does not have: %s", ", ".join(absent))
    if rules is None and not options.textbook and options.use != "upos":
        preferences = habit_weights(text, bare, units, tokens)
    else:
        usual = [] if options.textbook else universal_rules()
        arcs, roots = rule_weights(usual if rules is None else rules, units.classes)
        preferences = arcs[:, own][:, :, own], roots[own]
    frequencies = np.bincount(tokens, minlength=len(units)).astype(np.float64)
    frequencies *= whole.words.size / text.words.size
    return Model(units, frequencies, preferences, options.textbook, options.sampler)
