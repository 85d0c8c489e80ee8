"""Applies a `Splitting` to the lines of a text."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists
from unsupnlp.formats.lines import Block
from unsupnlp.formats.sentence import BLANK
from unsupnlp.formats.splitting import rawness
from unsupnlp.formats.splitting.abbreviations import Abbreviations, core_of
from unsupnlp.formats.splitting.characters import ENDS_IN_STOP, UNSPACED_LETTER, with_plain_spaces
from unsupnlp.formats.splitting.rules import Splitting
from unsupnlp.formats.splitting.sentences import SentenceSplitter
from unsupnlp.formats.splitting.vocabulary import KnownWords
from unsupnlp.formats.splitting.words import WordSplitter
from unsupnlp.formats.text import tokens_of

_SPACING = Column.of([BLANK, "SpaceAfter=No"])
_LEAST_WRAPPED_SHARE = 0.6  # of the margin; a shorter line has ended its paragraph
_LONGEST_PASSAGE = 1000  # in lines


@dataclass
class _Sentences:
    """Those of a block, before their words are split."""

    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    is_raw: list[bool] = field(default_factory=list)
    unspaced: list[int] = field(default_factory=list)
    """Those that the next one follows with no space."""

    def add(self, text: str, line: int, is_raw: bool = True) -> None:
        self.texts.append(text)
        self.lines.append(line)
        self.is_raw.append(is_raw)


class Splitter:
    """With `known` words, raw text is split into those. Any thread may use it."""

    def __init__(self, splitting: Splitting, known: KnownWords | None = None) -> None:
        self.splitting, self._known = splitting, known
        self._abbreviations, self._starters = Abbreviations(splitting), set(splitting.starters)
        self._sentences = SentenceSplitter(splitting, self._is_abbreviation, self._is_starter)
        self._words = WordSplitter(splitting, self._is_abbreviation, known)

    def with_rules(self, splitting: Splitting) -> "Splitter":
        return self if splitting == self.splitting else Splitter(splitting, self._known)

    def _is_abbreviation(self, word: str) -> bool:
        known = self._known if len(word) > 1 and word[0].isalpha() else None
        if known is not None and (f"{word}." in known or word in known):
            return known.is_abbreviation(word)
        return word in self._abbreviations

    def _is_starter(self, word: str) -> bool:
        return word in self._starters or (self._known is not None and self._known.is_starter(word))

    def _is_word(self, token: str) -> bool:
        """Whether a token with a mark in it may be a word of tokenised text."""
        if token.endswith(".") and token[:-1].isalpha():
            return self._is_abbreviation(token[:-1]) or (len(token) == 2 and token[0].isupper())
        is_known = self._known is not None and token in self._known
        return is_known or (token.endswith(".") and core_of(token) in self._abbreviations)

    def words(self, text: str, ends_sentence: bool = False) -> list[str]:
        """The words of a short text, which is taken to be raw."""
        runs = with_plain_spaces(text).split()
        return [
            word
            for place, run in enumerate(runs, 1)
            for word in self._words.words(run, ends_sentence and place == len(runs))
        ]

    def batches(
        self, blocks: Iterable[Block], whole_lines: bool, tell: Callable[[int], None]
    ) -> Iterator[Batch]:
        """With `whole_lines`, each line stays one sentence. A blank one is a sentence of no words.

        A batch has a MISC column only if some of its lines were split. In tokenised text, `tell` is
        given the first of those.
        """
        whole_lines = whole_lines or self.splitting.keep_lines
        if self.splitting.tokenize and self.splitting.margin and not whole_lines:
            yield from self._joining_lines(blocks)
            return
        for block in blocks:
            tokens = tokens_of(block)
            if (raw := self._raw_lines(tokens)) is None:
                yield Batch.of_words(tokens, block.first_line)
                continue
            if self.splitting.tokenize is None and not self.splitting.keep_lines:
                tell(block.first_line + raw.index(True))
            found = _Sentences()
            for number, line, is_raw in zip(itertools.count(block.first_line), block.lines(), raw):
                if is_raw and not whole_lines:
                    self._add_passage(found, [with_plain_spaces(line)], number)
                else:
                    found.add(with_plain_spaces(line) if is_raw else line, number, is_raw)
            yield self._batch(found)

    def _raw_lines(self, lines: Lists) -> list[bool] | None:
        """Whether each line is to be split, or None if none is."""
        if self.splitting.tokenize is not None:
            return [True] * len(lines) if self.splitting.tokenize else None
        is_raw = ~rawness.is_plainly_tokenised(lines) & (lines.lengths > 0)
        if not self.splitting.keep_lines:
            as_letters = self.splitting.as_letters
            doubtful = (list(map(as_letters, tokens)) for tokens in lines[is_raw])
            is_raw[is_raw] = [
                rawness.is_plainly_raw(each, self._is_word, self._known) for each in doubtful
            ]
        return is_raw.tolist() if is_raw.any() else None

    def _joining_lines(self, blocks: Iterable[Block]) -> Iterator[Batch]:
        pending: list[str] = []
        number = 0
        for block in blocks:
            found = _Sentences()
            for number, line in enumerate(block.lines(), block.first_line):
                if text := with_plain_spaces(line):
                    pending.append(text)
                if not text or not self._goes_on(line.rstrip()) or len(pending) > _LONGEST_PASSAGE:
                    self._add_passage(found, pending, number + bool(text) - len(pending))
                    pending = []
                if not text:
                    found.add("", number)
            if found.texts:
                yield self._batch(found)
        if pending:
            self._add_passage(found := _Sentences(), pending, number + 1 - len(pending))
            yield self._batch(found)

    def _goes_on(self, line: str) -> bool:
        if len(line) < _LEAST_WRAPPED_SHARE * self.splitting.margin:
            return False
        return not ENDS_IN_STOP.search(line[-20:]) or self._sentences.may_go_on(line)

    def _add_passage(self, found: _Sentences, lines: list[str], first_line: int) -> None:
        if not lines:
            return
        parts = [line + _gap(line, after) for line, after in itertools.pairwise(lines)]
        passage, line_starts = (
            "".join([*parts, lines[-1]]),
            [0, *itertools.accumulate(map(len, parts))],
        )
        for start, end in itertools.pairwise([*self._sentences.starts(passage), len(passage)]):
            line = first_line + bisect.bisect_right(line_starts, start) - 1
            if end < len(passage) and passage[end - 1] != " ":
                found.unspaced.append(len(found.texts))
            found.add(passage[start:end].strip(" "), line)

    def _batch(self, found: _Sentences) -> Batch:
        runs = tokens_of(Block("".join(f"{text}\n" for text in found.texts).encode(), 1))
        words = self._words.split(runs, np.array(found.is_raw, bool))
        starts, ends = words.values.spans.T
        is_joined = np.hstack([starts[1:] == ends[:-1], False])[: len(starts)]
        is_joined[words.offsets[1:][found.unspaced] - 1] = True
        comments = _comments(found.lines, runs)
        return Batch.of_words(words, 0).replaced(
            columns={"FORM": words.values, "MISC": _SPACING[is_joined.astype(np.intp)]},
            lines=np.array(found.lines, np.int64),
            other_lines=Anchored(comments, np.zeros((len(comments.values), 1), np.int32)),
        )


def _gap(line: str, following: str) -> str:
    """What a line break stands for."""
    is_unspaced = UNSPACED_LETTER.match(following) and not line[-1].isascii()
    return "" if is_unspaced else " "


def _comments(lines: list[int], runs: Lists) -> Lists:
    """Each sentence's number, in which a line's second is `7-2`, and its text."""
    names = [
        f"# sent_id = {line}-{place}" if place > 1 else f"# sent_id = {line}"
        for line, same in itertools.groupby(lines)
        for place, _ in enumerate(same, 1)
    ]
    texts = Column.joined([Column.repeated("# text =", len(runs)), runs.joined()], " ")
    order = np.arange(2 * len(runs)).reshape(2, -1).T.ravel()
    both = Lists(
        Column.concatenated([Column.of(names), texts])[order], 2 * np.arange(len(runs) + 1)
    )
    return both.filtered((runs.lengths > 0).repeat(2))
