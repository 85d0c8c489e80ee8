"""Applies a `Splitting` to the lines of a text."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Anchored, Column, Lists, Mask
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
# Below these, the quicker way costs more to set up than it saves.
_LEAST_SIFTED_LINES = 20
_LEAST_PASSING_TOKENS = 10_000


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
            lines = tokens_of(block)
            is_raw = self._raw_lines(lines)
            if is_raw.any() and self.splitting.tokenize is None and not self.splitting.keep_lines:
                tell(block.first_line + int(is_raw.argmax()))
            for own in _stretches(lines, is_raw):
                first_line = block.first_line + own.start
                yield self._split(lines[own], is_raw[own], first_line, whole_lines)

    def sentences(self, lines: Lists, first_line: int) -> Batch:
        """As `batches`, in one batch, for lines that are given as tokens. None are joined."""
        return self._split(lines, self._raw_lines(lines), first_line, self.splitting.keep_lines)

    def _split(self, lines: Lists, is_raw: Mask, first_line: int, whole_lines: bool) -> Batch:
        if not is_raw.any():
            return Batch.of_words(lines, first_line)
        found, texts = _Sentences(), lines.joined().strings()
        for number, line, splits in zip(itertools.count(first_line), texts, is_raw.tolist()):
            if splits and not whole_lines:
                self._add_passage(found, [with_plain_spaces(line)], number)
            else:
                found.add(with_plain_spaces(line) if splits else line, number, splits)
        return self._batch(found)

    def _raw_lines(self, lines: Lists) -> Mask:
        """Whether each line is to be split."""
        if self.splitting.tokenize is not None:
            return np.full(len(lines), self.splitting.tokenize)
        is_raw = ~rawness.is_plainly_tokenised(lines) & (lines.lengths > 0)
        if self.splitting.keep_lines or not is_raw.any():
            return is_raw
        if len(lines) >= _LEAST_SIFTED_LINES:
            is_raw[is_raw] = self._may_be_raw(lines[is_raw])
        as_letters = self.splitting.as_letters
        doubtful = (list(map(as_letters, tokens)) for tokens in lines[is_raw])
        is_raw[is_raw] = [
            rawness.is_plainly_raw(each, self._is_word, self._known) for each in doubtful
        ]
        return is_raw

    def _may_be_raw(self, lines: Lists) -> Mask:
        """A quick test that clears most lines, since it looks once at each distinct token."""
        tokens, numbers = lines.values.distinct()
        tokens = list(map(self.splitting.as_letters, tokens))
        is_sign = np.array([rawness.may_be_raw(token, self._known) for token in tokens], bool)
        return lines.counts(is_sign[numbers]) > 0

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


def _stretches(lines: Lists, is_raw: Mask) -> Iterator[slice]:
    """Cuts out each long run of lines that are not raw, which can then pass as they stand."""
    raw = np.flatnonzero(is_raw)
    if not len(raw):
        return iter([slice(0, len(lines))])
    starts, stops = np.hstack([0, raw + 1]), np.hstack([raw, len(lines)])
    is_long = lines.offsets[stops] - lines.offsets[starts] >= _LEAST_PASSING_TOKENS
    cuts = sorted({0, *starts[is_long].tolist(), *stops[is_long].tolist(), len(lines)})
    return itertools.starmap(slice, itertools.pairwise(cuts))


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
