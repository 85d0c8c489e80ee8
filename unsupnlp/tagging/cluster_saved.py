"""A clustering's file."""

import os
import re

from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.tagging.cluster_options import METHODS
from unsupnlp.tagging.clustering import Clustering

_VERSION = 1


def save(clustering: Clustering, path: str | os.PathLike[str]) -> None:
    header = {"options": clustering.options, "words": clustering.words, "names": clustering.names}
    write_model_file(path, Clustering.kind, _VERSION, header, {"classes": clustering.classes})


def load(path: str | os.PathLike[str]) -> Clustering:
    file = ModelFile.read(path, Clustering.kind, _VERSION)
    words = file.strings("words")
    names = file.strings("names")
    options = file.field("options", dict)
    are_digits = all(re.fullmatch("[0-9]+", name) for name in names)
    file.require(words and are_digits, "its classes are wrong")
    file.require(options.get("method") in METHODS, "its method is unknown")
    return Clustering(words, file.indices("classes", (len(words),), len(names)), names, options)
