"""All that decides how a text is split, in the form in which a model keeps it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from unsupnlp.errors import InputError


@dataclass(frozen=True)
class Splitting:
    tokenize: bool | None = None
    """True for prose. None for tokenised text, in which only a line that is plainly raw is split.
    False if no line is."""
    keep_lines: bool = False
    word_characters: str = ""
    margin: int = 0
    """The width at which an editor wrapped the lines, or 0."""
    abbreviations: tuple[str, ...] = ()
    """In lower case, and without their full stop."""
    non_abbreviations: tuple[str, ...] = ()
    """Words that some language abbreviates, but that the text also has with no full stop."""
    starters: tuple[str, ...] = ()
    """Words whose capital shows that a sentence starts."""
    has_ordinals: bool = False
    """Whether a full stop makes a number an ordinal, as in German."""
    is_lower_case: bool = False
    """Whether sentences start with no capital."""

    def added_to(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """A model's options, with whatever of this differs from the defaults."""
        defaults = vars(Splitting())
        own = {name: value for name, value in vars(self).items() if value != defaults[name]}
        decision = {"tokenize": own.pop("tokenize")} if "tokenize" in own else {}
        return {**options, **decision, **({"splitting": own} if own or self.tokenize else {})}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> "Splitting":
        """What `added_to` has put in a model's options."""
        own, tokenize, defaults = options.get("splitting", {}), options.get("tokenize"), vars(cls())
        if not isinstance(own, dict) or not isinstance(tokenize, bool | None):
            raise InputError(_DAMAGED)
        own = {name: tuple(v) if isinstance(v, list) else v for name, v in own.items()}
        for name, value in own.items():
            if name not in defaults or type(value) is not type(defaults[name]):
                raise InputError(_DAMAGED)
            if isinstance(value, tuple) and not all(isinstance(word, str) for word in value):
                raise InputError(_DAMAGED)
        return cls(**{**own, "tokenize": tokenize})

    def replaced(self, **fields: Any) -> "Splitting":
        """With those of the `fields` that are not None."""
        given = {name: value for name, value in fields.items() if value is not None}
        return dataclasses.replace(self, **given)

    def as_letters(self, text: str) -> str:
        """A text of the same length, with a letter in place of each of the word characters."""
        for character in self.word_characters:
            text = text.replace(character, "x")
        return text


_DAMAGED = "the model is damaged: it does not say how its text was split"
