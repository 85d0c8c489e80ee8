"""The stage that turns finer word classes into as many as there are to be tags.

Likelihood would spend the tags on a noun's cases and on single common words. So this merges by
likeness instead. A class has a distribution in each of several views, such as the classes that
follow it and the shapes of its words. Merging classes of m and n tokens costs

    (m n / (m + n)) ^ power * sum over views of weight * squared Hellinger distance

which is Ward's criterion with less regard for size. The cheapest pair is merged each time.
An iteration splits the open classes by paradigm, and merges again.

What is alike is often what a fine tag set keeps apart, such as a verb's tenses. So with many tags
there are no spare classes, and the sides of a split are compared as any other classes are.

Where the text is the input and more, the sizes are the input's, and so is half of each view.
Otherwise the tags would go to what is common in the other text, such as its names and quotes.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.tagging.agglomeration import join_cheapest
from unsupnlp.tagging.paradigms import Table, members_of, paradigm_sides
from unsupnlp.tagging.states import Labels, WordClasses
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.word_stages import ClassStage
from unsupnlp.training import Measures, Step

# These were tuned on the treebanks of docs/tag.md, and on parts of them.
_SPARE_TOKENS = 6000, 16_000
_SPARE_CLASSES = 0, 14  # a small text cannot fill more classes than it has tags
_COARSE_TAGS, _FINE_TAGS = 30, 45
_FREQUENCY_POWER = 0.7  # of a word's weight in the views of its class
_SIZE_POWER = 0.72
_VIEW_WEIGHTS = {
    "before": 1.2,
    "after": 2.4,
    "shape": 0.7,
    "length": 0.55,
    "frequency": 0.4,
    "side": 0.35,
}
_LAST_OCTAVE = 6  # of frequency; commoner words share it
_LEAST_OPENNESS = 0.3  # an open class's types per token, as a share of the text's
_INFLECTED_SHAPES = "shape:lower", "shape:caseless"
_PSEUDO_TOKENS = 500  # what the whole text counts as, beside the input, in the classes' sizes
_MORE, _FEWER = 1, 2  # the sides of the split by paradigm, by how many words they have


def finer_size(text: Text) -> int:
    """How many classes the stages below learn."""
    spare = np.interp(text.corpus.size, _SPARE_TOKENS, _SPARE_CLASSES)
    return text.tags + int(_coarseness(text) * spare)


def _coarseness(text: Text) -> float:
    """From 1 for a coarse tag set, down to 0 for a fine one."""
    return float(np.interp(text.tags, (_COARSE_TAGS, _FINE_TAGS), (1, 0)))


class MergeStage(ClassStage):
    name = "merge"

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        classes = super().start(below, step).classes
        return WordClasses(self._merged(classes, classes, np.zeros_like(classes)))

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        sides = self._sides(state.classes)
        merged = self._merged(2 * state.classes + (sides == _FEWER), state.classes, sides)
        classes, sampler = self._sampler(merged)
        return WordClasses(classes), self._measures(sampler, state.classes, classes)

    @cached_property
    def _input(self) -> Text | None:
        return self.text.input()

    def _sides(self, classes: Labels) -> Labels:
        """Each word's side in the split by paradigm, or 0 if it is not of a kind that inflects."""
        corpus, inflected = self.text.corpus, self._inflected(classes)
        words = [corpus.words[index] for index in inflected]
        contexts = _contexts(self.text, classes)[inflected]
        is_fewer = paradigm_sides(words, corpus.frequencies[inflected], contexts)
        sides = np.zeros_like(classes)
        sides[inflected] = np.where(is_fewer, _FEWER, _MORE)
        return sides

    def _inflected(self, classes: Labels) -> NDArray[np.intp]:
        """The words of the open classes that are all letters, and have no capital."""
        corpus, spelling = self.text.corpus, self.text.spelling
        types, tokens = np.bincount(classes), np.bincount(classes, corpus.frequencies)
        is_open = types > _LEAST_OPENNESS * tokens * len(classes) / corpus.size
        is_plain = np.array([value in _INFLECTED_SHAPES for value in spelling.values])
        return np.flatnonzero(is_open[classes] & is_plain[spelling.feature("shape")])

    def _merged(self, classes: Labels, context_classes: Labels, sides: Labels) -> Labels:
        text, parts = self.text, np.unique(classes, return_inverse=True)[1]
        members, frequencies = members_of(parts), text.corpus.frequencies
        traits = {
            "shape": text.spelling.feature("shape"),
            "length": text.spelling.feature("length"),
            "frequency": np.log2(frequencies).astype(int).clip(max=_LAST_OCTAVE),
            "side": sides,
        }
        sizes, views = members @ frequencies, _views(text, members, context_classes, traits)
        if self._input is not None:
            own = self._input.corpus
            sizes = members @ own.frequencies + _PSEUDO_TOKENS * sizes / text.corpus.size
            own_views = _views(self._input, members, context_classes, traits)
            share = own.size / text.corpus.size
            views = [mine + share * whole for mine, whole in zip(own_views, views, strict=True)]
        weights = _VIEW_WEIGHTS | {"side": _coarseness(text) * _VIEW_WEIGHTS["side"]}
        groups = agglomerate(sizes, views, [*weights.values()], text.tags)
        return np.unique(groups, return_inverse=True)[1].astype(np.uint16)[parts]


def _contexts(text: Text, classes: Labels) -> sparse.csr_array:
    return text.damped_bigrams.by_class(classes, int(classes.max()) + 1)


def _views(
    text: Text,
    members: sparse.csr_array,
    context_classes: Labels,
    traits: Mapping[str, NDArray[Any]],
) -> list[Table]:
    """For each of `_VIEW_WEIGHTS`, a row of counts for each row of `members`."""
    weighted = members @ sparse.diags_array(text.corpus.frequencies**_FREQUENCY_POWER)
    views = {
        name: (weighted @ members_of(values - values.min()).T).toarray()
        for name, values in traits.items()
    }
    contexts = (members @ _contexts(text, context_classes)).toarray()
    views["before"], views["after"] = np.hsplit(contexts, 2)
    return [views[name] for name in _VIEW_WEIGHTS]


def agglomerate(
    sizes: Table, views: Sequence[Table], weights: Sequence[float], count: int
) -> NDArray[np.intp]:
    """Merge classes until `count` are left. Return, for each, the first class of its group.

    Each view has a row of counts for each class.
    """
    sizes, views = sizes.copy(), [view.copy() for view in views]

    def point(row: int) -> Table:
        shares = (view[row] / view[row].sum() for view in views)
        weighted = [weight * share for weight, share in zip(weights, shares, strict=True)]
        return np.asarray(np.sqrt(np.concatenate(weighted)))

    def costs_of(row: int) -> Table:
        distances = np.square(points - points[row]).sum(axis=1)
        return np.asarray(distances * (sizes * sizes[row] / (sizes + sizes[row])) ** _SIZE_POWER)

    def join(kept: int, gone: int) -> None:
        for table in (sizes, *views):
            table[kept] += table[gone]
        points[kept] = point(kept)

    points = np.array([point(row) for row in range(len(sizes))])
    return join_cheapest(len(sizes), count, costs_of, join)
