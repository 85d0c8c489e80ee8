"""Coarse-to-fine parsing (Petrov and Klein 2007), with a product of grammars (Petrov 2010).

The unsplit projection fills a whole chart. Its likely edges make a forest, which each finer
projection weighs and prunes in turn, until the grammars themselves weigh what is left.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from unsupnlp._ext.grammar.chart import Chart, PlainGrammar
from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.pruning import likely_forest
from unsupnlp._ext.grammar.viterbi import best_derivation
from unsupnlp.corpus import numbering
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, Path
from unsupnlp.grammar.decoding import edge_scores
from unsupnlp.grammar.grammar import Grammar, Projection
from unsupnlp.grammar.layout import Numbers, Values
from unsupnlp.grammar.lexicon import Lexicon
from unsupnlp.grammar.options import MAX_RULE, VITERBI, Decoding, Options
from unsupnlp.grammar.parses import Parse, even_pieces, joined
from unsupnlp.grammar.rules import Rules
from unsupnlp.grammar.words import Key, Words, weigh_words
from unsupnlp.model import Job, Keywords, Model

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Pruning is loosened until a parse is left. Each try has the least posterior of an edge, and the
# least weight of a tag beside its word's best.
_TRIES = (1e-5, 1e-4), (1e-8, 0.0), (1e-12, 0.0)
_MIN_FINE_POSTERIOR = 1e-6  # in the last pass, which chooses the parse
MAX_EDGES = 8_000_000
_MAX_CHART_CELLS = 30_000_000
_FAILED_WORD = -100.0  # in place of a log-probability, so that no real parse ranks lower


@dataclass(frozen=True, eq=False, repr=False)
class Parser(Model):
    """A trained constituency parser: one or more grammars that share rules and a lexicon."""

    kind = "grammar"
    usual_decoder: ClassVar[str] = MAX_RULE
    batch_tokens: ClassVar[int] = 600
    """How many a thread is given at a time."""

    rules: Rules
    lexicon: Lexicon
    grammars: Sequence[Grammar]
    options: Mapping[str, Any]

    @classmethod
    def train(
        cls,
        data: Data,
        *,
        induce: bool | None = None,
        model: str | None = None,
        cycles: int | None = None,
        merge: float = Options.merge,
        grammars: int | None = None,
        dev: Data | None = None,
        unlabelled: Data | None = None,
        keep_function_tags: bool = False,
        tags: int | None = None,
        init: str | None = None,
        max_length: int | None = None,
        gold: Data | None = None,
        iterations: int | None = None,
        schedule: str | None = None,
        seed: int = 0,
        chains: int = 1,
        threads: int | None = None,
        scheduler: str | None = None,
        save: Path | None = None,
        trace: Path | None = None,
        checkpoint: Path | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
        output: Path | None = None,
        decode: str | None = None,
        scores: Path | None = None,
        draw: bool = False,
        to: str | None = None,
    ) -> "Parser":
        """Learn a grammar from Penn trees, or induce one from text as `unsupnlp parse` does.

        induce              Whether to use the words alone. By default, if there are no trees.
        model               For trees: "guided" by a classifier of spans, plain "split-merge", or
                            "tsg", a tree-substitution grammar, which has no cycles by default.
        cycles              Of split and merge: by default up to 4 for trees, and 1 for text.
        merge               The share of each cycle's splits to undo.
        grammars            How many to train: by default 2 if guided, or 1. Parsing uses their
                            product.
        dev                 Held-out trees, to stop iterating and to choose the cycle.
        unlabelled          Text from which the classifier learns more words.
        keep_function_tags  Whether a label such as NP-SBJ stays whole.

        These are for text. With `output`, it is then parsed as by `apply`.

        tags                How many word classes to induce; by default 30.
        init                The first trees: "spans", "chunks", or only "branching".
        max_length          Longer sentences are left out; by default 400 words.

        `unsupnlp.Model` describes `data` and the other keywords.
        """
        keywords = Keywords(locals())
        from unsupnlp.grammar import pipeline

        return pipeline.train(keywords)

    def parse(
        self,
        data: Data,
        *,
        decode: str | None = None,
        max_length: int = Decoding.max_length,
        gold_tags: bool = False,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Parse]:
        """For each sentence, list of words or text, its `tags`, `brackets` and `log_probability`.

        `decode` is "max-brackets" (the default for a guided grammar), "max-rule" (for the others)
        or "viterbi". A sentence of over `max_length` words is parsed in pieces.
        With `gold_tags`, sentences keep their own XPOS, or else UPOS.
        """
        keywords = Keywords(locals())
        from unsupnlp.grammar import pipeline

        job, decoding = keywords.pick(Job), keywords.pick(Decoding)
        results = pipeline.parsed(self, job.one_by_one(data), decoding, gold_tags, job)
        return [parse for _, parses in results for parse in parses]

    def annotate(
        self,
        data: Data,
        *,
        decode: str | None = None,
        max_length: int = Decoding.max_length,
        gold_tags: bool = False,
        threads: int | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> list[Sentence]:
        """The sentences of `data` as trees, with `brackets`, and tags as XPOS. See `parse`."""
        keywords = Keywords(locals())
        from unsupnlp.grammar import pipeline

        job, decoding = keywords.pick(Job), keywords.pick(Decoding)
        results = pipeline.parsed(self, job.sentences(data), decoding, gold_tags, job)
        return [tree for result in results for tree in pipeline.as_trees(*result)]

    def apply(
        self,
        data: Data,
        output: Path,
        *,
        decode: str | None = None,
        max_length: int = Decoding.max_length,
        gold_tags: bool = False,
        scores: Path | None = None,
        draw: bool = False,
        to: str | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
        from_: str | None = None,
        field: str | int | None = None,
        tokenize: bool | None = None,
        keep_lines: bool | None = None,
        word_characters: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        """Parse `data` a batch at a time, and write a tree on each line of `output`.

        `scores` is a file for each sentence's log-probability. `draw` draws the trees as text. A
        format other than "penn", as `to`, gets only the tags. See `parse` for the rest.
        """
        keywords = Keywords(locals())
        from unsupnlp.grammar import pipeline

        outputs = keywords.pick(pipeline.Outputs)
        pipeline.apply(self, data, keywords.pick(Decoding), outputs, keywords.pick(Job))

    def vocabulary(self) -> Sequence[str]:
        """The words that the model knows, commonest first."""
        lexicon = self.lexicon
        counts = np.add.reduceat(lexicon.counts, lexicon.offsets[: len(lexicon.words)])
        return [lexicon.words[word] for word in np.argsort(-counts, kind="stable").tolist()]

    def _sections(self, sample: Data | None, job: Job) -> Iterator["Element"]:
        from unsupnlp.grammar.report import sections

        yield from sections(self, None if sample is None else job.sentences(sample))
        yield from self._learned()

    def _learned(self) -> Iterator["Element"]:
        from unsupnlp.grammar.report import splits

        return splits(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it without its caches, which hold kernels."""
        return Parser, (self.rules, self.lexicon, list(map(replace, self.grammars)), self.options)

    @cached_property
    def _plain(self) -> PlainGrammar:
        plain = self.grammars[0].projected(0)
        return PlainGrammar(self.rules, plain.weights[plain.layout.starts[:-1]])

    @cached_property
    def _projections(self) -> list[Projection]:
        first = self.grammars[0]
        return list(map(first.projected, range(2, first.layout.cycles, 2)))

    def longest(self, decoding: Decoding) -> int:
        """The most words that are parsed whole. A grammar of very many symbols lowers it."""
        fitting = int((2 * _MAX_CHART_CELLS / len(self.rules.labels)) ** 0.5)
        return min(decoding.max_length, fitting)

    def parse_words(
        self,
        sentences: Sequence[Sequence[str]],
        decoding: Decoding | None = None,
        tags: Sequence[Sequence[str]] | None = None,
    ) -> list[Parse]:
        """Each sentence's parse, which no other sentence changes. It keeps any `tags` given."""
        decoding = decoding or Decoding()
        numbers = numbering()
        encoded = []
        for index, sentence in enumerate(sentences):
            if isinstance(sentence, str):
                raise TypeError("a sentence is a list of words, not a string")
            given = tags[index] if tags is not None else [None] * len(sentence)
            is_initial = [True, *[False] * len(sentence)][: len(sentence)]
            keys = zip(sentence, is_initial, given, strict=True)
            encoded.append(np.fromiter(map(numbers.__getitem__, keys), np.int32))
        words = self._weighed(list(numbers))
        longest = self.longest(decoding)
        by_sentence = [even_pieces(tokens, longest) for tokens in encoded]
        pieces = iter(self._pieces(list(itertools.chain(*by_sentence)), words, decoding))
        parses = [
            joined([next(pieces) for _ in own], float(words.log_scales[tokens].sum()))
            for tokens, own in zip(encoded, by_sentence, strict=True)
        ]
        for parse, given in zip(parses, tags or (), strict=False):
            parse.tags[:] = given
        return parses

    def save(self, path: Path) -> None:
        """Write the parser to a file that `load` reads."""
        from unsupnlp.grammar import saved

        saved.save(self, path)

    @classmethod
    def load(cls, path: Path) -> "Parser":
        """Read a parser that `save` wrote."""
        from unsupnlp.grammar import saved

        return saved.load(path)

    def summary(self) -> list[dict[str, Any]]:
        """A row for each subcategory of the first grammar.

        The keys are `category`, `kind` ("tag", "phrase" or "intermediate"), `subcategory` (a 0 or 1
        for each cycle's split), `count` (expected, in the treebank) and `examples` (a tag's
        commonest words, or a phrase's commonest children).
        """
        from unsupnlp.grammar.summary import summary

        return summary(self)

    def describe(self) -> Iterator[str]:
        """The lines that `unsupnlp show` prints."""
        from unsupnlp.grammar.summary import describe

        return describe(self)

    def _weighed(self, keys: list[Key]) -> Words:
        return weigh_words(keys, self.rules, self.lexicon, self.grammars)

    def _pieces(self, pieces: Sequence[Numbers], words: Words, decoding: Decoding) -> list[Parse]:
        """Parse sentences or their pieces, none of which is empty or too long."""
        return [self._whole(piece, words, decoding) for piece in pieces]

    def _whole(self, tokens: Numbers, words: Words, decoding: Decoding) -> Parse:
        for threshold, min_tag_weight in _TRIES if decoding.prune else [(0.0, 0.0)]:
            by_tag = words.by_tag[tokens]
            by_tag[by_tag < min_tag_weight] = 0
            forest = likely_forest(Chart(self._plain, by_tag, threshold), threshold, MAX_EDGES)
            if forest is None:
                continue
            fine, places = words.by_grammar[0][tokens], np.arange(len(tokens), dtype=np.int32)
            for level in self._projections:
                _, posteriors = level.scores(forest, level.lexical(fine), places).edge_posteriors(
                    threshold
                )
                if threshold:
                    forest = forest.pruned(posteriors, threshold) or forest
            log_probability, choices = self._decoded(forest, tokens, words, decoding)
            return Parse(*self.rules.tree(forest.derivation(choices)), log_probability)
        best = words.by_tag[tokens].argmax(axis=1).tolist()
        tags = [self.rules.labels[tag] for tag in best]
        return Parse(tags, [], _FAILED_WORD * len(tokens), failed=True)

    def _decoded(
        self, forest: Forest, tokens: Numbers, words: Words, decoding: Decoding
    ) -> tuple[float, Numbers]:
        """The log-probability, and the edge that the best parse chooses for each item."""
        if decoding.decode == VITERBI:
            return self._best_derivation(forest, tokens, words)
        least = _MIN_FINE_POSTERIOR if decoding.prune else 0
        numbers = range(len(self.grammars))
        results = (self._posteriors(number, forest, tokens, words, least) for number in numbers)
        likelihoods, posteriors = zip(*results, strict=True)
        choices = self._best_edges(forest, posteriors, decoding, least)
        return sum(likelihoods) / len(self.grammars), choices

    def _best_edges(
        self, forest: Forest, posteriors: Sequence[Values], decoding: Decoding, least: float
    ) -> Numbers:
        decode = decoding.decode or self.usual_decoder
        return forest.best_edges(edge_scores(forest, self.rules, posteriors, decode, least))

    def _best_derivation(
        self, forest: Forest, tokens: Numbers, words: Words
    ) -> tuple[float, Numbers]:
        first, lexical = self.grammars[0], words.by_grammar[0]
        starts = tokens * lexical.shape[1]
        return best_derivation(forest, first.table, lexical.ravel(), starts, first.tag_starts)

    def _posteriors(
        self, grammar: int, forest: Forest, tokens: Numbers, words: Words, least: float
    ) -> tuple[float, Values]:
        """One grammar's log-probability of the words, and its posterior of each edge."""
        scores = self.grammars[grammar].scores(forest, words.by_grammar[grammar], tokens)
        (likelihood,), posteriors = scores.edge_posteriors(least)
        return likelihood, posteriors
