"""What `--data` and `--set` give each name: numbers, or a text whose words become numbers."""

import dataclasses
import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from unsupnlp.compiler.inputs.arrays import Array, Shape
from unsupnlp.compiler.inputs.numbers import NoNumber, of_python, read_table
from unsupnlp.compiler.language.network import CATEGORIES, Network, Variable
from unsupnlp.corpus import CorpusBuilder
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats import nltk_corpus
from unsupnlp.formats.batch import Batch
from unsupnlp.formats.columns import Lists
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.reading import Field, as_field
from unsupnlp.formats.sources import in_batches, is_path, path_of
from unsupnlp.model import Job

log = logging.getLogger(__name__)

_COLUMNS = ("FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "DEPREL")
_NO_LABEL = "NA"


@dataclass(frozen=True)
class Given:
    """The keywords that give names their values. A key of `data` may be two names, as "e,f"."""

    data: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    set: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    field: Mapping[str, Field] = dataclasses.field(default_factory=dict)
    sentences: bool = False

    def __post_init__(self) -> None:
        for keyword in ("data", "set", "field"):
            own = getattr(self, keyword)
            if not isinstance(own, Mapping) or not all(isinstance(key, str) for key in own):
                raise OptionError(f"{option(keyword)} must be a dict whose keys are names")
        for name in self.names:
            if self.names.count(name) > 1:
                raise OptionError(f"{name} is given twice")
        for name in self.field:
            if name not in self.names or name in self.set:
                raise OptionError(f"{option('field')} names {name}, and {option('data')} does not")

    @property
    def names(self) -> list[str]:
        return [*(name for key in self.data for name in key.split(",")), *self.set]

    def field_of(self, name: str) -> Field | None:
        return as_field(self.field[name], "field") if name in self.field else None


def read(network: Network, given: Given, job: Job) -> dict[str, Array]:
    for name in given.names:
        if name not in network.variables:
            own = option("set" if name in given.set else "data")
            raise OptionError(f"{own}: the model has no {name}")
    arrays = {
        name: of_python(value, option("set"), name, len(network[name].all_axes))
        for name, value in given.set.items()
    }
    for key, data in given.data.items():
        variables = [network[name] for name in key.split(",")]
        if len(variables) == 1:
            arrays[key] = _one(variables[0], data, given, job)
        else:
            arrays |= _bitext(variables, data, given, job)
    return arrays


def _may_be_words(variable: Variable) -> bool:
    is_index = variable.family is None and variable.is_whole
    return (variable.family in CATEGORIES or is_index) and len(variable.axes) in (1, 2)


def _one(variable: Variable, data: Any, given: Given, job: Job) -> Array:
    """Data that could be words is a text, unless it has nothing but numbers."""
    name, axes, field = variable.name, variable.all_axes, given.field_of(variable.name)
    if not is_path(data):
        data = list(data) if isinstance(data, Iterator) else data
        try:
            return of_python(data, f"<{name}>", name, len(axes))
        except NoNumber:
            if not _may_be_words(variable):
                raise
        return _text(variable, data, given, job)
    path = os.fspath(data)
    if _may_be_words(variable) and (
        job.from_ or field in _COLUMNS or os.path.isdir(path) or path.startswith(nltk_corpus.PREFIX)
    ):
        return _text(variable, path, given, job)
    lines = Lines(path, job.encoding, replay=True)
    is_ragged = len(axes) == 2 and axes[1].is_ragged and variable.family is not None
    is_ragged |= len(axes) == 2 and variable.family is None and variable.is_whole
    try:
        return read_table(lines, name, len(axes), field, is_ragged)
    except NoNumber:
        if not _may_be_words(variable):
            raise
    return _text(variable, path if path != "-" and lines.is_file else lines, given, job)


def _text(variable: Variable, data: Any, given: Given, job: Job) -> Array:
    name, field, rank = f"<{variable.name}>", given.field_of(variable.name), len(variable.axes)
    if field in _COLUMNS:
        if rank == 2 and not given.sentences:
            raise OptionError(f"the column {field} needs {option('sentences', True)}")
        reader = job.sentences(data, name=name)
        return _numbered(_column(reader.batches(), str(field), reader.name), reader.name, rank)
    job = job.replaced(field=field)
    if rank == 1 and (field is not None or path_of(data) is None):
        return _labels(data, name, job)
    if given.sentences:
        reader = job.sentences(data, name=name)
        return _numbered((batch.words for batch in reader.batches()), reader.name, rank)
    documents = job.documents(data, name=name)
    return _numbered(documents.batches(), documents.name, rank)


def _is_missing(item: Any) -> bool:
    """pandas has NaN for an empty cell among strings."""
    return item is None or (isinstance(item, float) and math.isnan(item))


def _labels(data: Any, name: str, job: Job) -> Array:
    """Each cell or item is one value, whatever spaces it has. An empty one is missing, and is 0."""
    data = data if path_of(data) else ["" if _is_missing(item) else item for item in data]
    job = job.replaced(tokenize=False, word_characters=None, keep_lines=None)
    cells = job.documents(data, name=name)
    labels = [[" ".join(words)] if words else [] for words in cells]
    known = _numbered(in_batches(labels), cells.name, 1)
    values = np.zeros(len(labels), np.int32)
    values[np.flatnonzero(list(map(len, labels)))] = known.values
    return Array(values, Shape.of(len(labels)), known.source, known.words)


def _column(batches: Iterable[Batch], column: str, source: str) -> Iterator[Lists]:
    for batch in batches:
        if column not in batch.columns:
            raise InputError(f"{source}: it has no column {column}")
        yield Lists(batch.columns[column], batch.offsets)


def _bitext(variables: list[Variable], data: Any, given: Given, job: Job) -> dict[str, Array]:
    if len(variables) != 2 or not all(_may_be_words(v) and len(v.axes) == 2 for v in variables):
        cause = "a bitext is for two names, which are words with two indices each"
        raise OptionError(f"{option('data')}: {cause}")
    fields = [given.field_of(variable.name) for variable in variables]
    reader = job.replaced(field=[each for each in fields if each is not None]).pairs(data)
    sides: tuple[list[Lists], list[Lists]] = [], []
    emptied = 0
    for pair in reader.batches():
        is_whole = (pair[0].lengths > 0) & (pair[1].lengths > 0)
        emptied += int(np.count_nonzero(~is_whole))
        for side, own in zip(sides, pair, strict=True):
            side.append(own.filtered(is_whole.repeat(own.lengths)))
    if emptied:
        log.info("%s: pairs with an empty side, taken as two empty rows: %d", reader.name, emptied)
    pairs = zip(variables, sides, strict=True)
    return {variable.name: _numbered(side, reader.name, 2) for variable, side in pairs}


def _numbered(batches: Iterable[Lists], source: str, rank: int) -> Array:
    builder, lengths = CorpusBuilder(), []
    for batch in batches:
        builder.add(batch)
        lengths.append(batch.lengths)
    corpus = builder.corpus()
    if not corpus.size:
        raise InputError(f"{source}: it has no words")
    rows = np.concatenate(lengths)
    shape = Shape.of(len(rows), rows) if rank == 2 else Shape.of(corpus.size)
    values, words = corpus.tokens + 1, corpus.words
    if rank == 1 and rows.max() == 1 and _NO_LABEL in words:  # a column of labels
        missing = words.index(_NO_LABEL) + 1
        values = np.where(values == missing, 0, values - (values > missing))
        words = [word for word in words if word != _NO_LABEL]
    return Array(values, shape, source, words)


def in_one_vocabulary(texts: Mapping[str, Array]) -> dict[str, Array]:
    """Texts whose words are values of the same size, numbered alike, with NaN for a missing one."""
    words = list(dict.fromkeys(itertools.chain(*(text.words or () for text in texts.values()))))
    numbers = {word: number for number, word in enumerate(words, 1)} if len(texts) > 1 else {}
    merged = {}
    for name, text in texts.items():
        values = text.values
        if numbers:
            values = np.array([0, *map(numbers.__getitem__, text.words or ())], np.int32)[values]
        values = values if values.all() else np.where(values, values, np.nan)
        merged[name] = Array(values, text.shape, text.source, words)
    return merged
