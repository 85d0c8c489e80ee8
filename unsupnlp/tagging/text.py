"""The training text in the forms that stages need, each made when it is first asked for."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp._ext.tagging.hmm import Trellis
from unsupnlp.corpus import Corpus, Part, row_blocks
from unsupnlp.spool import Shelf, Spool
from unsupnlp.tagging.bigrams import Bigrams
from unsupnlp.tagging.options import Options
from unsupnlp.tagging.spelling import Spelling
from unsupnlp.training import Stage, Step

Below = TypeVar("Below")
Own = TypeVar("Own")

_SHARD_TOKENS = 1 << 15
_LEAST_LOG_EMISSION = -50  # so that a sentence's likeliest path stays within float32's range
# A pair of words that comes n times counts as n to a power, since a set phrase says less of its
# words' tags than as many different neighbours do. A small text has no evidence to spare, so the
# power falls as the text grows. Tuned on the treebanks of docs/tag.md, and on parts of them.
_DAMPING_TOKENS = 3000, 10_000
_DAMPING_POWERS = 1.0, 0.7
# Text of another kind has set phrases of its own, and repeats words in uses that the input does not
# have. So the more of the text is not input, the more are pairs damped, and the more does a common
# word's spelling weigh against its neighbours. Tuned on the `--unlabelled` texts of docs/tag.md.
_OTHER_TEXT_SHARES = 0, 0.75
_DAMPING_FACTORS = 1, 0.79
_EMPHASIS_SCALES = 1, 0.75
_EMPHASIS_POWERS = 0.5, 0.65


@dataclass(frozen=True)
class Weights:
    """An HMM's parameters as `_ext/tagging/hmm.pyx` takes them."""

    tags: int
    transitions: NDArray[np.float32]
    emissions: NDArray[np.float32]
    scale: NDArray[np.float32]

    def flattened(self, temperature: float) -> "Weights":
        """These weights to the power of 1 / temperature."""
        if temperature == 1:
            return self
        power = np.float32(1 / temperature)
        return Weights(self.tags, self.transitions**power, self.emissions**power, self.scale**power)

    def with_log_emissions(self, scores: NDArray[np.float32]) -> "Weights":
        """With emissions whose logarithms are the rows of `scores`, less the largest of each."""
        relative = scores - scores.max(axis=1, keepdims=True)
        emissions = np.zeros((len(scores), len(self.scale)), np.float32)
        emissions[:, : self.tags] = np.exp(relative.clip(_LEAST_LOG_EMISSION))
        return replace(self, emissions=emissions)


@dataclass(frozen=True)
class Shard:
    """A run of sentences. Its own small vocabulary keeps a pass over it in the cache."""

    number: int
    span: slice
    """Where its tokens are in the corpus."""
    offsets: NDArray[np.int64]
    longest_first: NDArray[np.int64]
    words: NDArray[np.int32]
    tokens: NDArray[np.int32]
    """Each token as an index of `words`."""

    @classmethod
    def cut(cls, corpus: Corpus) -> Iterator["Shard"]:
        for number, (span, tokens, offsets) in enumerate(corpus.parts(_SHARD_TOKENS)):
            order = np.argsort(-np.diff(offsets), kind="stable")
            words, own_tokens = np.unique(tokens, return_inverse=True)
            yield cls(number, span, offsets, order, words, own_tokens.astype(np.int32))

    def by_token(self) -> "Shard":
        """For emissions that have a row for each of its tokens."""
        places = np.arange(len(self.tokens), dtype=np.int32)
        return replace(self, words=places, tokens=places)

    def trellis(self, weights: Weights) -> Trellis:
        return Trellis(
            weights.tags,
            weights.transitions,
            weights.emissions,
            weights.scale,
            self.words,
            self.tokens,
            self.offsets,
            self.longest_first,
        )

    def expected_counts(
        self, weights: Weights
    ) -> tuple[float, NDArray[np.float32], NDArray[np.float32]]:
        return self.trellis(weights).expected_counts()

    def best_tags(self, weights: Weights) -> NDArray[np.uint16]:
        return self.trellis(weights).best_tags()[0]


class _Forms:
    """The forms of a text that do not depend on the number of tags."""

    def __init__(self, corpus: Corpus, input_size: int, damps: bool) -> None:
        self._damps = damps
        self.corpus = corpus
        # In a small text, no other text is large enough to drown the input.
        largeness = np.interp(corpus.size, _DAMPING_TOKENS, (0, 1))
        self._other_share = largeness * (1 - input_size / max(corpus.size, 1))

    def _for_other_text(self, ends: tuple[float, float]) -> float:
        return float(np.interp(self._other_share, _OTHER_TEXT_SHARES, ends))

    @cached_property
    def bigrams(self) -> Bigrams:
        return Bigrams.count(self.corpus)

    @cached_property
    def damped_bigrams(self) -> Bigrams:
        power = float(np.interp(self.corpus.size, _DAMPING_TOKENS, _DAMPING_POWERS))
        power *= self._for_other_text(_DAMPING_FACTORS)
        return self.bigrams.damped(power if self._damps else 1.0)

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(self.corpus.words)

    @cached_property
    def emphasis(self) -> NDArray[np.float32]:
        """The power of each word's spelling, which must keep up with its evidence from context."""
        scale, power = map(self._for_other_text, (_EMPHASIS_SCALES, _EMPHASIS_POWERS))
        return np.asarray(scale * self.corpus.frequencies**power, np.float32)

    @cached_property
    def shards(self) -> Shelf[Shard]:
        return Shelf(Shard.cut(self.corpus))


class Text:
    """A corpus that is to get `tags` tags. Tables have rows of `width`, padded with zeros.

    The tags are meant for its first `input_sentences`, and the others are only more evidence.
    With 0, they are meant for all. Without `damps`, repeated pairs of words count in full.
    """

    def __init__(
        self, corpus: Corpus, tags: int, input_sentences: int = 0, damps: bool = True
    ) -> None:
        self.corpus, self.tags = corpus, tags
        self._input_sentences = input_sentences or len(corpus)
        self._forms = _Forms(corpus, int(corpus.offsets[self._input_sentences]), damps)

    def input(self) -> "Text | None":
        """The input by itself, with the words of the whole. None if it is the whole."""
        if self._input_sentences == len(self.corpus):
            return None
        return Text(self.corpus.head(self._input_sentences), self.tags)

    def with_tags(self, tags: int) -> "Text":
        text = copy.copy(self)
        text.tags = tags
        return text

    @property
    def width(self) -> int:
        return padded_width(self.tags + 1)

    @property
    def bigrams(self) -> Bigrams:
        return self._forms.bigrams

    @property
    def damped_bigrams(self) -> Bigrams:
        return self._forms.damped_bigrams

    @property
    def spelling(self) -> Spelling:
        return self._forms.spelling

    @property
    def emphasis(self) -> NDArray[np.float32]:
        return self._forms.emphasis

    @property
    def shards(self) -> Shelf[Shard]:
        return self._forms.shards

    def parts(self) -> Iterator[Part]:
        """The sentences of each of `shards`, with the corpus's own numbers for words."""
        return self.corpus.parts(_SHARD_TOKENS)

    def best_tags(self, weights: Weights, step: Step) -> Spool:
        return Spool(np.uint16, step.map(Shard.best_tags, self.shards, weights))

    @property
    def blocks(self) -> list[slice]:
        return row_blocks(len(self.corpus.words), self.width)


class TextStage(Stage[Below, Own]):
    """The base of the tagger's stages."""

    def __init__(self, text: Text, options: Options | None = None) -> None:
        self.text, self._options = text, options or Options()

    def _temperature(self, step: Step) -> float:
        """The annealing temperature, which falls geometrically to one at the stage's middle."""
        cooled = (step.iteration - 1) / max(1, step.iterations // 2)
        return float(self._options.anneal ** max(0, 1 - cooled))
