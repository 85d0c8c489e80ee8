"""The labelled files of a call."""

from collections.abc import Sequence
from typing import Any

from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.reader import SentenceReader
from unsupnlp.formats.sentence import Sentence
from unsupnlp.formats.sources import Data, is_path
from unsupnlp.tagging.labelled.labels import Labels


def sources_of(labelled: Any) -> list[Data]:
    """`labelled` is some data, or a list of several. A list of strings with no tab is of paths."""
    if labelled is None:
        return []
    if is_path(labelled) or isinstance(labelled, Sentence) or hasattr(labelled, "readline"):
        return [labelled]
    items = list(labelled)
    if not items:
        raise OptionError(f"{option('labelled')} is empty")
    is_one = isinstance(items[0], Sentence) or _is_tagged_sentence(items[0])
    return [items] if is_one or any(isinstance(x, str) and "\t" in x for x in items) else items


def _is_tagged_sentence(item: object) -> bool:
    """As nltk has them: a list of (word, tag)."""
    return isinstance(item, list) and bool(item) and isinstance(item[0], tuple)


def read_labels(
    readers: Sequence[SentenceReader], column: str | None, trees: bool
) -> tuple[str | None, Labels, list[list[Batch]]]:
    """The tags' column, the labels, and each file's sentences that have any of a person.

    With no `column`, tags are UPOS, or XPOS if no file has any UPOS.
    """
    files = [(reader.name, [each for each in reader.batches() if each.size]) for reader in readers]
    batches = [batch for _, own in files for batch in own]
    if trees:
        column = "UPOS"
    elif batches and column is None:
        has = {name: any(batch.has(name).any() for batch in batches) for name in ("UPOS", "XPOS")}
        column = "XPOS" if has["XPOS"] and not has["UPOS"] else "UPOS"
    elif batches and column is not None:
        column = batches[0].column_name(column)
    parts, corrected = [], []
    for name, own in files:
        labels = [Labels.of(batch, name, column or "UPOS", trees=trees) for batch in own]
        if not any(each.is_labelled.any() for each in labels):
            wanted = "UPOS, HEAD or DEPREL" if trees else column or "UPOS"
            raise InputError(f"{name}: it has no labels: no word has {wanted}")
        parts += labels
        pairs = zip(own, labels, strict=True)
        corrected.append([batch[each.by_people().is_labelled] for batch, each in pairs])
    return column if files else None, Labels.concatenated(parts), corrected
