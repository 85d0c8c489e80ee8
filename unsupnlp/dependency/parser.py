"""A trained dependency parser: applies itself to any tagged text, and is saved and loaded."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.marks import with_marks
from unsupnlp.dependency.options import MAX_LENGTH, USES
from unsupnlp.dependency.units import Bias, Shard, Tables, Tagged, Units
from unsupnlp.formats.model_file import ModelFile, write_model_file

KIND = "dependency parser"
_VERSION = 1
_SHOWN = 5


@dataclass(frozen=True, eq=False)
class DependencyParser:
    units: Units
    weights: Tables
    bias: Bias
    options: Mapping[str, Any]
    classifier: ModelFile | None = None
    """The tagger that gives words their classes, if those were induced. It is only carried here."""

    @property
    def max_length(self) -> int:
        return int(self.options["max_length"])

    def parse(
        self, words: Sequence[Sequence[str]], classes: Sequence[Sequence[str]]
    ) -> list[list[int]]:
        """Each token's head, from 1, with 0 for the one root of each sentence.

        A sentence past `max_length` is parsed in pieces, whose roots depend on the first one's.
        """
        text = Tagged.of(words, classes)
        bare = text.bare(self.options["use"])
        units = self.units.number(text, bare)
        bounds = np.append(0, [len(sentence) for sentence in words]).cumsum(dtype=np.int64)
        spans = list(itertools.pairwise(np.searchsorted(bare.places, bounds).tolist()))
        cuts = np.array([0, *(cut for span in spans for cut in self._cuts(*span))], np.int64)
        heads = Shard(units, bare.stretches, cuts).weighed(self.weights, self.bias).best_heads()
        heads = np.where(heads < 0, -1, heads + np.repeat(cuts[:-1], np.diff(cuts)))
        parses = []
        for sentence, first, (start, stop) in zip(words, bounds, spans, strict=False):
            own = heads[start:stop] - start
            if len(roots := np.flatnonzero(own < 0)):
                own[roots] = roots[0]
                own[roots[0]] = -1
            places = (bare.places[start:stop] - first).tolist()
            parses.append(with_marks(len(sentence), places, own.tolist()))
        return parses

    def _cuts(self, start: int, stop: int) -> Iterator[int]:
        pieces = -(-(stop - start) // self.max_length)
        return (start + (piece + 1) * (stop - start) // pieces for piece in range(pieces))

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {"options": self.options, "classes": self.units.classes, "words": self.units.words}
        arrays = dict(zip(("arcs", "stops", "roots"), self.weights, strict=True))
        arrays |= {"lengths": self.bias.lengths, "crossing": np.array([self.bias.crossing])}
        if self.classifier is not None:
            header["classifier"] = self.classifier.header
            arrays |= {
                f"classifier {name}": array for name, array in self.classifier.arrays.items()
            }
        write_model_file(
            path, KIND, _VERSION, header, {**arrays, "word classes": self.units.word_classes}
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "DependencyParser":
        file = ModelFile.read(path, KIND, _VERSION)
        options, classes, words = (
            file.field("options", dict),
            file.strings("classes"),
            file.field("words", list),
        )
        longest, use = options.get("max_length"), options.get("use", "")
        file.require(type(longest) is int and 0 < longest <= MAX_LENGTH, "max_length is wrong")
        file.require(use in (None, *USES) and classes, "its classes are unknown")
        file.require(all(type(word) is str for word in words), "words holds more than text")
        units = Units(classes, words, file.indices("word classes", (len(words),), len(classes)))
        count = len(units)
        shapes = {"arcs": (2, 2, count, count), "stops": (2, 2, count), "roots": (count,)}
        shapes |= {"lengths": (MAX_LENGTH,), "crossing": (1,)}
        *weights, lengths, crossing = (
            file.within(name, np.float64, shape, 1e-15, 1e15) for name, shape in shapes.items()
        )
        classifier = None
        if "classifier" in file.header:
            classifier = ModelFile(
                file.name, file.field("classifier", dict), file.part("classifier ").arrays
            )
        return cls(units, weights, Bias(lengths, float(crossing[0])), options, classifier)

    def first_children(self, side: int) -> NDArray[np.float64]:
        """By the classes of a head and a child, the chance that it is the nearest on that side."""
        arcs, stops = (table[side, 0] for table in self.weights[:2])
        count = len(self.units.classes)
        shares = np.array([np.bincount(self.units.class_of, row) for row in arcs[:count]])
        return np.asarray(shares * ((1 - stops[:count]).clip(0) / shares.sum(axis=1))[:, None])

    def describe(self) -> Iterator[str]:
        """For each class: how often it takes a child on each side, and the likeliest first ones."""
        classes, (arcs, stops, roots) = self.units.classes, self.weights
        yield f"A dependency parser: {len(classes) - 1} classes, {len(self.units.words)} words"
        yield ""
        yield f"roots  {self._likeliest(roots)}"
        for number, name in itertools.islice(enumerate(classes), 1, None):
            own = [
                w
                for w, c in zip(self.units.words, self.units.word_classes, strict=True)
                if c == number
            ]
            yield ""
            yield f"{name}  {' '.join(own[:_SHOWN])}".rstrip()
            for side, title in enumerate(("left ", "right")):
                if (share := 1 - stops[side, 0, number]) >= 0.02:
                    yield f"  {title} {share:4.0%}  {self._likeliest(arcs[side, 0, number])}"

    def _likeliest(self, weights: Any) -> str:
        shares = np.bincount(self.units.class_of, weights) / weights.sum()
        best = np.argsort(-shares, kind="stable")[:_SHOWN]
        return "  ".join(
            f"{self.units.classes[c]} ({shares[c]:.0%})" for c in best if c and shares[c] >= 0.05
        )
