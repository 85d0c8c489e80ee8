"""A sentence to a line: tokenised text, and word/TAG."""

from collections.abc import Iterable, Iterator

from unsupnlp.errors import InputError
from unsupnlp.formats.sentence import Sentence


def split_tokens(line: str) -> list[str]:
    """Split at ASCII space and tab only: `str.split()` would cut at a no-break space too."""
    if line.isprintable():  # then the ASCII space is the only white space in it
        return line.split()
    return list(filter(None, line.replace("\t", " ").split(" ")))


def read_text(lines: Iterable[str]) -> Iterator[Sentence]:
    for number, line in enumerate(lines, 1):
        yield Sentence(number, {"FORM": split_tokens(line)}, "text")


def read_tagged(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    for number, line in enumerate(lines, 1):
        words, tags = [], []
        for token in split_tokens(line):
            word, _, tag = token.rpartition("/")
            if not word or not tag:
                raise InputError.at(name, number, f"{token[:80]!r} is not word/TAG")
            words.append(word)
            tags.append(tag)
        yield Sentence(number, {"FORM": words, "XPOS": tags}, "tagged")
