"""Applies a tagger's HMM to new text, in which some words are unseen."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.corpus import Corpus, even_ranges, lower_case, normal_form
from unsupnlp.formats.columns import Lists
from unsupnlp.tagging.spelling import FEATURE_WEIGHTS, Speller
from unsupnlp.tagging.text import Shard, Weights

if TYPE_CHECKING:
    from unsupnlp.tagging.induced import InducedTagger

Table = NDArray[np.float32]

# With these floors, the likeliest path through any sentence stays within float32's range.
_LEAST_TRANSITION = 1e-12
_LEAST_EMISSION = 1e-25
_CACHE_BYTES = 1 << 24
_BYTES_PER_ENTRY = 150  # beside its row
_TOKENS_PER_CALL = 1 << 16


class Decoder:
    """It keeps the emissions of the words that it has met lately. Any thread may use it."""

    def __init__(self, tagger: "InducedTagger") -> None:
        self._tagger, self._tags = tagger, len(tagger.tags)
        self._width = padded_width(self._tags + 1)
        self._rows = {word: row for row, word in enumerate(tagger.words)}
        self._transitions = np.zeros((self._width, self._width), np.float32)
        states = slice(self._tags + 1)
        self._transitions[states, states] = np.maximum(tagger.transitions, _LEAST_TRANSITION)
        self._cache: dict[str, bytes] = {}

    def best_tags(
        self, sentences: Lists, scores: Table | None = None
    ) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
        """Each word's likeliest tag and its posterior. Long sentences are tagged in pieces.

        `scores` are added to the logarithms of the emissions, by token and tag.
        """
        spellings, tokens = sentences.values.distinct()
        weights = self._weights(self._cached_emissions(spellings))
        starts = np.flatnonzero(sentences.places % self._tagger.max_length == 0)
        offsets, words = np.hstack([starts, len(tokens)]), np.arange(len(spellings), dtype=np.int32)
        tags, posteriors = np.empty(len(tokens), np.uint16), np.empty(len(tokens), np.float32)
        for part in even_ranges(offsets, _TOKENS_PER_CALL):
            own = offsets[part.start : part.stop + 1]
            span, order = slice(own[0], own[-1]), np.argsort(-np.diff(own), kind="stable")
            shard = Shard(0, span, own - own[0], order, words, tokens[span])
            if scores is None:
                trellis = shard.trellis(weights)
            else:
                by_word = weights.emissions[shard.tokens, : self._tags].clip(_LEAST_EMISSION)
                by_token = weights.with_log_emissions(np.log(by_word) + scores[span])
                trellis = shard.by_token().trellis(by_token)
            tags[span], posteriors[span] = trellis.best_tags()
        return tags, posteriors

    def labels(self, corpus: Corpus) -> Iterator[NDArray[np.uint16]]:
        """Each token's likeliest tag, a shard at a time."""
        weights = self._weights(self._emissions(corpus.words))
        return (shard.best_tags(weights) for shard in Shard.cut(corpus))

    def log_likelihood(self, corpus: Corpus) -> float:
        """ln P(text), in which all unseen words are one word.

        A tag gives that word as often as it gave any that was seen once.
        """
        tagger = self._tagger
        counts = tagger.emissions * tagger.sizes
        once = counts[counts.sum(axis=1) < 1.5].sum(axis=0, dtype=np.float64)
        unseen = (once + 0.5) / (tagger.sizes + 1)
        table = np.vstack([np.maximum(tagger.emissions, _LEAST_EMISSION) * (1 - unseen), unseen])
        table = table[[self._row(word) for word in corpus.words]]
        weights = self._weights(self._scaled(table))
        scaled = sum(shard.trellis(weights).log_likelihood() for shard in Shard.cut(corpus))
        return scaled + float((corpus.frequencies * np.log(table.max(axis=1))).sum())

    def _weights(self, emissions: Table) -> Weights:
        return Weights(self._tags, self._transitions, emissions, np.ones(self._width, np.float32))

    def _cached_emissions(self, spellings: list[str]) -> Table:
        rows = list(map(self._cache.get, spellings))
        if missing := [place for place, row in enumerate(rows) if row is None]:
            if len(self._cache) * (4 * self._width + _BYTES_PER_ENTRY) > _CACHE_BYTES:
                self._cache.clear()
            table = self._emissions([normal_form(spellings[place]) for place in missing])
            for place, row in zip(missing, table, strict=True):
                rows[place] = self._cache[spellings[place]] = row.tobytes()
        data = bytearray().join(filter(None, rows))
        return np.frombuffer(data, np.float32).reshape(len(spellings), self._width)

    def _emissions(self, words: Sequence[str]) -> Table:
        """By word and tag, as `_scaled` gives them."""
        tagger = self._tagger
        rows = np.array([self._row(word) for word in words], np.intp)
        table = np.maximum(tagger.emissions[rows], _LEAST_EMISSION)
        if len(unseen := np.flatnonzero(rows < 0)):
            table[unseen] = self._by_spelling([words[index] for index in unseen.tolist()])
        for index, word in enumerate(words if tagger.dictionary else ()):
            if own := self._listed(word):
                allowed = [tag in own for tag in tagger.tags]
                table[index] = np.maximum(table[index], _LEAST_EMISSION) * allowed
        return self._scaled(table)

    def _scaled(self, table: NDArray[np.floating]) -> Table:
        """With padded rows, in each of which the largest weight is one."""
        emissions = np.zeros((len(table), self._width), np.float32)
        emissions[:, : self._tags] = table / table.max(axis=1, keepdims=True)
        return emissions

    def _row(self, word: str) -> int:
        row = self._rows.get(word)
        return self._rows.get(lower_case(word), -1) if row is None else row

    def _listed(self, word: str) -> Sequence[str] | None:
        """A word that the model reads in lower case has the tags of that, if it has none itself."""
        dictionary = self._tagger.dictionary
        if word in dictionary or word in self._rows:
            return dictionary.get(word)
        return dictionary.get(lower_case(word))

    def _by_spelling(self, words: Sequence[str]) -> Table:
        """The weights of unseen words. A feature's value that is unseen too says nothing."""
        sums = np.zeros((len(words), self._tags))
        by_feature = zip(*map(self._speller.features, words), strict=True)
        for name, values in zip(FEATURE_WEIGHTS, by_feature, strict=True):
            rows = np.array([self._spelling_rows.get(f"{name}:{value}", -1) for value in values])
            sums[rows >= 0] += self._tagger.spelling_costs[rows[rows >= 0]]
        costs = self._tagger.unseen_costs + sums
        return np.asarray(np.exp(costs.min(axis=1, keepdims=True) - costs), np.float32)

    @cached_property
    def _spelling_rows(self) -> dict[str, int]:
        return {value: row for row, value in enumerate(self._tagger.spellings)}

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._tagger.words, self._tagger.endings)
