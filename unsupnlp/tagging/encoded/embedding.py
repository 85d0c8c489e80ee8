"""An encoder's vectors as the models see them: their first principal components, at length one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.corpus import normal_form
from unsupnlp.encoder import Encoder, Vectors
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.model_file import ModelFile
from unsupnlp.formats.sources import Path
from unsupnlp.tagging.encoded.affine import Affine, Rows, unit

Key = tuple[str, ...]

DIMENSIONS = 128  # tuned on the corpora of docs/tag.md and docs/labelled.md
_AXES = "encoder axes"


def keys_of(sentences: Lists) -> list[Key]:
    """Sentences that have the same key have the same vectors."""
    words, numbers = sentences.values.distinct()
    forms = list(map(normal_form, words))
    return list(map(tuple, sentences.split([forms[number] for number in numbers.tolist()])))


@dataclass(frozen=True, eq=False)
class Embedding:
    encoder: Encoder
    axes: Affine
    remembered: dict[Key, NDArray[np.float16]] = field(default_factory=dict)
    """The vectors of the sentences that training has encoded. They are not saved."""

    @classmethod
    def learn(cls, encoder: Encoder, sentences: Lists, threads: int | None) -> "Embedding":
        """With the axes along which the vectors of these sentences vary most."""
        size = len(sentences.values)
        found = Vectors.of(encoder, [sentences], threads, words=size, reduce=unit, dtype=np.float32)
        rows = found[:]
        mean = rows.mean(axis=0, dtype=np.float64)
        _, axes = np.linalg.eigh(rows.T @ rows / size - np.outer(mean, mean))
        axes = axes[:, ::-1][:, :DIMENSIONS]
        axes = np.pad(axes, [(0, 0), (0, DIMENSIONS - axes.shape[1])])
        embedding = cls(encoder, Affine.of(axes, -mean @ axes))
        embedding.remembered.update(_by_sentence(keys_of(sentences), embedding._projected(rows)))
        return embedding

    def remember(self, sentences: Lists, threads: int | None) -> None:
        """Encode these now, on threads and with progress, so that `vectors` need not."""
        if new := self._new(keys_of(sentences)):
            size = sum(map(len, new))
            rows = Vectors.of(
                self.encoder, [Lists.of(new)], threads, words=size, reduce=self._reduced
            )
            self.remembered.update(_by_sentence(new, rows[:]))

    def vectors(self, sentences: Lists) -> Rows:
        """A row for each word. A sentence's rows do not depend on any other sentence."""
        keys, found = keys_of(sentences), {}
        if new := self._new(keys):
            found = _by_sentence(new, self._reduced(self.encoder.vectors(new)))
        rows = [found[key] if key in found else self.remembered[key] for key in keys if key]
        return np.concatenate([np.zeros((0, DIMENSIONS)), *rows], dtype=np.float32)

    def _new(self, keys: Iterable[Key]) -> list[Key]:
        return [key for key in dict.fromkeys(keys) if key and key not in self.remembered]

    def _reduced(self, rows: Rows) -> Rows:
        return self._projected(unit(rows))

    def _projected(self, rows: Rows) -> Rows:
        return unit(self.axes(rows))

    def moved_to(self, name: Path) -> "Embedding":
        return replace(self, encoder=self.encoder.moved_to(name))

    def content(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """For the header of a model file, and for its arrays."""
        return {"encoder": self.encoder.record}, {_AXES: self.axes.packed()}

    @classmethod
    def saved_in(cls, file: ModelFile) -> "Embedding":
        encoder = Encoder.saved_in(file)
        file.require(encoder, "encoder is missing from its header")
        assert encoder is not None
        return cls(encoder, Affine.saved_in(file, _AXES, encoder.width, DIMENSIONS))


def _by_sentence(keys: list[Key], rows: Rows) -> dict[Key, NDArray[np.float16]]:
    ends = np.cumsum(list(map(len, keys)))
    return dict(zip(keys, np.split(rows.astype(np.float16), ends[:-1]), strict=True))
