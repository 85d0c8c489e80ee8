"""A dependency parser's model file. Kernels trust its indices, so each is checked on loading."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.dependency.attachments import Attachments
from unsupnlp.dependency.options import MAX_LENGTH, USES
from unsupnlp.dependency.parser import DependencyParser
from unsupnlp.dependency.tables import MAX_BARRIERS, Barriers, Bias, Table, Tables
from unsupnlp.dependency.units import Units
from unsupnlp.dependency.valence import ValenceParser
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging.induced import InducedTagger

_VERSION = 3  # version 1 has no endings, barriers or attachments
_TAGGER = "classifier"  # the tagger's field in the header, and the prefix of its arrays


def save(parser: ValenceParser, path: str | os.PathLike[str]) -> None:
    units = parser.units
    header = {"options": parser.options, "classes": units.classes, "words": units.words}
    header["endings"] = units.endings
    arrays: dict[str, Any] = {
        "arcs": parser.weights.arcs,
        "stops": parser.weights.stops,
        "roots": parser.weights.roots,
        "lengths": parser.bias.lengths,
        "crossing": np.array([parser.bias.crossing]),
        "barrier bits": parser.barriers.bits,
        "barrier factors": parser.barriers.factors,
        "nearest children": parser.attachments.nearest,
        "root shares": parser.attachments.roots,
        "ending classes": units.ending_classes,
    }
    if parser.tagger is not None:
        tagger = parser.tagger.as_file()
        header[_TAGGER] = tagger.header
        arrays |= {f"{_TAGGER} {name}": array for name, array in tagger.arrays.items()}
    arrays["word classes"] = units.word_classes
    write_model_file(path, ValenceParser.kind, _VERSION, header, arrays)


def load(path: str | os.PathLike[str]) -> DependencyParser:
    file = ModelFile.read(path, DependencyParser.kind, _VERSION)
    if "head weights" not in file.arrays:
        return _from_file(file)
    from unsupnlp.dependency.labelled import saved

    return saved.from_file(file)


def _from_file(file: ModelFile) -> ValenceParser:
    options = file.field("options", dict)
    units = _units(file)
    longest = options.get("max_length")
    file.require(type(longest) is int and 0 < longest <= MAX_LENGTH, "max_length is wrong")
    file.require(options.get("use", "") in (None, *USES), "its classes are unknown")

    def table(name: str, *shape: int) -> Table:
        return file.within(name, np.float64, shape, 1e-15, 1e15)

    count = len(units)
    weights = Tables(
        table("arcs", 2, 2, count, count), table("stops", 2, 2, count), table("roots", count)
    )
    bias = Bias(table("lengths", MAX_LENGTH), float(table("crossing", 1)[0]))
    if file.header["version"] == 1:
        barriers = Barriers.none(len(units.classes))
        attachments = Attachments.of_weights(weights, units)
    else:
        barriers = _barriers(file, len(units.classes))
        attachments = _attachments(file, len(units.classes))
    return ValenceParser(units, weights, bias, barriers, attachments, options, _tagger(file))


def _units(file: ModelFile) -> Units:
    classes = file.strings("classes")
    file.require(classes, "its classes are unknown")

    def in_classes(field: str, array: str) -> tuple[list[str], NDArray[np.int32]]:
        letters = file.field(field, list)
        file.require(all(type(each) is str for each in letters), f"{field} holds more than text")
        return letters, file.indices(array, (len(letters),), len(classes))

    words = in_classes("words", "word classes")
    if file.header["version"] == 1:
        return Units(classes, *words, [], np.zeros(0, np.int32))
    return Units(classes, *words, *in_classes("endings", "ending classes"))


def _barriers(file: ModelFile, classes: int) -> Barriers:
    count = file.size("barrier factors") // (2 * classes * classes)
    file.require(count <= MAX_BARRIERS, "it has too many barriers")
    bits = file.within("barrier bits", np.uint32, (classes,), 0, 2**MAX_BARRIERS - 1)
    factors = file.within("barrier factors", np.float64, (count, 2, classes, classes), 1e-7, 1e7)
    return Barriers(bits, factors)


def _attachments(file: ModelFile, classes: int) -> Attachments:
    nearest = file.within("nearest children", np.float64, (2, classes, classes), 0, 1.001)
    return Attachments(nearest, file.within("root shares", np.float64, (classes,), 0, 1.001))


def _tagger(file: ModelFile) -> InducedTagger | None:
    if _TAGGER not in file.header:
        return None
    arrays = file.part(f"{_TAGGER} ").arrays
    return InducedTagger.from_file(ModelFile(file.name, file.field(_TAGGER, dict), arrays))
