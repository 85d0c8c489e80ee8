"""TMX, the format of translation memories, read a unit at a time.

No entity is ever expanded, and no DTD is opened.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from unsupnlp.errors import InputError, option
from unsupnlp.formats.detect import extension_of
from unsupnlp.formats.lines import MAX_LINE_CHARACTERS, Block, Lines
from unsupnlp.formats.originals import Cells, merged
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.reading import Field
from unsupnlp.formats.tables import line_of

_START = pattern(r"\s*<(?:\?xml\s|!DOCTYPE\s+tmx|tmx[\s>])")
# These hold the markup of the document that was translated, and none of its words.
_CODES = ("bpt", "ept", "it", "ph", "ut")
_NOTES = ("prop", "note")
_MOST_UNIT_BYTES = MAX_LINE_CHARACTERS
_NAMED_LANGUAGES = 30
_ENCODING_ERRORS = (
    expat.errors.XML_ERROR_INVALID_TOKEN,
    expat.errors.XML_ERROR_INCORRECT_ENCODING,
    expat.errors.XML_ERROR_UNKNOWN_ENCODING,
)


def _is_named_xml(lines: Lines) -> bool:
    return extension_of(lines.path) in (".tmx", ".xml")


def is_tmx(lines: Lines) -> bool:
    if _is_named_xml(lines):
        return True
    return any(_START.match(line) and " ||| " not in line for line in lines.peek(1))


@dataclass
class _Variant:
    """A unit's text in one language."""

    language: str
    text: list[str] = field(default_factory=list)
    length: int = 0
    parts_words: bool = False
    """Whether a placeholder, such as a line break, has come since the last text."""
    opened: dict[str, dict[str, Any]] = field(default_factory=dict)
    highlights: list[dict[str, Any]] = field(default_factory=list)
    """The spans of the open `hi` elements."""
    spans: list[dict[str, Any]] = field(default_factory=list)

    def add(self, text: str) -> None:
        if self.parts_words and self.text and (self.text[-1][-1] + text[0]).isalnum():
            text = f" {text}"
        self.text.append(text)
        self.length += len(text)
        self.parts_words = False

    def open_span(self, label: str) -> dict[str, Any]:
        self.spans.append({"start": self.length, "end": self.length, "label": label})
        return self.spans[-1]

    def add_code(self, name: str, attributes: dict[str, str], code: str) -> None:
        pair = attributes.get("i", "")
        if name == "bpt":
            self.opened[pair] = self.open_span(attributes.get("type", code))
        elif name == "ept" and pair in self.opened:
            self.opened.pop(pair)["end"] = self.length
        self.parts_words |= name == "ph"


@dataclass
class _Unit:
    line: int
    fields: dict[str, Any]
    variants: list[_Variant] = field(default_factory=list)


class _Parser:
    """Takes a file's bytes as they come, and gives the units that they complete."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self._name = name
        self._expat = parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        self._unit: _Unit | None = None
        self._variant: _Variant | None = None
        self._done: list[_Unit] = []
        self._has_root = self._is_in_segment = False
        self._aside: list[tuple[str, dict[str, str], list[str]]] = []  # open codes and notes
        self._bytes_in_unit = 0

    def feed(self, data: bytes) -> list[_Unit]:
        """No data is the end of the file."""
        remedy = f"if it is not in the encoding that it declares, {option('encoding')} names it"
        try:
            self._expat.Parse(data, not data)
        except expat.ExpatError as error:
            cause = expat.errors.messages[error.code]
            hint = f"; {remedy}" if cause in _ENCODING_ERRORS else ""
            place = f"column {error.offset + 1}"
            raise self._error(f"this is not well-formed XML at {place}: {cause}{hint}") from error
        except InputError:
            raise
        except (LookupError, ValueError) as error:  # expat reads no encoding such as Shift JIS
            raise self._error(f"name this file's encoding with {option('encoding')}") from error
        done, self._done = self._done, []
        self._bytes_in_unit = 0 if done else self._bytes_in_unit + len(data)
        if self._bytes_in_unit > _MOST_UNIT_BYTES:
            raise self._error(f"no unit has ended within the limit of {_MOST_UNIT_BYTES:,} bytes")
        return done

    def _error(self, cause: str) -> InputError:
        return InputError.at(self._name, self._expat.CurrentLineNumber, cause)

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(f"TMX has only XML's five entities, and not &{name};")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._has_root and name != "tmx":
            raise self._error(f"this is XML, but its root is <{name}> and not <tmx>")
        self._has_root = True
        if name == "tu":
            self._unit = _Unit(self._expat.CurrentLineNumber, dict(attributes))
        elif name == "tuv" and self._unit is not None:
            self._variant = _Variant(_code(attributes.get("xml:lang", attributes.get("lang", ""))))
            self._unit.variants.append(self._variant)
        elif name == "seg":
            self._is_in_segment = True
        elif name in _CODES or name in _NOTES:
            self._aside.append((name, attributes, []))
        elif name == "hi" and self._variant is not None and not self._aside:
            self._variant.highlights.append(self._variant.open_span(attributes.get("type", name)))

    def _text(self, text: str) -> None:
        if self._aside:
            self._aside[-1][2].append(text)
        elif self._is_in_segment and self._variant is not None and text:
            self._variant.add(text)

    def _end(self, name: str) -> None:
        if name == "tu" and self._unit is not None:
            self._done.append(self._unit)
            self._unit = None
        elif name == "tuv":
            self._variant = None
        elif name == "seg":
            self._is_in_segment = False
        elif name in _CODES or name in _NOTES:
            self._end_aside()
        elif name == "hi" and self._variant and self._variant.highlights and not self._aside:
            self._variant.highlights.pop()["end"] = self._variant.length

    def _end_aside(self) -> None:
        name, attributes, parts = self._aside.pop()
        if self._aside or self._unit is None:
            return
        if self._variant is not None and name in _CODES:
            self._variant.add_code(name, attributes, "".join(parts))
        elif self._variant is None:
            key, fields = attributes.get("type", name), self._unit.fields
            fields[key] = "\n".join([*([fields[key]] if key in fields else []), "".join(parts)])


def _code(language: str) -> str:
    return language.strip().lower().replace("_", "-")


def _variant_in(language: str, other: str, variants: list[_Variant]) -> _Variant | None:
    """The one with this code, or else the first whose code is a narrower or wider one."""
    for variant in variants:
        if variant.language == language:
            return variant
    for variant in variants:
        if _is_within(variant.language, other) and len(other) > len(language):
            continue
        is_wider = _is_within(language, variant.language) and variant.language != other
        if is_wider or _is_within(variant.language, language):
            return variant
    return None


def _is_within(narrow: str, wide: str) -> bool:
    return f"{narrow}-".startswith(f"{wide}-")


class Memory:
    """Each unit's text in two languages, as a line with a tab between. One it lacks is empty."""

    def __init__(self, lines: Lines, fields: Sequence[Field], encoding: str) -> None:
        self._lines, self._languages = lines, [_code(str(each)) for each in fields]
        self._is_declared = _is_named_xml(lines) and lines.is_file and encoding == "utf-8"

    def _units(self) -> Iterator[list[_Unit]]:
        """A file says which encoding it has. A pipe, like other text, is in the user's."""
        lines = self._lines
        parser = _Parser(lines.name, None if self._is_declared else "utf-8")
        pieces = lines.undecoded() if self._is_declared else (b.data for b in lines.blocks())
        if first := next(pieces, None):
            yield from filter(None, map(parser.feed, itertools.chain([first], pieces, [b""])))

    def blocks(self, kept: deque[Cells] | None = None) -> Iterator[Block]:
        """One pass. Each unit is added to those that are `kept`."""
        first, seen, missing = 1, dict[str, None](), set(self._languages)
        for units in self._units():
            if missing or len(self._languages) != 2:
                seen |= dict.fromkeys(each.language for unit in units for each in unit.variants)
                seen = dict.fromkeys(itertools.islice(seen, _NAMED_LANGUAGES))
            if len(set(self._languages)) != 2:
                remedy = f"{option('field')} names the source's language and then the target's"
                raise self._error(f"this is TMX; {remedy}", seen)
            rows = [self._cells(unit, missing) for unit in units]
            if kept is not None:
                kept.extend(rows)
            yield Block("".join(line_of(row.texts) for row in rows).encode(), first)
            first += len(rows)
        if missing and first > 1:
            raise self._error(f"no unit has the language {min(missing)}", seen)

    def _cells(self, unit: _Unit, missing: set[str]) -> Cells:
        """The source's paired codes and `hi` become `spans`. Its languages are not `missing`."""
        texts, fields = list[str](), unit.fields
        for language, other in (self._languages, self._languages[::-1]):
            if variant := _variant_in(language, other, unit.variants):
                missing.discard(language)
            if variant and variant.spans and not texts:
                fields = merged({"spans": variant.spans}, fields, "input_")
            texts.append("".join(variant.text) if variant else "")
        return Cells(texts, fields, unit.line)

    def _error(self, cause: str, seen: Iterable[str]) -> InputError:
        return InputError(f"{self._lines.name}: {cause}; it has {', '.join(seen) or 'none'}")
