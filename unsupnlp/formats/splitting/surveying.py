"""One pass over a whole text, which decides whether it is prose and learns how to split it."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Numbering
from unsupnlp.formats.columns import Column, Lists
from unsupnlp.formats.lines import Block
from unsupnlp.formats.splitting import abbreviations, rawness
from unsupnlp.formats.splitting.characters import segments, with_plain_spaces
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
    counts = dict(zip(map(chosen.as_letters, tokens), tally.counts.tolist(), strict=False))
    if not tokens:
        return chosen, None
    if not (chosen.tokenize or _is_prose(counts, tally)):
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
        self.in_tokenised_lines = np.zeros(0, bool)
        self.in_stopped_lines = np.zeros(0, bool)  # which end in a word with its full stop
        self._keys, self._weights = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        self._waiting = 0

    def add(self, lines: Lists) -> None:
        numbers = self.numbering.number(lines.values)
        if len(self.numbering) > len(self.counts):
            self.counts = np.pad(self.counts, (0, len(self.numbering)))
            self.in_tokenised_lines = np.pad(self.in_tokenised_lines, (0, len(self.numbering)))
            self.in_stopped_lines = np.pad(self.in_stopped_lines, (0, len(self.numbering)))
        np.add.at(self.counts, numbers, 1)
        self.lines += int(np.count_nonzero(lines.lengths))
        is_tokenised = rawness.is_plainly_tokenised(lines).repeat(lines.lengths)
        self.in_tokenised_lines[numbers[is_tokenised]] = True

        following = np.hstack([numbers[1:], -1]).astype(np.int64)
        following[lines.offsets[:-1][(lines.lengths == 0) & (lines.offsets[:-1] > 0)] - 1] = -1
        has_stop = _ends_in_full_stop(lines.values) & ~is_tokenised
        places = np.flatnonzero(has_stop)
        if not len(places):
            return
        is_stopped = has_stop[lines.offsets[1:] - 1].repeat(lines.lengths)
        self.in_stopped_lines[numbers[is_stopped]] = True
        self._keys.append(numbers[places].astype(np.int64) << 32 | following[places] + 1)
        self._weights.append(np.ones(len(places), np.int64))
        self._waiting += len(places)
        if self._waiting > max(_MOST_WAITING_STOPS, len(self._keys[0])):
            self._merge()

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


def _is_prose(counts: dict[str, int], tally: _Tally) -> bool:
    """Whether punctuation sticks to words and hardly ever stands alone, or words have no spaces."""
    stuck = lone = spaced = runs = 0
    longest: list[tuple[int, str]] = []
    for whole, count in counts.items():
        token = whole[-_LONGEST_TOKEN:]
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
    others = np.flatnonzero(~tally.in_tokenised_lines[: len(tokens)]).tolist()
    endings = ((n, tokens[n][-_LONGEST_TOKEN:]) for n in others if tokens[n].count(".") < 2)
    stuck = [number for number, ending in endings if rawness.STUCK_MARK.search(ending)]
    return bool(_LINES_PER_STRAY_MARK * tally.counts[stuck].sum() < tally.lines)


def _words_of(tokens: list[str], tally: _Tally) -> list[str]:
    """A tokenised text's words, commonest first, without those that only its raw lines have.

    A token with a mark in it is a word if a tokenised line has it, or if it comes again and again
    and never without its full stop, nor in a line that ends as prose does.
    """
    spellings = set(tokens)

    def is_word(number: int) -> bool:
        token = tokens[number]
        if tally.in_tokenised_lines[number] or token.isalnum():
            return bool(tally.in_tokenised_lines[number] or not rawness.UNSPACED_RUN.search(token))
        if tally.in_stopped_lines[number]:
            return False
        return bool(tally.counts[number] > 2 and token[:-1] not in spellings and token[-1] == ".")

    order = np.argsort(-tally.counts[: len(tokens)], kind="stable")
    return [tokens[number] for number in order.tolist() if is_word(number)]
