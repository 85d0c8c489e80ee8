"""Parsing with a classifier of spans. It lists the likely parses, and the grammars weigh those.

No chart of symbols is filled. A batch of sentences is one forest, so little time goes to Python.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from unsupnlp._ext.grammar.candidates import candidate_forest
from unsupnlp._ext.grammar.chart import PlainGrammar
from unsupnlp._ext.grammar.forest import Forest
from unsupnlp.formats.columns import Mask, cut_by_weight, offsets_of
from unsupnlp.grammar.guided.classifier import SpanClassifier
from unsupnlp.grammar.guided.words import Described
from unsupnlp.grammar.layout import Numbers
from unsupnlp.grammar.options import MAX_BRACKETS, VITERBI, Decoding
from unsupnlp.grammar.parser import MAX_EDGES, Parser
from unsupnlp.grammar.parses import Parse
from unsupnlp.grammar.rules import FIRST_TAG, ROOT
from unsupnlp.grammar.words import Key, Words

# These were tuned on the dev parts of GUM and CRAFT.
# The least posterior of an edge. It is lowered for a sentence that is left with no parse.
_THRESHOLDS = 1e-4, 1e-6
# The powers of the classifier's probabilities of a split, a label and a tag, beside a grammar's.
_EXPONENTS = 1.0, 0.5, 1.0
_LEAST_POSTERIOR = 1e-6  # under a grammar, for an edge to pass any down
_SQUARED_WORDS = 100_000  # of the sentences in one forest, since at worst all spans are likely

# Once glibc has freed a block so large, it keeps smaller ones for reuse. Otherwise it gives each
# batch's arrays back to the system, and getting them again takes an eighth of the time of parsing.
np.empty(24 << 20, np.uint8)


@dataclass(frozen=True)
class _DescribedWords(Words):
    described: Described
    given_tags: Numbers
    """As symbols, with 0 for a token that has none, or one that the grammar lacks."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GuidedParser(Parser):
    """A parser with a network for each of its grammars."""

    usual_decoder = MAX_BRACKETS
    batch_tokens = 2400

    classifier: SpanClassifier

    @classmethod
    def over(cls, base: Parser, classifier: SpanClassifier) -> "GuidedParser":
        """Give a parser a classifier."""
        parts = {each.name: getattr(base, each.name) for each in fields(Parser)}
        return cls(**parts, classifier=classifier)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        lines, classifier = super().describe(), self.classifier
        yield next(lines)
        yield (
            f"Guided by a classifier of spans: {len(classifier.words.keys):,} features of words, "
            f"and {classifier.network.size:,} other weights for each grammar"
        )
        yield from lines

    def __reduce__(self) -> tuple[Any, ...]:
        _, parts = super().__reduce__()
        return GuidedParser.over, (Parser(*parts), self.classifier)

    @cached_property
    def _allowed(self) -> PlainGrammar:
        return PlainGrammar(self.rules, np.ones(len(self.rules.parents), np.float32))

    def _weighed(self, keys: list[Key]) -> Words:
        symbols = {tag: symbol for symbol, tag in enumerate(self.rules.tags, FIRST_TAG)}
        return _DescribedWords(
            **vars(super()._weighed(keys)),
            described=self.classifier.words.described([word for word, _, _ in keys]),
            given_tags=np.array([symbols.get(tag or "", 0) for _, _, tag in keys], np.int32),
        )

    def _pieces(self, pieces: Sequence[Numbers], words: Words, decoding: Decoding) -> list[Parse]:
        if not decoding.prune:
            return super()._pieces(pieces, words, decoding)
        if decoding.decode == VITERBI:
            return [self._alone(piece, words, decoding) for piece in pieces]
        runs = cut_by_weight(np.square(list(map(len, pieces))), _SQUARED_WORDS)
        return [parse for run in runs for parse in self._together(pieces[run], words, decoding)]

    def _together(self, pieces: Sequence[Numbers], words: Words, decoding: Decoding) -> list[Parse]:
        forest, is_parsed = self._candidates(pieces, words, _THRESHOLDS[0])
        tokens = np.concatenate(pieces)
        parses = iter(self._chosen(forest, tokens, words, decoding) if forest else ())
        return [
            next(parses) if has_parse else self._alone(piece, words, decoding)
            for piece, has_parse in zip(pieces, is_parsed.tolist(), strict=True)
        ]

    def _alone(self, tokens: Numbers, words: Words, decoding: Decoding) -> Parse:
        """If the classifier leaves no parse that the rules allow, the grammars parse without it."""
        for threshold in _THRESHOLDS:
            forest, _ = self._candidates([tokens], words, threshold)
            if forest is None:
                continue
            if decoding.decode != VITERBI:
                return self._chosen(forest, tokens, words, decoding)[0]
            log_probability, choices = self._best_derivation(forest, tokens, words)
            return Parse(*self.rules.tree(forest.derivation(choices)), log_probability)
        return self._whole(tokens, words, decoding)

    def _candidates(
        self, pieces: Sequence[Numbers], words: Words, threshold: float
    ) -> tuple[Forest | None, Mask]:
        assert isinstance(words, _DescribedWords)
        tokens, offsets = np.concatenate(pieces), offsets_of(list(map(len, pieces)))
        likely = self.classifier.likely_spans(words.described.of(tokens), offsets, threshold)
        likely.keep_tags(words.given_tags[tokens], offsets)
        return candidate_forest(self._allowed, likely, offsets, threshold, _EXPONENTS, MAX_EDGES)

    def _chosen(
        self, forest: Forest, tokens: Numbers, words: Words, decoding: Decoding
    ) -> list[Parse]:
        """The forest's best parses. Their log-probabilities are by the grammars alone."""
        posteriors, totals, unweighted = [], np.zeros(1), forest.unweighted()
        for grammar, lexical in zip(self.grammars, words.by_grammar, strict=True):
            weighted = grammar.scores(forest, lexical, tokens)
            posteriors.append(weighted.edge_posteriors(_LEAST_POSTERIOR)[1])
            totals = totals + grammar.scores(unweighted, lexical, tokens).log_likelihoods()
        choices = self._best_edges(forest, posteriors, decoding, _LEAST_POSTERIOR)
        roots = np.flatnonzero(np.asarray(forest.symbols) == ROOT).tolist()
        return [
            Parse(*self.rules.tree(forest.derivation(choices, root)), total / len(self.grammars))
            for root, total in zip(roots, totals.tolist(), strict=True)
        ]
