"""A treebank as the classifier learns from it, and the gradient of some trees' likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.spans import (
    SpanChart,
    SpanLayer,
    add_state_gradients,
)
from unsupnlp.corpus import even_ranges
from unsupnlp.formats.columns import Column, Lists, Offsets, offsets_of, select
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

START, END, BOTTOM, TOP = range(4)
_PART_TOKENS = 1 << 16
_LEAST_ERROR = 1e-3  # in a span's posterior, for its gradient to count


@dataclass(frozen=True, eq=False)
class Examples:
    """Binary trees. One of n words has 2 n - 1 spans, of which the words' own come first."""

    words: Numbers
    """Each token, as one of the treebank's words."""
    offsets: Offsets
    spans: NDArray[np.uint16]
    """Each span's start, end and bottom symbol, and its unary rule's parent or NOTHING."""

    @classmethod
    def of(cls, treebank: Treebank, longest: int) -> "Examples":
        """The trees of up to `longest` words."""
        shards = (treebank.shards[index] for index in range(len(treebank.shards)))
        entries, lengths, spans = zip(*(_shard(each, longest) for each in shards), strict=True)
        words = treebank.entry_words[np.concatenate(entries)]
        return cls(words, offsets_of(np.concatenate(lengths)), np.concatenate(spans))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def sentences(self, spellings: Column) -> Iterator[Lists]:
        """Their words, some sentences at a time."""
        for part in even_ranges(self.offsets, _PART_TOKENS):
            tokens, offsets = select(self.offsets, part)
            yield Lists(spellings[self.words[tokens]], offsets)

    def __getitem__(self, trees: NDArray[np.intp]) -> "Examples":
        starts, lengths = self.offsets[trees], self.lengths[trees]
        words = self.words[_ranges(starts, lengths)]
        spans = self.spans[_ranges(2 * starts - trees, 2 * lengths - 1)]
        return Examples(words, offsets_of(lengths), spans)


def _ranges(starts: Offsets, sizes: Offsets) -> Offsets:
    return np.asarray(np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes))


def _shard(trees: Forest, longest: int) -> tuple[Numbers, Numbers, NDArray[np.uint16]]:
    """The entries, lengths and spans of the trees that are short enough."""
    symbols, entries, edges = map(np.asarray, (trees.symbols, trees.words, trees.edges))
    places = trees.tree_spans()
    roots = np.flatnonzero(symbols == ROOT)
    lengths = places[roots, END]
    is_unary = edges[:, 1] < 0
    parents = np.flatnonzero(entries < 0)[is_unary]
    tops = np.full(len(symbols), NOTHING)
    tops[edges[is_unary, 2]] = np.where(symbols[parents] == ROOT, NOTHING, symbols[parents])
    is_kept = (lengths <= longest).repeat(np.diff(roots, prepend=-1))
    is_kept[parents] = False
    spans = np.column_stack([places, symbols, tops])[is_kept].astype(np.uint16)
    return entries[is_kept & (entries >= 0)], lengths[lengths <= longest], spans


def gradients(
    network: Network,
    flat_weights: Values,
    embeddings: Values,
    tokens: Described,
    trees: Examples,
    dropout: Dropout | None = None,
) -> tuple[float, Values, Values]:
    """The trees' negative log-probability, and its gradients by weight and by embedded token."""
    weights, flat = network.named(flat_weights), np.zeros(network.size, np.float32)
    reading = Reading(network, weights, embeddings, tokens, trees.offsets, dropout)
    gradient, by_edge = network.named(flat), np.zeros_like(reading.edges)
    layer = SpanLayer(reading.edges, weights["widths"], weights["scorer"])
    out = SpanLayer(by_edge, gradient["widths"], gradient["scorer"])
    first_fences = trees.offsets[:-1] + np.arange(len(trees))
    shifts = first_fences.repeat(2 * trees.lengths - 1)[:, None]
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
