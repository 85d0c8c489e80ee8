"""The network that scores and labels spans (Gaddy et al. 2018; Zhang et al. 2020).

A word is the sum of its features' embeddings, and of a linear map of the classes that stand beside
it in the text. Layers of LSTMs read the sentence both ways.
A *fence*, the place before or after a word, has the last layer's two outputs that lead up to it.
`_ext/grammar/spans.pyx` makes a span's state from its two fences, and a distribution over trees
from those. The state also gives the span's bottom symbol, and that of any unary rule above it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unsupnlp._ext.grammar.dense import add_outer_products, embedded, product, softmax
from unsupnlp._ext.grammar.lstm import Lstm
from unsupnlp._ext.shared.build import padded_width
from unsupnlp.formats.columns import Mask, Offsets, owners_of
from unsupnlp.grammar.guided.words import Described
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.rules import FIRST_TAG, Rules

Weights = dict[str, Values]

_DIRECTIONS = ("forward", "backward")
_WIDTHS = 16  # wider spans are all alike
# At first, these make up for what an LSTM's gates take from its inputs. Tuned on GUM's dev part.
_INPUT_GAIN, _SHOW_BIAS = 2.5, 1.0


@dataclass(frozen=True)
class Sizes:
    """The defaults were tuned on the dev part of GUM, for a given time of training."""

    embedding: int = 64
    layers: int = 2
    lstm: int = 64
    span: int = 160


@dataclass(frozen=True)
class Head:
    """Labels either single words or longer spans. Its columns are two padded distributions."""

    name: str
    bottoms: range
    """The symbols that such a span may have at the bottom."""
    tops: range
    """Those of unary rules. Their columns follow one for no such rule."""

    @property
    def first_top(self) -> int:
        return padded_width(len(self.bottoms))

    @property
    def width(self) -> int:
        return self.first_top + padded_width(1 + len(self.tops))

    def probabilities(self, states: Values, weights: Mapping[str, Values]) -> Values:
        scores, biases = product(states, weights[self.name]), weights[f"{self.name} biases"]
        softmax(scores, biases, 0, len(self.bottoms))
        softmax(scores, biases, self.first_top, 1 + len(self.tops))
        return scores


@dataclass(frozen=True, eq=False)
class Network:
    """The shape of a network. All its weights but the embeddings lie in one flat array."""

    rules: Rules
    contexts: int
    """The width of a word's `contexts`."""
    sizes: Sizes = Sizes()

    @cached_property
    def heads(self) -> tuple[Head, Head]:
        rules = self.rules
        phrases = range(rules.first_phrase, rules.first_intermediate)
        return (
            Head("words", range(FIRST_TAG, rules.first_phrase), phrases),
            Head("phrases", range(rules.first_phrase, len(rules.labels)), phrases),
        )

    def heads_of(self, spans: Numbers) -> list[tuple[Head, Mask]]:
        """Each head that labels any of these spans, and which it labels."""
        is_word = spans[:, 1] - spans[:, 0] == 1
        pairs = zip(self.heads, (is_word, ~is_word), strict=True)
        return [(head, is_own) for head, is_own in pairs if head.bottoms and is_own.any()]

    def _shapes(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        sizes, gates = self.sizes, 3 * self.sizes.lstm
        yield "contexts", (self.contexts, sizes.embedding)
        for layer in range(sizes.layers):
            inputs = 2 * sizes.lstm if layer else sizes.embedding
            for direction in _DIRECTIONS:
                yield f"{direction} {layer} inputs", (inputs, gates)
                yield f"{direction} {layer} outputs", (sizes.lstm, gates)
                yield f"{direction} {layer} biases", (gates,)
        yield "fences", (2 * sizes.lstm, 2 * sizes.span)
        yield "widths", (_WIDTHS, sizes.span)
        yield "scorer", (sizes.span,)
        for head in self.heads:
            yield head.name, (sizes.span, head.width)
            yield f"{head.name} biases", (head.width,)

    @cached_property
    def _places(self) -> dict[str, tuple[slice, tuple[int, ...]]]:
        places, start = {}, 0
        for name, shape in self._shapes():
            places[name] = slice(start, start + math.prod(shape)), shape
            start += math.prod(shape)
        return places

    @cached_property
    def size(self) -> int:
        return sum(math.prod(shape) for _, shape in self._places.values())

    def named(self, flat: Values) -> Weights:
        """Views of the flat weights, or of their gradient."""
        return {name: flat[place].reshape(shape) for name, (place, shape) in self._places.items()}

    def first_weights(self, random: np.random.Generator) -> Values:
        flat = np.zeros(self.size, np.float32)
        for name, weights in self.named(flat).items():
            if weights.ndim == 2 and name != "widths":
                gain = _INPUT_GAIN if name.endswith("inputs") else 1
                weights[:] = random.normal(0, gain * len(weights) ** -0.5, weights.shape)
            elif name.startswith(_DIRECTIONS):
                _, of_show, _ = np.split(weights, 3)
                of_show[:] = _SHOW_BIAS
        return flat


@dataclass(frozen=True)
class Dropout:
    rate: float
    random: np.random.Generator

    def mask(self, shape: tuple[int, ...]) -> Values:
        """Zero for what is dropped. The rest is scaled up to make up for that."""
        draws = self.random.bit_generator.random_raw(math.prod(shape) // 8).view(np.uint8)
        dropped = round(256 * self.rate)
        return np.asarray((draws >= dropped).reshape(shape) * np.float32(256 / (256 - dropped)))


class Reading:
    """A pass of the network over some sentences, from their tokens to their fences.

    A sentence has one more fence than words. `edges` has each as a span's start and as its end.
    """

    def __init__(
        self,
        network: Network,
        weights: Weights,
        embeddings: Values,
        tokens: Described,
        offsets: Offsets,
        dropout: Dropout | None = None,
    ) -> None:
        self._weights, self._size = weights, network.sizes.lstm
        self._masks: list[Values] = []
        self._layers: list[tuple[Values, list[Lstm]]] = []
        self._contexts = tokens.contexts
        words = embedded(embeddings, tokens.features)
        words += product(tokens.contexts, weights["contexts"])
        values = self._dropped(words, dropout)
        for layer in range(network.sizes.layers):
            lstms = [self._lstm(values, offsets, direction, layer) for direction in _DIRECTIONS]
            self._layers.append((values, lstms))
            values = self._dropped(np.hstack([lstm.outputs for lstm in lstms]), dropout)
        self._fence_before = np.arange(len(words)) + owners_of(offsets)
        self._fences = np.zeros((len(words) + len(offsets) - 1, 2 * self._size), np.float32)
        self._fences[self._fence_before + 1, : self._size] = values[:, : self._size]
        self._fences[self._fence_before, self._size :] = values[:, self._size :]
        self.edges = product(self._fences, weights["fences"])

    def _dropped(self, values: Values, dropout: Dropout | None) -> Values:
        if dropout is None:
            return values
        self._masks.append(dropout.mask(values.shape))
        return values * self._masks[-1]

    def _lstm(self, values: Values, offsets: Offsets, direction: str, layer: int) -> Lstm:
        name, weights = f"{direction} {layer}", self._weights
        inputs = product(values, weights[f"{name} inputs"])
        biases, recurrent = weights[f"{name} biases"], weights[f"{name} outputs"]
        return Lstm(inputs, biases, recurrent, offsets, direction == "backward")

    def pass_back(self, by_edge: Values, gradient: Weights) -> Values:
        """From the gradient of `edges`, add to that of the weights, and return the tokens'."""
        size = self._size
        by_fence = pass_through(self._fences, by_edge, "fences", self._weights, gradient)
        before = self._fence_before
        by_value = np.hstack([by_fence[before + 1, :size], by_fence[before, size:]])
        for layer, (values, lstms) in reversed(list(enumerate(self._layers))):
            if self._masks:
                by_value *= self._masks[layer + 1]
            parts = []
            for direction, lstm, own in zip(_DIRECTIONS, lstms, (0, size), strict=True):
                name = f"{direction} {layer}"
                recurrent = self._weights[f"{name} outputs"].T.copy()
                by_input = lstm.input_gradients(by_value[:, own : own + size], recurrent)
                add_outer_products(lstm.last_outputs, by_input, gradient[f"{name} outputs"])
                gradient[f"{name} biases"] += by_input.sum(axis=0)
                parts.append(
                    pass_through(values, by_input, f"{name} inputs", self._weights, gradient)
                )
            by_value = parts[0] + parts[1]
        if self._masks:
            by_value *= self._masks[0]
        add_outer_products(self._contexts, by_value, gradient["contexts"])
        return by_value


def pass_through(
    inputs: Values, by_output: Values, name: str, weights: Weights, gradient: Weights
) -> Values:
    """Go back through `inputs @ weights[name]`: add to its gradient, and return the inputs'."""
    add_outer_products(inputs, by_output, gradient[name])
    return product(by_output, weights[name].T.copy())
