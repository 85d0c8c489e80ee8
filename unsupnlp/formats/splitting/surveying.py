"""One pass over a whole text, which decides whether it is prose and learns how to split it."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.formats.columns import Column, Lists, Mask, select
from unsupnlp.formats.lines import Block
from unsupnlp.formats.splitting import abbreviations, rawness
from unsupnlp.formats.splitting.characters import MARKS, segments, with_plain_spaces
from unsupnlp.formats.splitting.rules import Splitting
from unsupnlp.formats.splitting.vocabulary import KnownWords
from unsupnlp.formats.splitting.wrapping import margin_of
from unsupnlp.formats.text import tokens_of

_LONGEST_TOKEN = 200
_SAMPLED_RUNS = 500
# Text with no punctuation still has the odd abbreviation.
_LINES_PER_STUCK_MARK = 5
_TOKENS_PER_STUCK_MARK = 100
# In the treebanks' tokenised texts, under one line in 500 that has no lone mark has a stuck one.
_LINES_PER_STRAY_MARK = 200
# French prose has a space before these marks, and none before the others.
_SPACED_IN_FRENCH = frozenset(";:!?")
_LEAST_STUCK_IN_FRENCH = 3
_MOST_WAITING_STOPS = 1 << 20
# By byte. The scripts with no spaces all take three bytes or more, and so start with E0 or above.
_FIRST_BYTES_OF_MARKS = {mark.encode()[0] for mark in MARKS}
_STARTS_SIGN = bytes(byte in _FIRST_BYTES_OF_MARKS or byte >= 0xE0 for byte in range(256))


def survey(
    blocks: Callable[[], Iterable[Block]], chosen: Splitting, may_be_wrapped: bool
) -> tuple[Splitting, KnownWords | None]:
    """How to split a text, given what its user has `chosen`; and if it is tokenised, its words.

    Each call of `blocks` is a pass over the text.
    """
    tally = _Tally()
    for block in blocks():
        tally.add(tokens_of(block))
    tokens = tally.numbering.strings()
    if not tokens:
        return chosen, None
    if not (chosen.tokenize or _is_prose(tally, chosen)):
        return chosen, KnownWords(lambda: _words_of(tokens, tally), _has_few_raw(tokens, tally))
    counts = dict(zip(tokens, tally.counts.tolist(), strict=False))
    splitting = abbreviations.learned(counts, tally.stops([*tokens, ""]), chosen)
    lines = itertools.chain.from_iterable(block.lines() for block in blocks())
    margin = margin_of(lines) if may_be_wrapped and not chosen.keep_lines else 0
    return splitting.replaced(tokenize=True, margin=margin), None


class _Tally:
    """Counts a text's tokens, and what follows those that end in a full stop."""

    def __init__(self) -> None:
        self.numbering, self.lines = Numbering(), 0
        self.counts = np.zeros(0, np.int64)
        self.doubtful_counts = np.zeros(0, np.int64)  # in lines that are not plainly tokenised
        self.in_stopped_lines = np.zeros(0, bool)  # which end in a word with its full stop
        self._keys, self._weights = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        self._waiting = 0

    def add(self, lines: Lists) -> None:
        numbers = self.numbering.number(lines.values)
        if len(self.numbering) > len(self.counts):
            self.counts = np.pad(self.counts, (0, len(self.numbering)))
            self.doubtful_counts = np.pad(self.doubtful_counts, (0, len(self.numbering)))
            self.in_stopped_lines = np.pad(self.in_stopped_lines, (0, len(self.numbering)))
        np.add.at(self.counts, numbers, 1)
        self.lines += int(np.count_nonzero(lines.lengths))
        is_doubtful = ~rawness.is_plainly_tokenised(lines) & (lines.lengths > 0)
        doubtful, offsets = select(lines.offsets, is_doubtful)
        own = numbers[doubtful]
        np.add.at(self.doubtful_counts, own, 1)

        has_stop = _ends_in_full_stop(lines.values[doubtful])
        if not has_stop.any():
            return
        is_stopped = has_stop[offsets[1:] - 1].repeat(np.diff(offsets))
        self.in_stopped_lines[own[is_stopped]] = True
        following = np.hstack([numbers[1:], -1], dtype=np.int32)
        following[lines.offsets[:-1][(lines.lengths == 0) & (lines.offsets[:-1] > 0)] - 1] = -1
        keys = own[has_stop].astype(np.int64) << 32 | following[doubtful][has_stop] + 1
        self._keys.append(keys)
        self._weights.append(np.ones(len(keys), np.int64))
        self._waiting += len(keys)
        if self._waiting > max(_MOST_WAITING_STOPS, len(self._keys[0])):
            self._merge()

    @property
    def in_tokenised_lines(self) -> Mask:
        return (self.counts > self.doubtful_counts)[: len(self.numbering)]

    def _merge(self) -> None:
        keys, places = np.unique(np.concatenate(self._keys), return_inverse=True)
        weights = np.bincount(places, np.concatenate(self._weights)).astype(np.int64)
        self._keys, self._weights, self._waiting = [keys], [weights], 0

    def stops(self, tokens: list[str]) -> Iterator[tuple[str, str, int]]:
        """As `abbreviations.learned` takes them. The last of `tokens` is a paragraph's end."""
        self._merge()
        for key, count in zip(self._keys[0].tolist(), self._weights[0].tolist(), strict=True):
            yield tokens[key >> 32], tokens[(key & 0xFFFFFFFF) - 1], count


def _ends_in_full_stop(tokens: Column) -> NDArray[np.bool_]:
    last_bytes = np.frombuffer(tokens.data, np.uint8)[tokens.spans[:, 1] - 1]
    return np.asarray(last_bytes == ord("."))


def _may_have_signs(tokens: Column) -> Mask:
    """Whether each token has a byte that starts a mark, or a letter of a script with no spaces."""
    signs = tokens.data.translate(_STARTS_SIGN)
    return np.logical_or.reduceat(np.frombuffer(signs, bool), tokens.spans[:, 0])


def _is_prose(tally: _Tally, chosen: Splitting) -> bool:
    """Whether punctuation sticks to words and hardly ever stands alone, or words have no spaces."""
    stuck = lone = spaced = runs = 0
    longest: list[tuple[int, str]] = []
    tokens = Column(*tally.numbering.packed())
    signs = np.flatnonzero(_may_have_signs(tokens))
    for whole, count in zip(tokens[signs].strings(), tally.counts[signs].tolist(), strict=True):
        token = chosen.as_letters(whole[-_LONGEST_TOKEN:])
        if not token.isalnum():
            token = with_plain_spaces(token)
            stuck += count * bool(rawness.STUCK_MARK.search(token))
            lone += count * bool(rawness.LONE_MARK.fullmatch(token))
            spaced += count * (token in _SPACED_IN_FRENCH)
        if not token.isascii() and rawness.UNSPACED_RUN.search(token):
            runs += count
            longest.append((count, token))
    least = max(tally.lines / _LINES_PER_STUCK_MARK, tally.counts.sum() / _TOKENS_PER_STUCK_MARK)
    is_french = spaced == lone and stuck >= max(_LEAST_STUCK_IN_FRENCH, lone / 2)
    if (stuck > 2 * lone or is_french) and stuck >= least:
        return True
    if not runs or 2 * runs < tally.lines:
        return False
    sample = longest[:: 1 + len(longest) // _SAMPLED_RUNS]
    words = sum(count * len(segments(token)) for count, token in sample)
    return words >= rawness.WORDS_IN_A_RAW_RUN * sum(count for count, _ in sample)


def _has_few_raw(tokens: list[str], tally: _Tally) -> bool:
    """Whether hardly any word outside the plainly tokenised lines has a mark stuck to it.

    A token with several full stops, such as `p.m.`, does not count.
    """
    others = np.flatnonzero(~tally.in_tokenised_lines).tolist()
    endings = ((n, tokens[n][-_LONGEST_TOKEN:]) for n in others if tokens[n].count(".") < 2)
    stuck = [number for number, ending in endings if rawness.STUCK_MARK.search(ending)]
    return bool(_LINES_PER_STRAY_MARK * tally.counts[stuck].sum() < tally.lines)


def _words_of(tokens: list[str], tally: _Tally) -> list[str]:
    """A tokenised text's words, commonest first, without those that only its raw lines have.

    A token with a mark in it is a word if a tokenised line has it, or if it comes again and again
    and never without its full stop, nor in a line that ends as prose does.
    """

    def is_word_anyway(number: int) -> bool:
        token = tokens[number]
        if token.isalnum():
            return not rawness.UNSPACED_RUN.search(token)
        if tally.in_stopped_lines[number] or tally.counts[number] <= 2 or token[-1] != ".":
            return False
        return bool(tally.numbering.known(Column.of([token[:-1]]))[0] < 0)

    is_word = tally.in_tokenised_lines
    is_word[~is_word] = list(map(is_word_anyway, np.flatnonzero(~is_word).tolist()))
    order = np.argsort(-tally.counts[: len(tokens)], kind="stable")
    return [tokens[number] for number in order[is_word[order]].tolist()]
