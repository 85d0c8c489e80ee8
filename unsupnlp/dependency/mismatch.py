"""Noticing text whose tags, or whose words, are not those that a parser was trained on."""

from collections.abc import Iterable, Iterator

from unsupnlp.corpus import lower_case, normal_form
from unsupnlp.dependency.units import Units
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.errors import InputError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Column
from unsupnlp.model.mismatch import SAMPLE_TOKENS, WordCheck, check_tags, first_values, sampled

_LEAST_COMMON_TOKENS_TO_JUDGE = 20


def watching(parser: ValenceParser, batches: Iterable[Batch], name: str) -> Iterator[Batch]:
    """The same batches, unless their first tags are of another tag set than the parser's."""
    if parser.tagger is not None:
        known = WordCheck(parser.tagger.knows)
        return known.watching(batches, lambda batch: batch.words.values, name)
    column = (parser.options["use"] or "xpos").upper()

    def first_tokens(batch: Batch, count: int) -> Iterable[tuple[str, str]]:
        both = batch.words.values, batch.column_or_blanks(column)
        return zip(*(first_values(values, count) for values in both), strict=True)

    return sampled(batches, first_tokens, lambda tokens: check(parser, tokens, name))


def check_columns(parser: ValenceParser, words: Column, tags: Column, name: str) -> None:
    """As `watching`, for words and tags that are all at hand."""
    tokens = zip(first_values(words, SAMPLE_TOKENS), first_values(tags, SAMPLE_TOKENS), strict=True)
    check(parser, list(tokens), name)


def check(parser: ValenceParser, tokens: list[tuple[str, str]], name: str) -> None:
    """Refuse these words and tags if the tags are not the parser's."""
    remedy = f"tag the text as the model's was, or train one with {option('use', 'words')}"
    classes = parser.units.classes[1:]
    check_tags([tag for _, tag in tokens], classes, name, remedy)
    if all(map(str.isdecimal, classes)) and _are_renumbered(parser.units, tokens):
        cause = "common words have other class numbers than the model knows them by"
        raise InputError(f"{name}: {cause}, so another tagger gave them; {remedy}")


def _are_renumbered(units: Units, tokens: list[tuple[str, str]]) -> bool:
    """Every tagger numbers its classes from 0, so only the words show whose classes these are."""
    pairs = set(zip(units.words, map(units.classes.__getitem__, units.word_classes), strict=True))
    words = set(units.words)
    folded = [(lower_case(normal_form(word)), tag) for word, tag in tokens]
    agrees = [token in pairs for token in folded if token[0] in words]
    return len(agrees) >= _LEAST_COMMON_TOKENS_TO_JUDGE and 2 * sum(agrees) < len(agrees)
