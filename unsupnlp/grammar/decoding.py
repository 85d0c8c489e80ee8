"""From each grammar's posteriors of a forest's edges, to the scores whose sum a parse maximises.

max-rule      The product of the edges' posteriors, over all the grammars (Petrov 2010).
max-brackets  The expected number of right brackets, less a cost for each (Goodman 1996).
"""

from collections.abc import Sequence

import numpy as np

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp.formats.columns import owners_of
from unsupnlp.grammar.layout import Values
from unsupnlp.grammar.options import MAX_RULE
from unsupnlp.grammar.rules import Rules

# A bracket adds to the expected F1 if its posterior passes half that F1.
_BRACKET_COST = 0.44
# So little of max-rule chooses the tags, and the order in which a phrase's children are joined.
_RULE_SHARE = 0.01


def edge_scores(
    forest: Forest, rules: Rules, posteriors: Sequence[Values], decode: str, least: float
) -> Values:
    """Posteriors that are far below `least` were not worked out."""
    floor, scores = np.float32(least / 100 + 1e-30), np.zeros(len(forest.edges), np.float32)
    for own in posteriors:
        scores += np.log(np.maximum(own, floor))
    if decode == MAX_RULE:
        return scores
    symbols = np.asarray(forest.symbols)
    items = owners_of(np.asarray(forest.edge_offsets))
    is_phrase = (symbols >= rules.first_phrase) & (symbols < rules.first_intermediate)
    makes_bracket = is_phrase[items] & (np.asarray(forest.edges)[:, 0] >= 0)
    by_item = np.bincount(items, sum(posteriors) * makes_bracket) / len(posteriors)
    gains = makes_bracket * (by_item[items] - _BRACKET_COST)
    return np.asarray(gains + _RULE_SHARE / len(posteriors) * scores, np.float32)
