"""A tag dictionary: lines of `word<TAB>TAG`, or those two columns in a .csv file."""

import csv
from collections.abc import Collection, Iterator, Mapping

from unsupnlp.errors import InputError
from unsupnlp.formats.detect import extension_of
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.patterns import pattern
from unsupnlp.formats.sources import Path
from unsupnlp.formats.table_signs import delimiter_of
from unsupnlp.formats.text import split_tokens, unquoted

Entries = Mapping[str, Collection[str] | str]

UPOS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)

_DECIDING_LINES = 100
_HEADING = pattern(
    r"(?:[ux]?pos)?[ _-]?(?:tags?)?|parts?.of.speech|(?:word.?)?class|category|label"
)


def read_entries(
    dictionary: Path | Entries | None, encoding: str, allowed: Collection[str] | None = None
) -> dict[str, list[str]] | None:
    """Of a file, or of a mapping from words to their tags."""
    if dictionary is None:
        return None
    if not isinstance(dictionary, Mapping):
        return read_dictionary(Lines.of(dictionary, encoding), allowed)
    lines = (
        f"{word}\t{tags if isinstance(tags, str) else ' '.join(tags)}"
        for word, tags in dictionary.items()
    )
    return read_dictionary(Lines.of(lines, name="<dictionary>"), allowed)


def read_dictionary(lines: Lines, allowed: Collection[str] | None = None) -> dict[str, list[str]]:
    """Each word's tags. A word may have several lines, and a line several tags."""
    rows: list[tuple[str, list[str]]] = []
    name, numbers = lines.name, []
    for number, line in enumerate(_with_tabs(lines), 1):
        word, _, rest = line.partition("\t")
        word, tags = unquoted(word.strip(" ")), split_tokens(unquoted(rest.strip(" \t")))
        if not word and not tags:
            continue
        if not word or not tags:
            raise InputError.at(name, number, "this is not a word, a tab and a tag")
        if "\t" in rest.strip(" \t"):
            cause = "this has a third column; put spaces between a word's tags, and nothing after"
            raise InputError.at(name, number, cause)
        if unfit := [tag for tag in tags if tag.split() != [tag] or tag == "_"]:
            raise InputError.at(name, number, f"{unfit[0][:80]!r} cannot be a tag")
        if len(tags) > 1 and tags[-1].replace(".", "", 1).isdecimal() > tags[0].isdecimal():
            cause = f"{tags[-1][:80]!r} looks like a count; a line has a word and its tags alone"
            raise InputError.at(name, number, cause)
        numbers.append(number)
        rows.append((word, tags))
    entries: dict[str, list[str]] = {}
    first = int(_has_header(rows))
    for number, (word, tags) in zip(numbers[first:], rows[first:], strict=True):
        if allowed and (unknown := [tag for tag in tags if tag not in allowed]):
            cause = f"{unknown[0][:80]!r} is none of {' '.join(sorted(allowed))}"
            raise InputError.at(name, number, cause)
        entries.setdefault(word, []).extend(tags)
    if not entries:
        raise InputError(f"{name}: the dictionary has no words")
    if len(entries) > 1 and UPOS.issuperset(entries) and not UPOS.issuperset(rows[-1][1]):
        raise InputError(f"{name}: its first column has tags; a line is a word, a tab and a tag")
    return entries


def _with_tabs(lines: Lines) -> Iterator[str]:
    """The lines, and those of CSV as a spreadsheet would save them with tabs."""
    if extension_of(lines.path) != ".csv":
        yield from lines
        return
    delimiter = delimiter_of([line.replace("\r", " ") for line in lines.peek(_DECIDING_LINES)])
    for line in lines:
        cells = next(csv.reader([line.replace("\r", " ")], delimiter=delimiter), [])
        yield "\t".join('"' + cell.replace('"', '""') + '"' if cell else "" for cell in cells)


def _has_header(rows: list[tuple[str, list[str]]]) -> bool:
    """Whether the first row's tag is a heading: no other word has it, and it is unlike their tags.

    POS is a Penn tag too, which a word such as `'s` has.
    """
    if not rows:
        return False
    (word, tags), others = rows[0], {tag for _, tags in rows[1:] for tag in tags}
    heading = " ".join(tags)
    if heading == "POS":
        return word.lower() in ("word", "words", "form", "token")
    if others.intersection(tags):
        return False
    are_capitals = any(map(str.isupper, others)) and all(tag == tag.upper() for tag in others)
    return bool(_HEADING.fullmatch(heading.lower())) or (
        are_capitals and heading != heading.upper()
    )
