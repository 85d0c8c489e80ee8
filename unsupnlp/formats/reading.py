"""The options that say how data is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from unsupnlp.errors import OptionError, option
from unsupnlp.formats import INPUT_FORMATS, TABLE_FORMATS, check_encoding
from unsupnlp.formats.splitting import Splitting
from unsupnlp.formats.surrogates import surrogate_fault

Field = int | str
"""A table's column or key: its name, or its number from 1."""


@dataclass(frozen=True)
class Reading:
    """`unsupnlp.Model` describes these. Where one is None, the text or the model decides."""

    from_: str | None = None
    tokenize: bool | None = None
    keep_lines: bool | None = None
    word_characters: str | None = None
    field: Field | Sequence[Field] | None = None
    encoding: str = "utf-8"
    keep_function_tags: bool = False

    def __post_init__(self) -> None:
        OptionError.check_choice("from", self.from_, INPUT_FORMATS)
        check_encoding(self.encoding)
        for name in ("keep_lines", "word_characters"):
            if self.tokenize is False and getattr(self, name):
                raise OptionError(f"{option(name)} has no meaning with {option('tokenize', False)}")
        if re.search(r"\s", self.word_characters or ""):
            raise OptionError(f"{option('word_characters')} cannot have white space")
        if fault := surrogate_fault(self.word_characters or ""):
            raise OptionError(f"{option('word_characters')}: {fault}")
        if self.fields and self.from_ not in (None, *TABLE_FORMATS):
            raise OptionError(f"{option('field')} has no meaning with {option('from', self.from_)}")

    @property
    def fields(self) -> list[Field]:
        given = self.field if isinstance(self.field, list | tuple) else [self.field]
        return [as_field(each, "field") for each in given if each is not None]

    def over(self, splitting: Splitting) -> Splitting:
        """A way to split text, with what the user has chosen in place of its own."""
        return splitting.replaced(
            tokenize=self.tokenize, keep_lines=self.keep_lines, word_characters=self.word_characters
        )


def as_field(value: object, name: str) -> Field:
    """A name, or a number from 1."""
    text = str(value)
    if not (text.isascii() and text.lstrip("-").isdecimal()):
        return text
    OptionError.check_range(name, int(text), 1, 100_000)
    return int(text)
