"""Training a dependency parser: from options to a ladder, and from its last state to a parser."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.attachments import Attachments
from unsupnlp.dependency.model import Model
from unsupnlp.dependency.options import MAX_CLASSES, STAGES, Options
from unsupnlp.dependency.preferences import rule_preferences
from unsupnlp.dependency.rules import (
    Rule,
    are_universal,
    is_root,
    named,
    own_rules,
)
from unsupnlp.dependency.shards import Shard
from unsupnlp.dependency.stages import Model1Stage, ValenceStage
from unsupnlp.dependency.tables import Tables
from unsupnlp.dependency.traits import UnitText
from unsupnlp.dependency.units import Tagged, Units
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.errors import InputError, option
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.spool import Shelf
from unsupnlp.tagging.induced import InducedTagger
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
# If under this share of the sentences are short, the stage `short` takes that many of the shortest.
_LEAST_SHORT_SHARE = 0.1

_SHOWN_CLASSES = 9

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
    tagger: InducedTagger | None = None,
    score: Callable[[ValenceParser], Measures] | None = None,
) -> ValenceParser:
    """Learn a parser from words and their classes.

    With no `rules`, the universal ones are used, and classes that are not UPOS get them by a guess
    at their tags. If a `tagger` gave the text its classes, the parser keeps it. After each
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

    def parser(counts: Tables) -> ValenceParser:
        scoring = model.weights(counts), model.bias, model.preferences.barriers
        attachments = Attachments.of_counts(counts, model.units)
        return ValenceParser(model.units, *scoring, attachments, saved, tagger)

    def evaluate(counts: Tables, step: Step) -> Measures:
        assert score is not None
        return score(parser(counts))

    identity = identity_of(options, text=(text.words.digest(), text.classes.digest()), rules=rules)
    return parser(climb(ladder, run, identity, evaluate if score else None))


def _ladder(text: Tagged, options: Options, model: Model) -> list[Rung]:
    lengths = np.diff(text.sample().stripped(options.use).offsets)
    short = max(SHORT_SENTENCE, int(np.quantile(lengths, _LEAST_SHORT_SHARE, method="lower")))
    ladder = []
    for name, count, exact in plan(options):
        longest = min(options.max_length, short) if name == "short" else options.max_length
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
    units = Units.of(text, stripped, lexical=not options.textbook)
    tokens = units.encode(text, stripped)
    if rules is not None:
        _check_names(rules, units, units.class_of[tokens])
    elif options.textbook:
        rules = []
    elif are_universal(whole.classes):
        rules = own_rules("universal.rules")
    seen = UnitText(text.words, stripped, units, tokens)
    if rules is None:
        from unsupnlp.dependency.guesses import guessed_preferences  # it imports scipy

        preferences = guessed_preferences(seen)
    else:
        own_classes = np.eye(len(units.classes))[units.class_of]
        preferences = rule_preferences(rules, seen, units.classes, own_classes)
    frequencies = np.bincount(tokens, minlength=len(units)).astype(np.float64)
    frequencies *= whole.words.size / text.words.size
    return Model(units, frequencies, preferences, options.textbook, options.sampler)


def _check_names(rules: Sequence[Rule], units: Units, classes: NDArray[np.intp]) -> None:
    """Refuse rules for another tag set: most of their names are absent, and miss most tokens."""
    names = {name for rule in rules for name in rule.names()}
    names = {name for name in names if name != "*" and not is_root(name, units.classes)}
    absent = sorted(name for name in names if not named(name, units.classes))
    if not absent:
        return
    cause = f"the rules name classes that the text does not have: {', '.join(absent)}"
    covered = [number for name in names for number in named(name, units.classes)]
    if 2 * len(absent) > len(names) and 2 * np.isin(classes, covered).sum() < len(classes):
        own = ", ".join(units.classes[1:_SHOWN_CLASSES])
        raise InputError(f"{option('rules')}: {cause}; its commonest are {own}")
    log.warning("%s", cause)
