"""Trained networks, and what they say together of some sentences' spans.

Their scores are averaged, which is the same as one network with all their spans' states.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unsupnlp._ext.grammar.spans import SpanChart, SpanLayer
from unsupnlp.formats.columns import Offsets
from unsupnlp.grammar.guided.network import Network, Reading, Weights
from unsupnlp.grammar.guided.words import Described, WordFeatures
from unsupnlp.grammar.layout import Numbers, Values


@dataclass(frozen=True, eq=False)
class Member:
    """One trained network."""

    weights: Values
    embeddings: Values


@dataclass(frozen=True)
class LikelySpans:
    """Spans as `SpanChart.likely_spans` gives them, with their symbols' probabilities."""

    fences: Numbers
    measures: Values
    bottoms: Values
    """By span and symbol, that of a tag or of a binary rule's parent."""
    tops: Values
    """Those of a unary rule's parent. Symbol 0 stands for no such rule."""

    def keep_tags(self, tags: Numbers, offsets: Offsets) -> None:
        """Make each word sure of its tag, where that is a symbol and not 0."""
        starts, ends = self.fences.T
        own = np.insert(tags, offsets[1:], 0)[starts]  # a sentence's last fence starts no word
        words = np.flatnonzero((ends - starts == 1) & (own > 0))
        self.bottoms[words] = 0
        self.bottoms[words, own[words]] = 1


@dataclass(frozen=True, eq=False)
class SpanClassifier:
    network: Network
    words: WordFeatures
    members: Sequence[Member]

    def __reduce__(self) -> tuple[Any, ...]:
        return SpanClassifier, (self.network, self.words, self.members)

    @cached_property
    def _weights(self) -> list[Weights]:
        return [self.network.named(member.weights) for member in self.members]

    @cached_property
    def _joint(self) -> Mapping[str, Values]:
        """The weights that follow the fences, for all the members' states side by side."""

        def each(name: str) -> list[Values]:
            return [weights[name] for weights in self._weights]

        share = np.float32(1 / len(self.members))
        joint: Weights = {"widths": np.hstack(each("widths"))}
        joint["scorer"] = np.hstack(each("scorer")) * share
        for head in self.network.heads:
            joint[head.name] = np.vstack(each(head.name)) * share
            joint[f"{head.name} biases"] = np.mean(each(f"{head.name} biases"), axis=0)
        return joint

    def likely_spans(self, tokens: Described, offsets: Offsets, threshold: float) -> LikelySpans:
        """Of sentences that start at `offsets`, the spans whose posteriors reach `threshold`."""
        layer = self._layer(tokens, offsets)
        fences, measures = SpanChart(layer, offsets).likely_spans(threshold)
        rules = self.network.rules
        bottoms = np.zeros((len(fences), len(rules.labels)), np.float32)
        tops = np.zeros((len(fences), rules.first_intermediate), np.float32)
        for head, is_own in self.network.heads_of(fences):
            found = head.probabilities(layer.states(fences[is_own]), self._joint)
            bottoms[is_own, head.bottoms.start : head.bottoms.stop] = found[:, : len(head.bottoms)]
            tops[is_own, 0] = found[:, head.first_top]
            tops[is_own, head.tops.start :] = found[:, head.first_top + 1 :][:, : len(head.tops)]
        return LikelySpans(fences, measures, bottoms, tops)

    def _layer(self, tokens: Described, offsets: Offsets) -> SpanLayer:
        edges = [
            Reading(self.network, weights, member.embeddings, tokens, offsets).edges
            for member, weights in zip(self.members, self._weights, strict=True)
        ]
        starts, ends = zip(*(np.hsplit(each, 2) for each in edges), strict=True)
        return SpanLayer(np.hstack([*starts, *ends]), self._joint["widths"], self._joint["scorer"])
