"""A dependency parser's model file. Kernels trust its indices, so each is checked on loading."""

import os
from typing import Any

import numpy as np

from unsupnlp.dependency.options import ENCODED_VERSION, MAX_LENGTH, USES
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.tables import Bias, Table, Tables
from unsupnlp.dependency.units import Units
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging.induced import InducedTagger

_VERSION = 1
_TAGGER = "classifier"  # the tagger's field in the header, and the prefix of its arrays


def save(parser: ValenceParser, path: str | os.PathLike[str]) -> None:
    units = parser.units
    header = {"options": parser.options, "classes": units.classes, "words": units.words}
    arrays: dict[str, Any] = {
        "arcs": parser.weights.arcs,
        "stops": parser.weights.stops,
        "roots": parser.weights.roots,
        "lengths": parser.bias.lengths,
        "crossing": np.array([parser.bias.crossing]),
    }
    if parser.tagger is not None:
        tagger = parser.tagger.as_file()
        header[_TAGGER] = tagger.header
        arrays |= {f"{_TAGGER} {name}": array for name, array in tagger.arrays.items()}
    arrays["word classes"] = units.word_classes
    write_model_file(path, ValenceParser.kind, _VERSION, header, arrays)


def load(path: str | os.PathLike[str]) -> DependencyParser:
    file = ModelFile.read(path, DependencyParser.kind, ENCODED_VERSION)
    if "head weights" not in file.arrays:
        return _from_file(file)
    from unsupnlp.dependency.labelled import saved

    return saved.from_file(file)


def _from_file(file: ModelFile) -> ValenceParser:
    options = file.field("options", dict)
    classes = file.strings("classes")
    words = file.field("words", list)
    longest = options.get("max_length")
    file.require(type(longest) is int and 0 < longest <= MAX_LENGTH, "max_length is wrong")
    file.require(options.get("use", "") in (None, *USES) and classes, "its classes are unknown")
    file.require(all(type(word) is str for word in words), "words holds more than text")
    units = Units(classes, words, file.indices("word classes", (len(words),), len(classes)))

    def table(name: str, *shape: int) -> Table:
        return file.within(name, np.float64, shape, 1e-15, 1e15)

    count = len(units)
    weights = Tables(
        table("arcs", 2, 2, count, count), table("stops", 2, 2, count), table("roots", count)
    )
    bias = Bias(table("lengths", MAX_LENGTH), float(table("crossing", 1)[0]))
    return ValenceParser(units, weights, bias, options, _tagger(file))


def _tagger(file: ModelFile) -> InducedTagger | None:
    if _TAGGER not in file.header:
        return None
    arrays = file.part(f"{_TAGGER} ").arrays
    return InducedTagger.from_file(ModelFile(file.name, file.field(_TAGGER, dict), arrays))
