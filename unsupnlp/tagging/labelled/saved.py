"""The file of a tagger that learned from labels. Kernels trust its shapes, so each is checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.shared.build import padded_width
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.formats.sources import Path
from unsupnlp.tagging.encoded.embedding import DIMENSIONS, Embedding
from unsupnlp.tagging.labelled.classifier import LARGEST_PACKED, Classifier, Table, packed, unpacked
from unsupnlp.tagging.labelled.dictionary import Dictionary
from unsupnlp.tagging.labelled.lexicon import TRAITS, Lexicon
from unsupnlp.tagging.labelled.model import TagModel
from unsupnlp.tagging.labelled.tagger import LabelledTagger
from unsupnlp.tagging.options import ENCODED_VERSION, LABELLED_VERSION, MAX_LENGTH, MAX_TAGS

Arrays = dict[str, NDArray[Any]]


def save(tagger: LabelledTagger, path: Path) -> None:
    version = LABELLED_VERSION if tagger.encoder is None else ENCODED_VERSION
    write_model_file(path, tagger.kind, version, *content(tagger))


def content(tagger: LabelledTagger) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays."""
    model = tagger.model
    header = {
        "options": tagger.options,
        "tags": tagger.tags,
        "column": tagger.column,
        "words": tagger.words,
        "dictionary": model.dictionary.entries,
    }
    arrays: Arrays = {"counts": tagger.counts, "pairs": tagger.pairs}
    arrays |= lexicon_arrays(model.lexicon)
    if model.embedding is not None:
        record, axes = model.embedding.content()
        header, arrays = header | record, arrays | axes
    return header, arrays | classifier_arrays(model.classifier, "tag")


def lexicon_arrays(lexicon: Lexicon) -> Arrays:
    return {f"lexicon {name}": array for name, array in lexicon.__getstate__().items()}


def classifier_arrays(classifier: Classifier, name: str) -> Arrays:
    return {
        f"{name} keys": classifier.keys,
        f"{name} weights": packed(classifier.weights),
        f"{name} transitions": packed(classifier.transitions),
    }


def weights_in(file: ModelFile, name: str, shape: tuple[int, ...]) -> Table:
    return unpacked(file.within(name, np.uint16, shape, 0, LARGEST_PACKED))


def classifier_in(file: ModelFile, name: str, names: list[str], dimensions: int) -> Classifier:
    file.require(0 < len(names) <= MAX_TAGS, "its size is out of range")
    file.require(all(each.split() == [each] for each in names), f"a {name} is not one word")
    keys = file.array(f"{name} keys", np.uint32, (file.size(f"{name} keys"),))
    file.require(len(keys), f"{name} keys is empty")
    width = padded_width(len(names))
    weights = weights_in(file, f"{name} weights", (dimensions + len(keys), width))
    transitions = weights_in(file, f"{name} transitions", (len(names), width))
    return Classifier(names, keys, weights, transitions)


def from_file(file: ModelFile) -> LabelledTagger:
    tags, words, options = file.strings("tags"), file.strings("words"), file.field("options", dict)
    longest, column = options.get("max_length"), file.header.get("column")
    file.require(type(longest) is int and 0 < longest <= MAX_LENGTH, "max_length is out of range")
    file.require(words and (column is None or type(column) is str), "its header is not whole")
    entries = file.field("dictionary", dict)
    fits = all(type(own) is list and all(map(tags.__contains__, own)) for own in entries.values())
    file.require(fits, "its dictionary has other tags")
    lexicon = lexicon_in(file)
    embedding = Embedding.saved_in(file) if "encoder" in file.header else None
    dimensions = lexicon.contexts.shape[1] + (0 if embedding is None else DIMENSIONS)
    classifier = classifier_in(file, "tag", sorted(tags), dimensions)
    counts = file.array("counts", np.int32, (len(words), len(tags)))
    pairs = file.array("pairs", np.int32, (len(tags) + 1, len(tags) + 1))
    model = TagModel(lexicon, classifier, Dictionary(entries), embedding)
    return LabelledTagger(tags, words, counts, pairs, model, column, longest, options)


def lexicon_in(whole: ModelFile) -> Lexicon:
    file = whole.part("lexicon ")
    keys, entries = file.size("keys"), file.size("traits") // len(TRAITS)
    file.require(keys and entries, "its lexicon is empty")
    return Lexicon(
        file.array("keys", np.uint32, (keys,)),
        file.indices("entries", (keys,), entries),
        file.array("traits", np.uint32, (entries, len(TRAITS))),
        file.array("contexts", np.uint8, (entries, file.size("contexts") // entries)),
    )
