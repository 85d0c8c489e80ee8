"""Ordinary prose, split into sentences and words by Unicode's rules (UAX #29) through ICU."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from icu4py.breakers import SentenceBreaker, WordBreaker

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.lines import Block
from unsupnlp.formats.sentence import BLANK, Sentence
from unsupnlp.formats.text import split_tokens

_ANY_LANGUAGE = "und"

_STOPS = ".!?…。！？।॥؟۔։።။។"
_MARKS = _STOPS + ",;:，、；：،؛፣"
_UNSPACED_MARKS = "。！？，、；："
_CLOSERS = "\"'”“’»«)\\]」』）"
_STUCK_MARK = re.compile(rf"[^{_MARKS}\d/](?:[{_MARKS}][{_CLOSERS}]*$|[{_UNSPACED_MARKS}])")
_LONE_MARK = re.compile(f"[{_MARKS}]+")
_SENTENCE_END = re.compile(rf"[{_STOPS}][{_CLOSERS}\s]*$")

_WIDEST_WRAPPED_LINE = 160


def looks_like_prose(lines: Sequence[str]) -> bool:
    """Whether punctuation sticks to words in these lines, and hardly ever stands alone."""
    tokens = [token for line in lines for token in split_tokens(line[:10_000])]
    stuck = sum(bool(_STUCK_MARK.search(token)) for token in tokens)
    alone = sum(bool(_LONE_MARK.fullmatch(token)) for token in tokens)
    # Text with no punctuation still has the odd abbreviation.
    return stuck > 2 * alone and 5 * stuck >= sum(bool(line.strip()) for line in lines)


def looks_wrapped(lines: Sequence[str]) -> bool:
    """Whether an editor broke these lines at a margin: most fill it, and stop in mid-sentence."""
    margin = max(map(len, lines), default=0)
    if margin > _WIDEST_WRAPPED_LINE or not any(map(_SENTENCE_END.search, lines)):
        return False
    inner = [line for line, after in itertools.pairwise(lines) if line.strip() and after.strip()]
    broken = sum(len(line) > 0.6 * margin and not _SENTENCE_END.search(line) for line in inner)
    return 2 * broken > len(inner)


def read_prose(blocks: Iterable[Block], *, wrapped: bool) -> Iterator[Batch]:
    """Sentences end at a line's end, unless lines are `wrapped` and it stops in mid-sentence."""
    pending: list[str] = []
    number = 0
    for block in blocks:
        sentences: list[Sentence] = []
        for number, line in enumerate(block.lines(), block.first_line):
            text = " ".join(line.split())
            if not text:
                sentences += _split_passage(pending, number - len(pending))
                sentences.append(Sentence({"FORM": [], "MISC": []}, line=number))
                pending = []
                continue
            pending.append(text)
            if not wrapped or _SENTENCE_END.search(text[-20:]):
                sentences += _split_passage(pending, number + 1 - len(pending))
                pending = []
        if sentences:
            yield _batch_of(sentences)
    if pending:
        yield _batch_of(list(_split_passage(pending, number + 1 - len(pending))))


def read_whole_lines(block: Block) -> Batch:
    numbered = enumerate(block.lines(), block.first_line)
    return _batch_of([_split_sentence(" ".join(line.split()), n, str(n)) for n, line in numbered])


def _batch_of(sentences: list[Sentence]) -> Batch:
    return Batch.of(sentences).replaced(is_from_python=False)


def _split_passage(lines: list[str], first_line: int) -> Iterator[Sentence]:
    line_ends = list(itertools.accumulate(len(line) + 1 for line in lines))
    position = previous_line = place = 0
    for text in SentenceBreaker(" ".join(lines), _ANY_LANGUAGE):
        line = first_line + bisect.bisect_right(line_ends, position)
        position += len(text)
        place = place + 1 if line == previous_line else 1
        previous_line = line
        yield _split_sentence(text.strip(), line, f"{line}-{place}" if place > 1 else str(line))


def _split_sentence(text: str, line: int, identifier: str) -> Sentence:
    words: list[str] = []
    spacing: list[str] = []
    for segment in WordBreaker(text + " ", _ANY_LANGUAGE):
        if segment.startswith(" ") and spacing:
            spacing[-1] = BLANK
        if word := segment.strip():
            words.append(word)
            spacing.append("SpaceAfter=No")
    comments = [(f"# sent_id = {identifier}", 0), (f"# text = {text}", 0)]
    return Sentence({"FORM": words, "MISC": spacing}, line=line, other_lines=comments)
