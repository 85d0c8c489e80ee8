"""A tagger's file. A parser that has its own tagger keeps the same content inside its file."""

import dataclasses
import os

import numpy as np

from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging.induced import InducedTagger
from unsupnlp.tagging.options import ENCODED_VERSION, MAX_LENGTH, MAX_TAGS
from unsupnlp.tagging.tagger import Tagger

_VERSION = 2  # 1 has no dictionary


def save(tagger: InducedTagger, path: str | os.PathLike[str]) -> None:
    file = as_file(tagger)
    write_model_file(path, InducedTagger.kind, _VERSION, file.header, file.arrays)


def load(path: str | os.PathLike[str]) -> Tagger:
    file = ModelFile.read(path, Tagger.kind, ENCODED_VERSION)
    if "tag weights" in file.arrays:
        from unsupnlp.tagging.labelled import saved

        return saved.from_file(file)
    if file.header["version"] == ENCODED_VERSION:
        from unsupnlp.tagging.encoded.tagger import EncodedTagger

        return EncodedTagger.from_file(file)
    return from_file(file)


def as_file(tagger: InducedTagger) -> ModelFile:
    """The tagger's fields under their own names: arrays as arrays, and the rest in the header."""
    fields = {
        field.name: getattr(tagger, field.name) for field in dataclasses.fields(InducedTagger)
    }
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in fields.items() if name not in arrays}
    return ModelFile(InducedTagger.kind, {"version": _VERSION, **header}, arrays)


def from_file(file: ModelFile) -> InducedTagger:
    tags, words, spellings = (file.strings(name) for name in ("tags", "words", "spellings"))
    endings = file.field("endings", dict)
    max_length = file.field("max_length", int)
    file.require(0 < len(tags) <= MAX_TAGS and words, "its size is out of range")
    file.require(all(tag.split() == [tag] for tag in tags), "a tag is not one word")
    file.require(0 < max_length <= MAX_LENGTH, "max_length is out of range")
    file.require(all(type(count) is int for count in endings.values()), "endings lack counts")
    dictionary = file.field("dictionary", dict) if file.field("version", int) > 1 else {}
    known = all(
        type(own) is list and own and all(map(tags.__contains__, own))
        for own in dictionary.values()
    )
    file.require(known, "its dictionary has other tags")
    count = len(tags)
    return InducedTagger(
        tags,
        words,
        file.probabilities("transitions", (count + 1, count + 1)),
        file.probabilities("emissions", (len(words), count)),
        file.within("sizes", np.float32, (count,), 0, 1e15),
        endings,
        spellings,
        file.array("spelling_costs", np.float32, (len(spellings), count)),
        file.array("unseen_costs", np.float32, (count,)),
        max_length,
        file.field("options", dict),
        dictionary,
    )
