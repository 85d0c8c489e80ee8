"""The stage that turns finer word classes into as many as there are to be tags.

Likelihood would spend the tags on a noun's cases and on single common words. So this merges by
likeness instead. A class has a distribution in each of several views, such as the classes that
follow it and the shapes of its words. Merging classes of m and n tokens costs

    (m n / (m + n)) ^ power * sum over views of weight * squared Hellinger distance

which is Ward's criterion with less regard for size. The cheapest pair is merged each time.
An iteration splits the open classes by paradigm, and merges again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from unsupnlp.tagging.paradigms import Table, members_of, paradigm_sides
from unsupnlp.tagging.states import Labels, WordClasses
from unsupnlp.tagging.text import Text
from unsupnlp.tagging.word_stages import ClassStage
from unsupnlp.training import Measures, Step

# These were tuned on the treebanks of docs/tag.md, and on parts of them.
_SPARE_TOKENS = 6000, 16_000
_SPARE_CLASSES = 0, 14  # a small text cannot fill more classes than it has tags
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


def finer_size(text: Text) -> int:
    """How many classes the stages below learn."""
    return text.tags + int(np.interp(text.corpus.size, _SPARE_TOKENS, _SPARE_CLASSES))


class MergeStage(ClassStage):
    name = "merge"

    def start(self, below: WordClasses | None, step: Step) -> WordClasses:
        classes = super().start(below, step).classes
        return WordClasses(self._merged(classes, self._contexts(classes), np.zeros_like(classes)))

    def iterate(self, state: WordClasses, step: Step) -> tuple[WordClasses, Measures]:
        corpus, contexts = self.text.corpus, self._contexts(state.classes)
        inflected = self._inflected(state.classes)
        words = [corpus.words[index] for index in inflected]
        sides = np.zeros_like(state.classes)
        sides[inflected] = 1 + paradigm_sides(
            words, corpus.frequencies[inflected], contexts[inflected]
        )
        classes, sampler = self._sampler(
            self._merged(2 * state.classes + (sides == 2), contexts, sides)
        )
        return WordClasses(classes), self._measures(sampler, state.classes, classes)

    def _contexts(self, classes: Labels) -> sparse.csr_array:
        return self.text.damped_bigrams.by_class(classes, int(classes.max()) + 1)

    def _inflected(self, classes: Labels) -> NDArray[np.intp]:
        """The words of the open classes that are all letters, and have no capital."""
        corpus, spelling = self.text.corpus, self.text.spelling
        types, tokens = np.bincount(classes), np.bincount(classes, corpus.frequencies)
        is_open = types > _LEAST_OPENNESS * tokens * len(classes) / corpus.size
        is_plain = np.array([value in _INFLECTED_SHAPES for value in spelling.values])
        return np.flatnonzero(is_open[classes] & is_plain[spelling.feature("shape")])

    def _merged(self, classes: Labels, contexts: sparse.csr_array, sides: Labels) -> Labels:
        text, frequencies = self.text, self.text.corpus.frequencies
        parts = np.unique(classes, return_inverse=True)[1]
        members = members_of(parts)
        weighted = members @ sparse.diags_array(frequencies**_FREQUENCY_POWER)

        def view(values: NDArray[Any]) -> Table:
            return np.asarray((weighted @ members_of(values - values.min()).T).toarray())

        before, after = np.hsplit((members @ contexts).toarray(), 2)
        views = {
            "before": before,
            "after": after,
            "shape": view(text.spelling.feature("shape")),
            "length": view(text.spelling.feature("length")),
            "frequency": view(np.log2(frequencies).astype(int).clip(max=_LAST_OCTAVE)),
            "side": view(sides),
        }
        tables = [views[name] for name in _VIEW_WEIGHTS]
        groups = agglomerate(members @ frequencies, tables, [*_VIEW_WEIGHTS.values()], text.tags)
        return np.unique(groups, return_inverse=True)[1].astype(np.uint16)[parts]


def agglomerate(
    sizes: Table, views: Sequence[Table], weights: Sequence[float], count: int
) -> NDArray[np.intp]:
    """Merge classes until `count` are left. Return, for each, the first class of its group.

    Each view has a row of counts for each class.
    """
    sizes, views = sizes.copy(), [view.copy() for view in views]
    groups, left = np.arange(len(sizes)), np.ones(len(sizes), bool)

    def point(row: int) -> Table:
        shares = (view[row] / view[row].sum() for view in views)
        return np.sqrt(
            np.concatenate([w * share for w, share in zip(weights, shares, strict=True)])
        )

    def costs_of(row: int) -> Table:
        distances = np.square(points - points[row]).sum(axis=1)
        costs = distances * (sizes * sizes[row] / (sizes + sizes[row])) ** _SIZE_POWER
        return np.where(left & (groups != row), costs, np.inf)

    points = np.array([point(row) for row in groups])
    costs = np.array([costs_of(row) for row in groups])
    for _ in range(len(sizes) - count):
        kept, gone = sorted(divmod(int(costs.argmin()), len(sizes)))
        for table in (sizes, *views):
            table[kept] += table[gone]
        groups[groups == gone], left[gone] = kept, False
        points[kept] = point(kept)
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return groups
