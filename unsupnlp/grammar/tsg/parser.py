"""Parsing with fragments. The base grammar prunes, and the fragments weigh what is left."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.fragment_posteriors import edge_posteriors
from unsupnlp._ext.grammar.fragments import FragmentTable
from unsupnlp._ext.grammar.substitution import Transform
from unsupnlp.corpus import normal_form
from unsupnlp.grammar.grammar import Projection
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.tsg.fragments import Fragments
from unsupnlp.grammar.words import Key, Words

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A tag that a word has had weighs more than this beside its best, unless another tag is given.
_RULED_OUT = 1e-11
# A base of so many cycles is good enough to help choose the parse. Tuned on GUM's dev part.
_CYCLES_TO_VOTE = 2


@dataclass(frozen=True)
class _AnchoredWords(Words):
    numbers: Numbers
    """Each token's word in the lexicon, or one past the last."""
    anchors: Values
    """By token and symbol, the weight of a fragment's own word: 1, on the scale of `by_tag`."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FragmentParser(Parser):
    """A parser whose grammars are each the base of a tree-substitution grammar."""

    fragments: Sequence[Fragments]

    @classmethod
    def over(cls, base: Parser, fragments: Sequence[Fragments]) -> "FragmentParser":
        """Give each of a parser's grammars its fragments."""
        parts = {each.name: getattr(base, each.name) for each in fields(Parser)}
        return cls(**parts, fragments=fragments)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each fragment of the first grammar, commonest first.

        The keys are `category` (its root), `fragment` (in brackets), `count` (in the treebank, on
        average over the samples), `depth` (1 for a rule of the treebank) and `words` (how many,
        apart from punctuation).
        """
        from unsupnlp.grammar.tsg.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.grammar.tsg.summary import describe

        return describe(self)

    def _learned(self) -> Iterator["Element"]:
        from unsupnlp.grammar.tsg.report import sections

        return sections(self)

    def __reduce__(self) -> tuple[Any, ...]:
        _, parts = super().__reduce__()
        return FragmentParser.over, (Parser(*parts), self.fragments)

    @cached_property
    def _tables(self) -> list[FragmentTable]:
        return [each.table() for each in self.fragments]

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return dict(zip(self.lexicon.words, itertools.count()))

    @cached_property
    def _projections(self) -> list[Projection]:
        """A base with subcategories is the last to prune, being far quicker than its fragments."""
        first = self.grammars[0]
        cycles = first.layout.cycles
        return list(map(first.projected, [*range(2, cycles, 2), cycles] if cycles else []))

    def _weighed(self, keys: list[Key]) -> Words:
        words, unknown = super()._weighed(keys), len(self.lexicon.words)
        numbers = [self._word_numbers.get(normal_form(word), unknown) for word, _, _ in keys]
        anchors = np.where(words.by_tag < _RULED_OUT, words.by_tag, 1)
        anchors *= np.exp(-words.log_scales)[:, None]
        return _AnchoredWords(**vars(words), numbers=np.array(numbers, np.int32), anchors=anchors)

    def _transform(self, number: int, tokens: Numbers, words: Words) -> Transform:
        """One of the grammars with its fragments, for a sentence."""
        assert isinstance(words, _AnchoredWords)
        grammar, fragments = self.grammars[number], self.fragments[number]
        lexical = words.by_grammar[number][tokens]
        columns = lexical.shape[1]
        tags = grammar.layout.symbols[FIRST_TAG : FIRST_TAG + columns]
        return Transform(
            self._tables[number],
            grammar.table,
            fragments.backoffs,
            fragments.stops,
            lexical=lexical.ravel(),
            anchors=words.anchors[np.ix_(tokens, tags)].ravel(),
            word_starts=columns * np.arange(len(tokens), dtype=np.int32),
            tag_starts=grammar.tag_starts,
            word_numbers=words.numbers[tokens],
        )

    def _best_derivation(
        self, forest: Forest, tokens: Numbers, words: Words
    ) -> tuple[float, Numbers]:
        return self._transform(0, tokens, words).best_derivation(forest)

    def _posteriors(
        self, grammar: int, forest: Forest, tokens: Numbers, words: Words, least: float
    ) -> tuple[float, Values]:
        transform = self._transform(grammar, tokens, words)
        likelihood, posteriors = edge_posteriors(transform, forest, least)
        if self.grammars[grammar].layout.cycles >= _CYCLES_TO_VOTE:
            _, of_base = super()._posteriors(grammar, forest, tokens, words, least)
            posteriors = np.sqrt(posteriors * of_base)
        return likelihood, posteriors
