"""What marks parts of a text: inline tags such as `<b>`, and a record's `spans`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from unsupnlp.formats.originals import Span, spans_in
from unsupnlp.formats.patterns import pattern

_ATTRIBUTES = r"""\s(?:[^<>"']|"[^"]{0,2000}"|'[^']{0,2000}'){0,500}?"""
_TAG = pattern(rf"<(/?)([^\W_][\w:.-]{{0,99}})(?:{_ATTRIBUTES})?(/?)>")
# In XLIFF and TMX these hold the document's own code, such as `&lt;b&gt;` or `{0}`, and no words.
# DITA's `ph` is a phrase, which starts as text does.
_CODE = pattern(r"<(bpt|ept|(?:ph|it|ut)(?=[^<>]*>(?:&lt;|[{%$\\\[])))\b[^<>]*>[^<]*</\1>")
# They also write the two ends of a pair as elements of their own.
_OPENERS = {"ept": "bpt", "ex": "bx", "ec": "sc"}
_PAIR_KEYS = [pattern(rf"""\s{x}=["']([^"']*)""") for x in ("rid", "startRef", "i", "id")]
ENTITY = pattern(r"&#?\w{1,32};")
# HTML's elements that have no closing tag, of those that come inside a text.
_VOID = ("br", "hr", "img", "input", "wbr")
# These say where a span is in the source's tokens, as spaCy and Prodigy write them.
_SOURCE_KEYS = ("token_start", "token_end")


@dataclass(frozen=True)
class Element:
    """A pair of tags around `span`. One such as `<br/>` has no `closing`, and an empty span."""

    span: Span
    opening: str
    closing: str = ""


class Tagged:
    """A text with its `elements`, in the order of their first tags, and its `plain` text.

    `strays` are the tags that have no partner. All spans count the code points of the whole text.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        tags = list(_tags_in(text)) if "<" in text else []
        self.elements, self.strays = _paired(tags)
        self._places: Sequence[int] = _places_outside(text, tags) if tags else range(len(text))
        self.plain = "".join(text[at] if at >= 0 else " " for at in self._places) if tags else text

    def spans_of(self, words: Iterable[str]) -> list[Span]:
        """Where the words of the plain text are."""
        places = self._places
        return [(places[start], places[end - 1] + 1) for start, end in spans_in(self.plain, words)]

    def would_nest(self, span: Span) -> bool:
        """Whether tags around this would have both or neither of the tags of each element."""
        start, end = span
        return all(
            (start < each.span[0] <= end) == (start <= each.span[1] < end)
            for each in self.elements
            if each.closing
        )


class _Tag(NamedTuple):
    start: int
    end: int
    text: str
    name: str
    """What it has in common with its partner."""
    closes: bool
    is_empty: bool
    is_whole: bool
    """Whether it is an element by itself, so that it needs no partner."""


def _tags_in(text: str) -> Iterator[_Tag]:
    end = 0
    while match := _TAG.search(text, end):
        name, closes, is_empty = match[2].lower(), bool(match[1]), bool(match[3])
        code = None if is_empty else _CODE.match(text, match.start())
        start, end = (code or match).span()
        is_empty = is_whole = is_empty or bool(code)
        if is_whole and (name in _OPENERS or name in _OPENERS.values()):
            keys = (key[1] for each in _PAIR_KEYS if (key := each.search(match[0])))
            closes, is_empty = name in _OPENERS, False
            name = f"{_OPENERS.get(name, name)} {next(keys, '')}"
        yield _Tag(start, end, text[start:end], name, closes, is_empty, is_whole)


def _paired(tags: list[_Tag]) -> tuple[list[Element], list[str]]:
    """A closing tag belongs to the last open one of its name, in any case."""
    elements: dict[int, Element] = {}
    strays: list[_Tag] = []
    opened: defaultdict[str, list[_Tag]] = defaultdict(list)
    for tag in tags:
        same = opened[tag.name]
        if tag.closes and same:
            first = same.pop()
            elements[first.start] = Element((first.end, tag.start), first.text, tag.text)
        else:
            (strays if tag.closes or tag.is_empty else same).append(tag)
    strays += [tag for same in opened.values() for tag in same]
    for tag in strays:
        if tag.is_whole or (not tag.closes and tag.name in _VOID):
            elements[tag.start] = Element((tag.start, tag.start), tag.text)
    left = [tag.text for tag in sorted(strays) if tag.start not in elements]
    return [elements[start] for start in sorted(elements)], left


def _places_outside(text: str, tags: list[_Tag]) -> list[int]:
    """Those of the plain text's characters. -1 is a space, for `a<br/>b` and `a</td><td>b`."""
    places: list[int] = []
    end, follows_closing = 0, False
    for tag in tags:
        is_between = follows_closing and tag.start == end and not tag.closes
        places += range(end, tag.start)
        places += [-1] * (tag.is_empty or tag.name in _VOID or is_between)
        end, follows_closing = tag.end, tag.closes
    return [*places, *range(end, len(text))]


def with_tags(text: str, tags: Iterable[tuple[int, str]]) -> str:
    """`tags` has each one's place in the text, and is in order."""
    parts, end = list[str](), 0
    for place, tag in tags:
        parts += text[end:place], tag
        end = place
    return "".join([*parts, text[end:]])


def listed_spans(value: Any, text: str) -> list[tuple[Span, Any]]:
    """Each of a record's `spans`, with where it is in the `text`. A ValueError says what is wrong.

    A span is `{"start": 0, "end": 4, ...}` or `[0, 4, ...]`. A table's cell has the list as JSON.
    """
    try:
        items = json.loads(value or "[]") if isinstance(value, str) else value
    except (ValueError, RecursionError):
        items = value
    if not isinstance(items, list | None):
        raise ValueError(f"`spans` is {value!r:.80}, and not a list")
    return [(_span_of(item, text), item) for item in items or ()]


def _span_of(item: Any, text: str) -> Span:
    match item:
        case {"start": int(start), "end": int(end)} | [int(start), int(end), *_]:
            if not 0 <= start <= end <= len(text):
                place = f"the source, which has {len(text)} code points"
                raise ValueError(f"the span from {start} to {end} is not within {place}")
        case _:
            shapes = '{"start": 0, "end": 4} nor [0, 4]'
            raise ValueError(f"the span {json.dumps(item):.80} is like neither {shapes}")
    quoted = item.get("text") if isinstance(item, Mapping) else None
    if isinstance(quoted, str) and quoted != text[start:end]:
        found = f"code points {start} to {end} of the source are {text[start:end]!r:.80}"
        raise ValueError(f"a span's text is {quoted!r:.80}, but {found}")
    return start, end


def moved(item: Any, span: Span, text: str) -> Any:
    """One of a record's `spans`, at its place in another `text`, with all else that it says."""
    if not isinstance(item, Mapping):
        return [*span, *item[2:]]
    kept = {key: value for key, value in item.items() if key not in _SOURCE_KEYS}
    quoted = {"text": text[span[0] : span[1]]} if isinstance(item.get("text"), str) else {}
    return {**kept, "start": span[0], "end": span[1], **quoted}
