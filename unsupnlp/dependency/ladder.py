"""Training a dependency parser: from options to a ladder, and from its last state to a parser."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from unsupnlp.dependency.model import Model, Preferences
from unsupnlp.dependency.options import MAX_CLASSES, STAGES, Options
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.preferences import distributional_preferences
from unsupnlp.dependency.rules import Rule, rule_weights, universal_rules
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.stages import Model1Stage, ValenceStage
from unsupnlp.dependency.tables import Tables
from unsupnlp.dependency.units import COMMON_WORDS, Tagged, Units
from unsupnlp.errors import InputError, option
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.spool import Shelf
from unsupnlp.tagging.tagger import Tagger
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

log = logging.getLogger(__name__)

SHORT_SENTENCE = 15

_ITERATIONS = {"model1": 10, "short": 6, "all": 2}
_TEXTBOOK_ITERATIONS = {"model1": 20, "short": 30, "all": 5}


def plan(options: Options) -> Plan:
    """The stages that the options ask for, and their iterations."""
    counts = _TEXTBOOK_ITERATIONS if options.textbook else _ITERATIONS
    names = [name for name in STAGES if name != "model1" or options.init == "model1"]
    return plan_of(options, [(name, counts[name]) for name in names], STAGES)


def train(
    text: Tagged,
    options: Options | None = None,
    run: Run | None = None,
    *,
    rules: Sequence[Rule] | None = None,
    tagger: Tagger | None = None,
    score: Callable[[DependencyParser], Measures] | None = None,
) -> DependencyParser:
    """Learn a parser from words and their classes.

    With no `rules`, UPOS gets the universal ones, and other classes get preferences from their
    distribution. If a `tagger` gave the text its classes, the parser keeps it. After each
    iteration, `score` gets the parser so far, and what it returns goes in the trace.
    """
    options = options or Options()
    run = run or Run()
    if len(text.classes.words) > MAX_CLASSES:
        cause = f"{len(text.classes.words):,} classes pass the limit of {MAX_CLASSES}"
        raise InputError(f"{cause}; say {option('use', 'upos')} or {option('use', 'words')}")
    if options.use is None and UPOS.issuperset(text.classes.words):
        options = replace(options, use="upos")
    model = _model(text, options, rules)
    ladder = _ladder(text, options, model)
    saved = saved_options(options, run.seed)

    def parser(counts: Tables) -> DependencyParser:
        return DependencyParser(model.units, model.weights(counts), model.bias, saved, tagger)

    def evaluate(counts: Tables, step: Step) -> Measures:
        assert score is not None
        return score(parser(counts))

    identity = identity_of(options, text=(text.words.digest(), text.classes.digest()), rules=rules)
    return parser(climb(ladder, run, identity, evaluate if score else None))


def _ladder(text: Tagged, options: Options, model: Model) -> list[Rung]:
    ladder = []
    for name, count, exact in plan(options):
        longest = min(options.max_length, SHORT_SENTENCE) if name == "short" else options.max_length
        shards = Shelf(Shard.cut(text, options.use, model.units, longest))
        stage = Model1Stage if name == "model1" else ValenceStage
        ladder.append(Rung(stage(name, model, shards, options.init), count, exact))
    return ladder


def _model(whole: Tagged, options: Options, rules: Sequence[Rule] | None) -> Model:
    """Choose the units and the preferences. A large text is only sampled for this."""
    text = whole.sample()
    stripped = text.stripped(options.use)
    if not len(stripped.positions):
        raise InputError("there are no words to learn from, but for punctuation")
    units = Units.of(text, stripped, 0 if options.textbook else COMMON_WORDS)
    tokens = units.encode(text, stripped)
    if rules is not None:
        _warn_of_absent_classes(rules, units)
        preferences = _rule_preferences(rules, units)
    elif options.textbook:
        preferences = _rule_preferences([], units)
    elif options.use == "upos":
        preferences = _rule_preferences(universal_rules(), units)
    else:
        preferences = distributional_preferences(text, stripped, units, tokens)
    frequencies = np.bincount(tokens, minlength=len(units)).astype(np.float64)
    frequencies *= whole.words.size / text.words.size
    return Model(units, frequencies, preferences, options.textbook, options.sampler)


def _warn_of_absent_classes(rules: Sequence[Rule], units: Units) -> None:
    named = {name for rule in rules for name in (*rule.heads, *rule.dependents)}
    if absent := sorted(named - {"*", "ROOT", *units.classes}):
        log.warning("the rules name classes that the text does not have: %s", ", ".join(absent))


def _rule_preferences(rules: Sequence[Rule], units: Units) -> Preferences:
    arcs, roots = rule_weights(rules, units.classes)
    class_of = units.class_of
    return Preferences(arcs[:, class_of][:, :, class_of], roots[class_of])
