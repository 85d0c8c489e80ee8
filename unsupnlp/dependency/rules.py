"""Soft preferences among named classes, from a file such as `universal.rules`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from unsupnlp.errors import InputError

_SIDES = {"left": (0,), "right": (1,), "": (0, 1)}
WEIGHT_RANGE = 1e-6, 1e6


@dataclass(frozen=True)
class Rule:
    heads: tuple[str, ...]
    dependents: tuple[str, ...]
    weight: float
    sides: tuple[int, ...]


def read_rules(lines: Iterable[str], name: str) -> list[Rule]:
    rules = []
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()) or fields[0].startswith("#"):
            continue
        heads, dependents, text, side, *rest = [*fields, "", "", ""][: max(4, len(fields))]
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if rest or side not in _SIDES or not WEIGHT_RANGE[0] <= weight <= WEIGHT_RANGE[1]:
            cause = (
                "this is not HEADS DEPENDENTS WEIGHT [left|right], with a weight from 1e-6 to 1e6"
            )
            raise InputError.at(name, number, cause)
        rules.append(
            Rule(tuple(heads.split(",")), tuple(dependents.split(",")), weight, _SIDES[side])
        )
    return rules


def universal_rules() -> list[Rule]:
    file = resources.files("unsupnlp.dependency") / "universal.rules"
    return read_rules(file.read_text("utf-8").splitlines(), "universal.rules")


def rule_weights(
    rules: Iterable[Rule], classes: Sequence[str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By side, head and dependent; and by root."""
    arcs, roots = np.zeros((2, len(classes), len(classes))), np.zeros(len(classes))
    for rule in rules:
        heads, dependents = (
            [number for number, name in enumerate(classes) if name in names or "*" in names]
            for names in (rule.heads, rule.dependents)
        )
        arcs[np.ix_(rule.sides, heads, dependents)] += math.log(rule.weight)
        roots[dependents] += math.log(rule.weight) * ("ROOT" in rule.heads)
    least, most = np.log(WEIGHT_RANGE)
    return np.exp(arcs.clip(least, most)), np.exp(roots.clip(least, most))
