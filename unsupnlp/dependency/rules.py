"""Rules that prefer some arcs among named classes, from a file such as `universal.rules`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.dependency.tables import MAX_BARRIERS, Table
from unsupnlp.errors import InputError
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.text import unquoted

Names = tuple[str, ...]

_SIDES = {"left": (0,), "right": (1,)}
_FORM = "HEADS DEPENDENTS WEIGHT [left|right] [across TAGS] [like TAGS TAGS]"
PUNCTUATION = ("PUNCT",)
WEIGHT_RANGE = 1e-6, 1e6
# Tags are universal if this share of the tokens have UPOS names, which leaves room for older ones.
_LEAST_UNIVERSAL_SHARE = 0.7


@dataclass(frozen=True)
class Rule:
    heads: Names
    dependents: Names
    weight: float
    sides: tuple[int, ...] = (0, 1)
    across: Names = ()
    """If there are any, the rule is only for arcs that pass a word of one of these classes."""
    like: tuple[Names, ...] = ()
    """Two kinds of word. The dependent is to precede its head as the first does the second."""

    def names(self) -> set[str]:
        """All the classes that the rule names. As a condition, PUNCT is no class."""
        conditions = (names for names in (self.across, *self.like) if not names_punctuation(names))
        return set().union(self.heads, self.dependents, *conditions)


def read_rules(lines: Iterable[str], name: str) -> list[Rule]:
    """Read a rule from each line that is not blank or a comment. Errors call the file `name`."""
    rules: list[Rule] = []
    barriers = {(), PUNCTUATION}
    for number, line in enumerate(lines, 1):
        fields = list(map(unquoted, line.split()))
        if not fields or fields[0].startswith("#"):
            continue
        try:
            rule = _rule(fields)
        except ValueError:
            cause = f"this is not {_FORM}, with a weight from 1e-6 to 1e6"
            raise InputError.at(name, number, cause) from None
        if "ROOT" in rule.heads and (rule.across or rule.like):
            raise InputError.at(name, number, "a rule for ROOT takes neither across nor like")
        if any("PUNCT" in names and len(names) > 1 for names in (rule.across, *rule.like)):
            raise InputError.at(name, number, "after across or like, PUNCT must stand alone")
        barriers.add(rule.across)
        if len(barriers) > MAX_BARRIERS:
            cause = f"at most {MAX_BARRIERS - 2} different lists of tags may follow across"
            raise InputError.at(name, number, cause)
        rules.append(rule)
    return rules


def _rule(fields: list[str]) -> Rule:
    """The rule that a line's fields give. A ValueError says that they give none."""

    def names(field: str) -> Names:
        return tuple(field.split(","))

    heads, dependents, weight, *rest = fields
    rule = Rule(names(heads), names(dependents), float(weight))
    if rest and rest[0] in _SIDES:
        side, *rest = rest
        rule = replace(rule, sides=_SIDES[side])
    if rest[:1] == ["across"]:
        _, passed, *rest = rest
        rule = replace(rule, across=names(passed))
    if rest[:1] == ["like"]:
        _, first, second, *rest = rest
        rule = replace(rule, like=(names(first), names(second)))
    if rest or not WEIGHT_RANGE[0] <= rule.weight <= WEIGHT_RANGE[1]:
        raise ValueError(fields)
    return rule


def own_rules(name: str) -> list[Rule]:
    """The rules of a file in this package."""
    file = resources.files("unsupnlp.dependency") / name
    return read_rules(file.read_text("utf-8").splitlines(), name)


def are_universal(tags: Corpus) -> bool:
    """Whether a text's tags are those of `universal.rules`, in whichever case."""
    names = set(map(lower_case, UPOS))
    is_universal = [lower_case(name) in names for name in tags.words]
    return bool(tags.frequencies[is_universal].sum() >= _LEAST_UNIVERSAL_SHARE * tags.size)


def named(name: str, classes: Sequence[str]) -> list[int]:
    """The classes that a rule means by a name. Case counts only if a class has that very name."""
    if name == "*":
        return list(range(len(classes)))
    if name in classes:
        return [classes.index(name)]
    return [number for number, own in enumerate(classes) if lower_case(own) == lower_case(name)]


def is_root(name: str, classes: Sequence[str]) -> bool:
    return name == "ROOT" or (lower_case(name) == "root" and name not in classes)


def names_punctuation(names: Names) -> bool:
    return tuple(name.upper() for name in names) == PUNCTUATION


def matching(names: Names, classes: Sequence[str]) -> NDArray[np.bool_]:
    flags = np.zeros(len(classes), bool)
    flags[[number for name in names for number in named(name, classes)]] = True
    return flags


def rule_weights(rules: Iterable[Rule], classes: Sequence[str]) -> tuple[Table, Table]:
    """The product of the rules' factors on arcs, by side, head and dependent, and that on roots.

    Their conditions are not looked at.
    """
    arcs, roots = np.zeros((2, len(classes), len(classes))), np.zeros(len(classes))
    for rule in rules:
        dependents = matching(rule.dependents, classes)
        pairs = np.outer(matching(rule.heads, classes), dependents)
        arcs[list(rule.sides)] += math.log(rule.weight) * pairs
        if any(is_root(name, classes) for name in rule.heads):
            roots += math.log(rule.weight) * dependents
    least, most = np.log(WEIGHT_RANGE)
    return np.exp(arcs.clip(least, most)), np.exp(roots.clip(least, most))
