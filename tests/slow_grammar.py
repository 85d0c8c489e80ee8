"""Latent-variable grammars by listing: every annotation of a tree, and every parse of a sentence.

A tree here is (symbol, word) for a leaf, and else (rule, left or None, right).
"""

import itertools

import numpy as np

from unsupnlp import Sentence, read
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.penn import tree_lines
from unsupnlp.grammar.options import SPLIT_MERGE, Options
from unsupnlp.grammar.rules import FIRST_TAG, NOTHING, ROOT


def plain(**options):
    """The options of split-merge alone."""
    return Options(**options, model=SPLIT_MERGE)


def trees_of(*texts):
    return read(texts, from_="penn")


def tree_text(words, tags, brackets):
    tree = Sentence({"FORM": words}).parsed(tags, brackets)
    return tree_lines(Batch.of([tree])).decode().rstrip()


def tensors(layout, values):
    """Each rule's values, by the subcategories of its parent, left child and right child."""
    rules, found = layout.rules, []
    lists = np.split(layout.supports, layout.support_offsets[1:-1])
    for rule, symbols in enumerate(zip(rules.parents, rules.lefts, rules.rights, strict=True)):
        tensor, (left, right) = (
            np.zeros(layout.sizes[list(symbols)]),
            lists[2 * rule : 2 * rule + 2],
        )
        rows = values[layout.starts[rule] : layout.starts[rule + 1]].reshape(len(tensor), -1)
        block = rows[:, : len(left) * len(right)].reshape(len(tensor), len(left), len(right))
        tensor[np.ix_(range(len(tensor)), left, right)] = block
        found.append(tensor)
    return found


def trees_in(forest):
    made = {-1: None}
    for item, symbol in enumerate(forest.symbols):
        if forest.words[item] >= 0:
            made[item] = symbol, forest.words[item]
        else:
            rule, left, right = forest.edges[forest.edge_offsets[item]]
            made[item] = rule, made[left], made[right]
        if symbol == ROOT:
            yield made[item]


def annotations(tree, rule_tensors, lexical):
    """Each way to give the nodes subcategories: the top one's, its weight, and what it uses."""
    if tree is None:
        return [(0, 1.0, [])]
    if len(tree) == 2:
        return [(x, float(weight), [(*tree, x)]) for x, weight in enumerate(lexical(*tree))]
    rule, tensor = tree[0], rule_tensors[tree[0]]
    lefts, rights = (annotations(child, rule_tensors, lexical) for child in tree[1:])
    return [
        (a, tensor[a, b, c] * left * right, [(rule, a, b, c), *used, *more])
        for a, (b, left, used), (c, right, more) in itertools.product(
            range(len(tensor)), lefts, rights
        )
    ]


def parses(rules, length):
    """Every tree over so many words, with any tags."""
    triples = list(enumerate(zip(rules.parents, rules.lefts, rules.rights, strict=True)))

    def spanning(start, end):
        bottom = [
            (tag, (tag, start)) for tag in range(FIRST_TAG, rules.first_phrase) if end == start + 1
        ]
        for middle in range(start + 1, end):
            for (b, left), (c, right) in itertools.product(
                spanning(start, middle), spanning(middle, end)
            ):
                bottom += [
                    (a, (rule, left, right))
                    for rule, (a, *children) in triples
                    if children == [b, c]
                ]
        return bottom + above(bottom, lambda parent: parent != ROOT)

    def above(items, allowed):
        return [
            (a, (rule, None, tree))
            for symbol, tree in items
            for rule, (a, *children) in triples
            if children == [NOTHING, symbol] and allowed(a)
        ]

    return [tree for _, tree in above(spanning(0, length), lambda parent: parent == ROOT)]


def derivation(rules, tree):
    """As `Rules.tree` takes it."""
    if len(tree) == 2:
        return [(tree[0], -1, tree[1], tree[1] + 1)]
    rows = [row for child in tree[1:] if child for row in derivation(rules, child)]
    return [*rows, (rules.parents[tree[0]], tree[0], rows[0][2], rows[-1][3])]
