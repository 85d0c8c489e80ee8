"""A treebank as the classifier learns from it, and the gradient of some trees' likelihood."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.spans import (
    SpanChart,
    SpanLayer,
    add_state_gradients,
)
from unsupnlp.formats.columns import Column, Lists, Offsets, offsets_of
from unsupnlp.grammar.guided.network import (
    Dropout,
    Network,
    Reading,
    pass_through,
)
from unsupnlp.grammar.guided.words import Described
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.rules import NOTHING, ROOT
from unsupnlp.grammar.treebank import Treebank
from unsupnlp.spool import Spool

START, END, BOTTOM, TOP, WORD = range(5)
_COLUMNS = 5
_LEAST_ERROR = 1e-3  # in a span's posterior, for its gradient to count


class Trees(NamedTuple):
    """Binary trees. One of n words has 2 n - 1 spans, of which the words' own come first."""

    words: Numbers
    """Each token, as one of the treebank's words."""
    offsets: Offsets
    spans: Numbers
    """Each span's start, end and bottom symbol, and its unary rule's parent or NOTHING."""


class Examples:
    """A treebank's trees of up to `longest` words, in a spool from which any can be read."""

    def __init__(self, treebank: Treebank, longest: int) -> None:
        self._spool, lengths = Spool(np.int32), []
        self.frequencies = np.zeros(len(treebank.words), np.intp)
        self._parts = [0]  # where each shard's trees start
        for index in range(len(treebank.shards)):
            rows, own = _rows(treebank.shards[index], treebank.entry_words, longest)
            self._spool.append(rows)
            np.add.at(self.frequencies, rows[rows[:, WORD] >= 0, WORD], 1)
            lengths.append(own)
            self._parts.append(self._parts[-1] + len(own))
        self.lengths = np.concatenate(lengths)
        self._starts = _COLUMNS * offsets_of(2 * self.lengths - 1)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, trees: NDArray[np.intp]) -> Trees:
        places = map(slice, self._starts[trees].tolist(), self._starts[trees + 1].tolist())
        return _trees(np.concatenate([self._spool[each] for each in places]), self.lengths[trees])

    def sentences(self, spellings: Column) -> Iterator[Lists]:
        """Their words, some sentences at a time."""
        for first, stop in itertools.pairwise(self._parts):
            cells = self._spool[self._starts[first] : self._starts[stop]]
            trees = _trees(cells, self.lengths[first:stop])
            yield Lists(spellings[trees.words], trees.offsets)


def _trees(cells: Numbers, lengths: Numbers) -> Trees:
    rows = cells.reshape(-1, _COLUMNS)
    return Trees(rows[rows[:, WORD] >= 0, WORD], offsets_of(lengths), rows[:, :WORD])


def _rows(trees: Forest, entry_words: Numbers, longest: int) -> tuple[Numbers, Numbers]:
    """A row for each span of the trees that are short enough, and those trees' lengths."""
    symbols, entries, edges = map(np.asarray, (trees.symbols, trees.words, trees.edges))
    places = trees.tree_spans()
    roots = np.flatnonzero(symbols == ROOT)
    lengths = places[roots, END]
    is_unary = edges[:, 1] < 0
    parents = np.flatnonzero(entries < 0)[is_unary]
    tops = np.full_like(symbols, NOTHING)
    tops[edges[is_unary, 2]] = np.where(symbols[parents] == ROOT, NOTHING, symbols[parents])
    is_kept = (lengths <= longest).repeat(np.diff(roots, prepend=-1))
    is_kept[parents] = False
    words = np.where(entries < 0, entries, entry_words[entries])
    return np.column_stack([places, symbols, tops, words])[is_kept], lengths[lengths <= longest]


def gradients(
    network: Network,
    flat_weights: Values,
    embeddings: Values,
    tokens: Described,
    trees: Trees,
    dropout: Dropout | None = None,
) -> tuple[float, Values, Values]:
    """The trees' negative log-probability, and its gradients by weight and by embedded token."""
    weights, flat = network.named(flat_weights), np.zeros(network.size, np.float32)
    reading = Reading(network, weights, embeddings, tokens, trees.offsets, dropout)
    gradient, by_edge = network.named(flat), np.zeros_like(reading.edges)
    layer = SpanLayer(reading.edges, weights["widths"], weights["scorer"])
    out = SpanLayer(by_edge, gradient["widths"], gradient["scorer"])
    lengths = np.diff(trees.offsets)
    shifts = offsets_of(lengths + 1)[:-1].repeat(2 * lengths - 1)[:, None]
    spans = (trees.spans[:, :BOTTOM] + shifts).astype(np.int32)
    loss = SpanChart(layer, trees.offsets).add_tree_gradients(out, spans, _LEAST_ERROR)
    for head, is_own in network.heads_of(spans):
        own = spans[is_own]
        bottoms, tops = trees.spans[is_own, BOTTOM:].astype(np.intp).T
        states = layer.states(own)
        errors = head.probabilities(states, weights)
        top_columns = head.first_top + np.where(tops == NOTHING, 0, 1 + tops - head.tops.start)
        right = np.arange(len(own)), np.stack([bottoms - head.bottoms.start, top_columns])
        loss -= float(np.log(errors[right]).sum())
        errors[right] -= 1
        gradient[f"{head.name} biases"] += errors.sum(axis=0)
        by_state = pass_through(states, errors, head.name, weights, gradient)
        add_state_gradients(layer, out, own, by_state)
    return loss, flat, reading.pass_back(by_edge, gradient)
