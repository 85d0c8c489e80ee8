"""A tag dictionary: lines of `word<TAB>TAG`."""

from unsupnlp.errors import InputError
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.text import split_tokens

UPOS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)


def read_dictionary(lines: Lines) -> dict[str, list[str]]:
    """Each word's tags. A word may have several lines, and a line several tags."""
    entries: dict[str, list[str]] = {}
    name = lines.name
    for number, line in enumerate(lines, 1):
        word, _, rest = line.partition("\t")
        word, tags = word.strip(" "), split_tokens(rest)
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
        entries.setdefault(word, []).extend(tags)
    if not entries:
        raise InputError(f"{name}: the dictionary has no words")
    return entries
