"""Finds whether an editor broke a text's lines at a margin, in the middle of sentences."""

import itertools
from collections import Counter
from collections.abc import Iterable

from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.splitting.characters import ENDS_IN_STOP, STOPS, UNSPACED_LETTER

_WIDEST_MARGIN = 160
_NARROWER_SHARE = 0.97  # of the lines, since a table or an address may pass the margin
_FULL_SHARE = 0.85
_LINES_PER_STOP = 15
# Text with no capitals must show it more plainly. Tuned on PUD's sentences, wrapped and not.
_FULL_SHARE_IN_LOWER_CASE = 0.97
_LINES_PER_STOP_IN_LOWER_CASE = 6
_STOP = pattern(f"[{STOPS}]")


def margin_of(lines: Iterable[str]) -> int:
    """The margin, or 0 if the lines are not wrapped, as headlines and verses are not.

    Most wrapped lines stop in mid-sentence where the next word would not have fitted, and many of
    those words are in lower case.
    """
    widths, needed = Counter[int](), Counter[int]()
    inner = with_stop = lower = upper = 0
    has_capitals = False
    for line, following in itertools.pairwise(itertools.chain(lines, [""])):
        line, following = line.rstrip(), following.lstrip()
        if not line:
            continue
        widths[len(line)] += 1
        with_stop += bool(_STOP.search(line))
        has_capitals = has_capitals or line != line.lower()
        inner += bool(following)
        if following and not ENDS_IN_STOP.search(line[-20:]):
            word = "x" if UNSPACED_LETTER.match(following) else following[:99].split()[0]
            needed[len(line) + 1 + len(word)] += 1
            lower += following[0].islower()
            upper += following[0].isupper()
    margin = _quantile(widths, _NARROWER_SHARE)
    share, lines_per_stop = _FULL_SHARE, _LINES_PER_STOP
    if lower and not has_capitals:
        share, lines_per_stop = _FULL_SHARE_IN_LOWER_CASE, _LINES_PER_STOP_IN_LOWER_CASE
    full = sum(count for width, count in needed.items() if width > share * margin)
    has_sentences = lines_per_stop * with_stop >= widths.total()
    is_wrapped = 2 * full > inner and 2 * lower >= upper and has_sentences
    return margin if is_wrapped and margin <= _WIDEST_MARGIN else 0


def _quantile(counts: Counter[int], share: float) -> int:
    left = share * counts.total()
    for value in sorted(counts):
        if (left := left - counts[value]) <= 0:
            return value
    return 0
