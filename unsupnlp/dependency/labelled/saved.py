"""The file of a parser that learned from labels: that of its tagger, with more beside it."""

import numpy as np

from unsupnlp._ext.dependency.arcs import SLOTS, product_weights
from unsupnlp.dependency.labelled.heads import SIBLINGS_SHAPE, HeadModel
from unsupnlp.dependency.labelled.parser import LabelledParser
from unsupnlp.dependency.labelled.summary import arcs_shape
from unsupnlp.dependency.options import ENCODED_VERSION, LABELLED_VERSION, MAX_LENGTH
from unsupnlp.formats.dictionary import UPOS
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.formats.sources import Path
from unsupnlp.tagging.encoded.embedding import DIMENSIONS
from unsupnlp.tagging.labelled import saved
from unsupnlp.tagging.labelled.classifier import packed


def save(parser: LabelledParser, path: Path) -> None:
    header, arrays = saved.content(parser.tagger)
    header |= {"options": parser.options, "relations": parser.relation_model.names}
    arrays |= saved.classifier_arrays(parser.relation_model, "relation")
    arrays["head weights"] = packed(parser.head_model.weights)
    arrays["sibling weights"] = packed(parser.head_model.siblings)
    arrays["arcs"] = parser.arcs
    version = LABELLED_VERSION if parser.encoder is None else ENCODED_VERSION
    write_model_file(path, parser.kind, version, header, arrays)


def from_file(file: ModelFile) -> LabelledParser:
    tagger, relations = saved.from_file(file), file.strings("relations")
    file.require(tagger.max_length <= MAX_LENGTH, "max_length is out of range")
    file.require(UPOS.issuperset(tagger.tags), "a tag is no UPOS")
    dimensions = 0 if tagger.encoder is None else DIMENSIONS
    size = file.size("head weights")
    places = size - SLOTS - product_weights(dimensions)
    file.require(places > 0 and places.bit_count() == 1, "head weights has a wrong size")
    head_model = HeadModel(
        saved.weights_in(file, "head weights", (size,)),
        saved.weights_in(file, "sibling weights", SIBLINGS_SHAPE),
    )
    relation_model = saved.classifier_in(file, "relation", relations, 2 * dimensions)
    arcs = file.array("arcs", np.int32, arcs_shape(len(relations)))
    return LabelledParser(tagger, head_model, relation_model, arcs, tagger.options)
