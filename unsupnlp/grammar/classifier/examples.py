"""A treebank as the classifier learns from it, and the gradient of some trees' likelihood."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.spans import (
    SpanChart,
    SpanLayer,
    add_state_gradients,
    add_tree_gradients,
)
from unsupnlp.grammar.classifier.network import (
    Dropout,
    Network,
    Offsets,
    Reading,
    Weights,
    pass_through,
)
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.rules import NOTHING, ROOT
from unsupnlp.grammar.treebank import Treebank

START, END, BOTTOM, TOP = range(4)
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
        return cls(words, np.append(0, np.concatenate(lengths)).cumsum(), np.concatenate(spans))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def __getitem__(self, trees: NDArray[np.intp]) -> "Examples":
        starts, lengths = self.offsets[trees], self.lengths[trees]
        words = self.words[_ranges(starts, lengths)]
        spans = self.spans[_ranges(2 * starts - trees, 2 * lengths - 1)]
        return Examples(words, np.append(0, lengths).cumsum(), spans)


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
    network: Network, weights: Weights, words: Values, trees: Examples, dropout: Dropout | None
) -> tuple[float, Values, Values]:
    """The trees' negative log-probability, and its gradients by weight and by embedded word."""
    reading = Reading(network, weights, words, trees.offsets, dropout)
    flat = np.zeros(network.size, np.float32)
    gradient, by_edge = network.named(flat), np.zeros_like(reading.edges)
    out = SpanLayer(by_edge, gradient["widths"], gradient["scorer"])
    counts = 2 * trees.lengths - 1
    spans = (trees.spans[:, :2] + reading.first_fences.repeat(counts)[:, None]).astype(np.int32)
    loss, stop = 0.0, 0
    for first, length in zip(reading.first_fences.tolist(), trees.lengths.tolist(), strict=True):
        start, stop = stop, stop + 2 * length - 1
        chart = SpanChart(reading.spans, first, length)
        loss += add_tree_gradients(chart, out, spans[start:stop], _LEAST_ERROR)
    is_word = spans[:, END] - spans[:, START] == 1
    for head, is_own in zip(network.heads, (is_word, ~is_word), strict=True):
        own = spans[is_own]
        bottoms, tops = trees.spans[is_own, BOTTOM:].astype(np.intp).T
        states = reading.spans.states(own)
        errors = head.probabilities(states, weights)
        top_columns = head.first_top + np.where(tops == NOTHING, 0, 1 + tops - head.tops.start)
        right = np.arange(len(own)), np.stack([bottoms - head.bottoms.start, top_columns])
        loss -= float(np.log(errors[right]).sum())
        errors[right] -= 1
        gradient[f"{head.name} biases"] += errors.sum(axis=0)
        by_state = pass_through(states, errors, head.name, weights, gradient)
        add_state_gradients(reading.spans, out, own, by_state)
    return loss, flat, reading.pass_back(by_edge, gradient)
