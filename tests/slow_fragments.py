"""Tree-substitution grammars by listing every way to cut a tree, and to give it subcategories.

Trees are as in `slow_grammar.py`. A fragment is (subcategory,) for a site, (subcategory, word) for
a tag with its word, and else (subcategory, rule, left, right).
"""

import itertools
from dataclasses import dataclass

from slow_grammar import tensors

NO_CHILD = (0,)


@dataclass
class Base:
    """`lexical(subcategory, word)` is a word's probability."""

    layout: object
    weights: object
    lexical: object
    stops: object

    def __post_init__(self):
        self.tensors = tensors(self.layout, self.weights)

    def probability(self, fragment):
        if len(fragment) == 2:
            return float(self.lexical(*fragment))
        _, rule, *children = fragment
        places = [each - self.layout.firsts[self.layout.symbols[each]] for each in roots(fragment)]
        result = self.tensors[rule][tuple(places)]
        for child in children:
            if len(child) > 1:
                result *= (1 - self.stops[child[0]]) * self.probability(child)
            elif child != NO_CHILD:
                result *= self.stops[child[0]]
        return result


def roots(fragment):
    return fragment[0], fragment[2][0], fragment[3][0]


def _cuts(layout, tree):
    """Each way to mark the tree: the fragment at its top, and those below that one."""
    symbol = tree[0] if len(tree) == 2 else layout.rules.parents[tree[0]]
    own = range(layout.firsts[symbol], layout.firsts[symbol + 1])
    if len(tree) == 2:
        return [((root, tree[1]), ()) for root in own]
    sides = [_as_child(layout, child) for child in tree[1:]]
    return [
        ((root, tree[0], left, right), (*below_left, *below_right))
        for root, (left, below_left), (right, below_right) in itertools.product(own, *sides)
    ]


def _as_child(layout, tree):
    if tree is None:
        return [(NO_CHILD, ())]
    cuts = _cuts(layout, tree)
    return cuts + [(top[:1], (*below, top)) for top, below in cuts]


def derivations(layout, tree):
    """Each is a tuple of fragments."""
    return [(*below, top) for top, below in _cuts(layout, tree)]


def spelled(rows, layout):
    """The fragment of each number of a table."""
    found, rules = [(site,) for site in range(len(layout.paths))], len(layout.rules.parents)
    for rule, root, left, right in rows.tolist():
        found.append(
            (root, rule - rules) if rule >= rules else (root, rule, found[left], found[right])
        )
    return found
