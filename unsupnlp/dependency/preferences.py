"""The factors that rules put on the valence model's weights, for one text and its word order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unsupnlp.dependency.order import precedence
from unsupnlp.dependency.rules import (
    PUNCTUATION,
    Names,
    Rule,
    matching,
    names_punctuation,
    rule_weights,
)
from unsupnlp.dependency.tables import Barriers, Preferences, Table
from unsupnlp.dependency.traits import UnitText

# A class whose tags are only guessed is one that `across` names if this share of it is.
_LEAST_BARRIER_SHARE = 0.4
_TINY = 1e-3


def rule_preferences(
    rules: Iterable[Rule],
    text: UnitText,
    tags: Sequence[str],
    shares: Table,
    as_matrix: Callable[[Table], Any] = np.asarray,
) -> Preferences:
    """What rules over some `tags` prefer in a text. `shares` says how much each unit is each tag.

    A factor between two units is the mean of those between their tags. Unless each share is 0 or 1,
    `as_matrix` must make a sparse matrix, whose products add in one order on every processor.
    """
    units = text.units
    sizes = np.bincount(text.tokens, minlength=len(units)).astype(np.float64)[:, None] + _TINY
    by_unit = as_matrix(shares)
    by_class = as_matrix(units.by_class(sizes * shares, 0) / units.by_class(sizes, 0))

    def tokens_of(names: Names) -> Table | None:
        return None if names_punctuation(names) else (by_unit @ matching(names, tags))[text.tokens]

    def for_this_order(rule: Rule) -> list[Rule]:
        if not rule.like:
            return [rule]
        before = rule.weight ** precedence(text.stripped, *map(tokens_of, rule.like))
        weights = before, 1 / before
        return [replace(rule, weight=weights[side], sides=(side,), like=()) for side in rule.sides]

    def between_classes(own: list[Rule]) -> Table:
        return _mean_factors(rule_weights(own, tags)[0], by_class)

    by_barrier: dict[Names, list[Rule]] = {(): [], PUNCTUATION: []}
    for rule in rules:
        passed = PUNCTUATION if names_punctuation(rule.across) else rule.across
        by_barrier.setdefault(passed, []).extend(for_this_order(rule))
    arcs, roots = rule_weights(by_barrier.pop(()), tags)
    across_punctuation = between_classes(by_barrier.pop(PUNCTUATION))
    across_words = [
        (by_class @ matching(names, tags) > _LEAST_BARRIER_SHARE, between_classes(own))
        for names, own in by_barrier.items()
    ]
    barriers = Barriers.of(across_punctuation, across_words)
    return Preferences(_mean_factors(arcs, by_unit), np.exp(by_unit @ np.log(roots)), barriers)


def _mean_factors(factors: Table, shares: Any) -> Table:
    """From factors by side and two tags, those by side and two rows of `shares`."""
    return np.array([shares @ (shares @ side.T).T for side in factors])
