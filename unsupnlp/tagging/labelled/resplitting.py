"""Plain text in the words and sentences that a person gave it, so that their labels fit it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from unsupnlp.corpus.spelling import letters_of, normal_form
from unsupnlp.formats.batch import Batch, batches_of
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.conversion import converted
from unsupnlp.formats.multiword import Multiword, multiwords
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import BLANK, OtherLine, Sentence
from unsupnlp.formats.splitting import Splitting

_LONGEST_RUN = 4  # of sentences that a person has joined, or has made of one
_NO_SPACE = "SpaceAfter=No"
_NAME = "# sent_id = "


class _Split(NamedTuple):
    """A sentence as a person has split it."""

    words: list[str]
    ranges: list[Multiword]
    letters: str
    """Those of its tokens."""


class Splits:
    """The sentences that a person has labelled, by their letters. The last of equal ones counts."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._splits = [split for batch in batches for split in _splits_of(batch)]
        self._runs: dict[str, slice] = {}
        for size in range(_LONGEST_RUN, 0, -1):
            for start in range(len(self._splits) - size + 1):
                run = slice(start, start + size)
                self._runs["".join(each.letters for each in self._splits[run])] = run

    def applied(self, batch: Batch, splitting: Splitting) -> Iterable[Batch]:
        """A batch of plain text, in which those sentences are split as the person has them."""
        changes = list(self._changes(batch, splitting)) if self._runs else []
        if not changes:
            return [batch]
        sentences, result, done = list(converted(batch, "conllu")), list[Sentence](), 0
        for run, theirs in changes:
            result += [*sentences[done : run.start], *_resplit(sentences[run], theirs)]
            done = run.stop
        return batches_of(result + sentences[done:])

    def _changes(self, batch: Batch, splitting: Splitting) -> Iterator[tuple[slice, list[_Split]]]:
        letters, start = _letters(batch.words), 0
        while start < len(batch):
            count, theirs = self._match(letters[start : start + _LONGEST_RUN])
            run = slice(start, start + count)
            if theirs and _must_change(batch[run], theirs, splitting):
                yield run, theirs
                start = run.stop
            else:
                start += 1

    def _match(self, letters: list[str]) -> tuple[int, list[_Split]]:
        """The fewest sentences with these `letters` that a person has too, and the person's."""
        for count, text in enumerate(itertools.accumulate(itertools.takewhile(bool, letters)), 1):
            if text in self._runs:
                return count, self._splits[self._runs[text]]
        return 1, []


@dataclass(frozen=True)
class Resplit:
    """A reader's sentences. Only those of plain text may change."""

    reader: SentenceReader
    splits: Splits

    def batches(self, size: int | None = None) -> Iterator[Batch]:
        for batch in self.reader.batches():
            parts: Iterable[Batch] = [batch]
            if self.reader.format == "text" and {"FORM", "MISC"}.issuperset(batch.columns):
                parts = self.splits.applied(batch, self.reader.splitter.splitting)
            for part in parts:
                yield from [part] if size is None else part.cut(size)

    def would_wait(self) -> bool:
        return self.reader.would_wait()


def _letters(sentences: Lists) -> list[str]:
    return ["".join(own) for own in Lists(sentences.values.mapped(letters_of), sentences.offsets)]


def _splits_of(batch: Batch) -> Iterator[_Split]:
    rows = zip(batch.words, batch.other_lines.texts, _letters(batch.words), strict=True)
    for words, lines, letters in rows:
        if ranges := list(multiwords(lines, batch.columns, len(words))):
            letters = "".join(letters_of(token.form) for token in _tokens(words, ranges))
        yield _Split(words, ranges, letters)


def _tokens(words: list[str], ranges: list[Multiword]) -> Iterator[Multiword]:
    """As the text has them. Most are of one word."""
    starting, start = {token.start: token for token in ranges}, 0
    while start < len(words):
        yield (token := starting.get(start, Multiword(words[start], start, start + 1)))
        start = token.stop


def _must_change(ours: Batch, theirs: list[_Split], splitting: Splitting) -> bool:
    """Whether they differ, and in nothing that the text's lines or the options have settled."""
    words = _spelled(ours.words)
    if words == _spelled(split.words for split in theirs):
        return False
    if splitting.tokenize and not splitting.keep_lines:
        return bool(splitting.margin or ours.lines[0] == ours.lines[-1])
    if len(ours) > 1 or len(theirs) > 1:
        return False
    tokens = [token.form for token in _tokens(theirs[0].words, theirs[0].ranges)]
    return splitting.tokenize is not False or words == _spelled([tokens])


def _spelled(sentences: Iterable[list[str]]) -> list[list[str]]:
    return [list(map(normal_form, words)) for words in sentences]


def _resplit(ours: Sequence[Sentence], theirs: list[_Split]) -> Iterator[Sentence]:
    """With the person's words, and with the text's spaces."""
    words = [word for sentence in ours for word in sentence.words]
    miscs = [misc for sentence in ours for misc in sentence.columns["MISC"]]
    ends = itertools.accumulate(len(letters_of(word)) for word in words)
    spaces = {end for end, misc in zip(ends, miscs, strict=True) if _NO_SPACE not in misc}
    first, done = ours[0], 0
    name = next(line for line, _ in first.other_lines if line.startswith(_NAME))
    for part, split in enumerate(theirs, 1):
        columns = {column: [BLANK] * len(split.words) for column in first.columns}
        columns |= {"ID": [str(each + 1) for each in range(len(split.words))], "FORM": split.words}
        text, ranges = "", list[OtherLine]()
        for form, start, stop in _tokens(split.words, split.ranges):
            done += len(letters_of(form))
            text += f"{form} " if done in spaces else form
            misc = BLANK if done in spaces else _NO_SPACE
            if stop - start == 1:
                columns["MISC"][start] = misc
            else:
                row = {"ID": f"{start + 1}-{stop}", "FORM": form, "MISC": misc}
                ranges.append(("\t".join(row.get(column, BLANK) for column in columns), start))
        comments = [(name if part == 1 else f"{name}.{part}", 0), (f"# text = {text.rstrip()}", 0)]
        yield Sentence(
            columns, "conllu", line=first.line, other_lines=comments + ranges, file=first.file
        )
