"""Soft preferences among named classes, from a file such as `universal.rules`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import Corpus, lower_case
from unsupnlp.errors import InputError
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.text import unquoted

_SIDES = {"left": (0,), "right": (1,), "": (0, 1)}
WEIGHT_RANGE = 1e-6, 1e6
# Tags are universal if this share of the tokens have UPOS names, which leaves room for older ones.
_LEAST_UNIVERSAL_SHARE = 0.7


@dataclass(frozen=True)
class Rule:
    heads: tuple[str, ...]
    dependents: tuple[str, ...]
    weight: float
    sides: tuple[int, ...]


def read_rules(lines: Iterable[str], name: str) -> list[Rule]:
    """Read a rule from each line that is not blank or a comment. Errors call the file `name`."""
    rules = []
    for number, line in enumerate(lines, 1):
        fields = list(map(unquoted, line.split()))
        if not fields or fields[0].startswith("#"):
            continue
        rule = _rule(fields)
        if rule is None:
            form = "HEADS DEPENDENTS WEIGHT [left|right], with a weight from 1e-6 to 1e6"
            raise InputError.at(name, number, f"this is not {form}")
        rules.append(rule)
    return rules


def _rule(fields: list[str]) -> Rule | None:
    """The rule that a line's fields give, or None if they give none."""
    if len(fields) not in (3, 4):
        return None
    heads, dependents, text = fields[:3]
    side = fields[3] if len(fields) == 4 else ""
    try:
        weight = float(text)
    except ValueError:
        return None
    if side not in _SIDES or not WEIGHT_RANGE[0] <= weight <= WEIGHT_RANGE[1]:
        return None
    return Rule(tuple(heads.split(",")), tuple(dependents.split(",")), weight, _SIDES[side])


def universal_rules() -> list[Rule]:
    file = resources.files("unsupnlp.dependency") / "universal.rules"
    return read_rules(file.read_text("utf-8").splitlines(), "universal.rules")


def are_universal(tags: Corpus) -> bool:
    """Whether a text's tags are those of `universal_rules`, in whichever case."""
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


def rule_weights(
    rules: Iterable[Rule], classes: Sequence[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The factors on arcs, by side, head and dependent, and those on roots. Rules multiply."""

    def matching(names: tuple[str, ...]) -> list[int]:
        return sorted({number for name in names for number in named(name, classes)})

    arcs = np.zeros((2, len(classes), len(classes)))
    roots = np.zeros(len(classes))
    for rule in rules:
        dependents = matching(rule.dependents)
        arcs[np.ix_(rule.sides, matching(rule.heads), dependents)] += math.log(rule.weight)
        if any(is_root(name, classes) for name in rule.heads):
            roots[dependents] += math.log(rule.weight)
    least, most = np.log(WEIGHT_RANGE)
    return np.exp(arcs.clip(least, most)), np.exp(roots.clip(least, most))
