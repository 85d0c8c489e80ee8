"""A tagger that has learned from text and a pretrained encoder, and its file."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.formats.sources import Path
from unsupnlp.tagging.encoded.affine import Affine
from unsupnlp.tagging.encoded.embedding import DIMENSIONS, Embedding
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.options import ENCODED_VERSION

_SCORES = "vector scores"


@dataclass(frozen=True, eq=False, repr=False)
class EncodedTagger(InducedTagger):
    """An HMM in which a tag emits a word and that token's vector."""

    embedding: Embedding
    scores: Affine
    """From a token's vector to the logarithm of its weight under each tag."""

    @classmethod
    def of(cls, hmm: InducedTagger, embedding: Embedding, scores: Affine) -> "EncodedTagger":
        fields = {each.name: getattr(hmm, each.name) for each in dataclasses.fields(InducedTagger)}
        return cls(**fields, embedding=embedding, scores=scores)

    @property
    def encoder(self) -> Encoder:
        return self.embedding.encoder

    def with_encoder(self, encoder: Path | None) -> Self:
        if encoder is None:
            return self
        return dataclasses.replace(self, embedding=self.embedding.moved_to(encoder))

    def best_numbers(self, sentences: Lists) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
        vectors = self.embedding.vectors(sentences.in_pieces(self.max_length))
        return self._decoder.best_tags(sentences, self.scores(vectors))

    def save(self, path: Path) -> None:
        """Write the tagger to a file that `load` reads. It names the encoder, and has no copy."""
        file, (header, arrays) = self.as_file(), self.embedding.content()
        header = file.header | header | {"version": ENCODED_VERSION}
        arrays = file.arrays | arrays | {_SCORES: self.scores.packed()}
        write_model_file(path, self.kind, ENCODED_VERSION, header, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> "EncodedTagger":
        hmm = InducedTagger.from_file(file)
        scores = Affine.saved_in(file, _SCORES, DIMENSIONS, len(hmm.tags))
        return cls.of(hmm, Embedding.saved_in(file), scores)
