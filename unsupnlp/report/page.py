"""The page, built as a tree of elements. Strings go in only as text, so no word becomes markup."""

import unicodedata
from collections.abc import Iterable, Sequence
from importlib import resources
from xml.etree.ElementTree import Element, SubElement, tostring

from unsupnlp.formats.printable import printable

Content = Element | str | Iterable["Content"]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_FRAME_STYLE = "width:100%;height:36em;border:0;resize:vertical;overflow:auto"
_COLUMN_PIXELS = 8  # of the monospaced font that drawings use


def tag(name: str, /, *content: Content, **attributes: str | float) -> Element:
    """In an attribute's name, `_` stands for `-`, and `kind` for `class`."""
    element = Element(name)
    for key, value in attributes.items():
        shown = printable(value) if isinstance(value, str) else f"{round(value, 3):g}"
        element.set("class" if key == "kind" else key.replace("_", "-"), shown)
    _append(element, content)
    return element


def _append(element: Element, content: Content) -> None:
    if isinstance(content, Element):
        element.append(content)
    elif not isinstance(content, str):
        for part in content:
            _append(element, part)
    elif len(element):
        element[-1].tail = (element[-1].tail or "") + printable(content)
    else:
        element.text = (element.text or "") + printable(content)


def section(title: str, note: str, *content: Content) -> Element:
    return tag("section", tag("h2", title), tag("p", note, kind="note") if note else (), content)


def words(items: Iterable[str]) -> list[Content]:
    """Each is set apart, so that a right-to-left word does not reorder its neighbours."""
    return [(tag("bdi", item, kind="word"), " ") for item in items]


def table(header: Sequence[str], rows: Iterable[Sequence[Content]]) -> Element:
    body = (tag("tr", tag("th", row[0]), (tag("td", cell) for cell in row[1:])) for row in rows)
    return tag("table", tag("tr", (tag("th", name) for name in header)), body, kind="list")


def bar(share: float, largest: float = 1.0) -> Content:
    width = 60 * share / (largest or 1)
    return tag("span", kind="bar", style=f"width:{width:.0f}px"), f" {share:.1%}"


def drawing(width: float, height: float, *content: Content) -> Element:
    box = f"0 0 {width:.0f} {height:.0f}"
    return tag("figure", tag("svg", content, width=round(width), height=round(height), viewBox=box))


def text_width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return _COLUMN_PIXELS * (len(printable(text)) + wide)


def page(title: str, summary: str, sections: Iterable[Element]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
    )
    SubElement(head, "style").text = (resources.files(__package__) / "page.css").read_text("utf-8")
    body = tag("body", tag("h1", title), tag("p", summary, kind="note"), sections)
    markup = tostring(tag("html", head, body, lang="en"), "unicode", method="html")
    return f"<!DOCTYPE html>\n{markup}\n"


def framed(markup: str) -> str:
    """A page inside another, such as a notebook, so that neither's style reaches the other."""
    frame = Element("iframe", srcdoc=markup, sandbox="", style=_FRAME_STYLE)
    return tostring(frame, "unicode", method="xml", short_empty_elements=False)
