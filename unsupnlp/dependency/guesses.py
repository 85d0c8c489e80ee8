"""Guessing the universal tags of classes that have no known names, so that rules can weigh them.

Two softmax regressions make the guess. The first sees a unit's `traits.py`. The second also sees
what the first guessed of the unit's neighbours. Their weights, in `guesses.tsv`, are the same for
all languages.
"""

import csv
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from importlib import resources

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from unsupnlp.dependency.preferences import rule_preferences
from unsupnlp.dependency.rules import Rule, own_rules
from unsupnlp.dependency.tables import Preferences, Table
from unsupnlp.dependency.traits import Traits, UnitText

TAGS = (
    *("NOUN", "PROPN", "VERB", "ADJ", "ADV", "PRON", "DET"),
    *("ADP", "AUX", "CCONJ", "SCONJ", "PART", "NUM"),
)
_NEIGHBOURS = "NOUN,PROPN", "VERB", "ADJ,DET,NUM", "ADP", "AUX", "PRON", "CCONJ,SCONJ"
# Rules bite harder on a guess that is a little surer than it should be. Tuned on 28 languages.
_SHARPNESS = 1.5
# A few sentences show no traits, and their trees become chains that run either way by chance.
# Heads more often follow their dependents, so that is preferred, ever less as the tokens grow.
# Tuned on 5 to 100 sentences of eight languages.
_HEAD_FOLLOWS_TOKENS = 100, 1000
_HEAD_FOLLOWS = 3, 1

Weights = Mapping[str, Table]
"""By its name, a trait's weight for each of TAGS."""


def guessed_preferences(text: UnitText) -> Preferences:
    """What the universal rules prefer, by the guess at each unit's tags."""
    weight = float(np.interp(len(text.tokens), _HEAD_FOLLOWS_TOKENS, _HEAD_FOLLOWS))
    rules = [*own_rules("universal.rules"), Rule(("*",), ("*",), weight, sides=(0,))]
    return rule_preferences(rules, text, TAGS, guess_tags(text), csr_array)


def guess_tags(text: UnitText) -> Table:
    """How much each unit is taken to be each of TAGS. Each row sums to one."""
    first, second = _weights().values()
    traits = first_traits(text)
    traits = second_traits(text, traits, first)
    return np.asarray(softmax(_SHARPNESS * _scores(traits, second), axis=1))


def first_traits(text: UnitText) -> Traits:
    """What the first regression sees."""
    return {"any": np.ones(len(text.units)), **text.traits()}


def second_traits(text: UnitText, traits: Traits, first: Weights) -> Traits:
    """What the second regression sees, given the traits and the weights of the first."""
    guesses = softmax(_scores(traits, first), axis=1)
    kinds = {name: guesses[:, np.isin(TAGS, name.split(","))].sum(axis=1) for name in _NEIGHBOURS}
    return traits | text.neighbours(kinds)


def _scores(traits: Traits, weights: Weights) -> Table:
    return np.asarray(sum(np.outer(values, weights[name]) for name, values in traits.items()))


@cache
def _weights() -> dict[str, dict[str, Table]]:
    """Those of each regression, in order."""
    lines = (resources.files("unsupnlp.dependency") / "guesses.tsv").read_text("utf-8").splitlines()
    weights: dict[str, dict[str, Table]] = defaultdict(dict)
    for row in csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t"):
        weights[row["guess"]][row["trait"]] = np.array([float(row[tag]) for tag in TAGS])
    return weights
