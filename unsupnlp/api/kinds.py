"""The one table of the kinds of model."""

import importlib
import os
from typing import Any

from unsupnlp.errors import InputError

# A model file's kind, and the module and the name of its class. Only one that is used is imported.
KINDS = {
    "tagger": ("tagging.tagger", "Tagger"),
    "clustering": ("tagging.clustering", "Clustering"),
    "aligner": ("alignment.aligner", "Aligner"),
    "grammar": ("grammar.parser", "Parser"),
    "dependency parser": ("dependency.parser", "DependencyParser"),
    "topic model": ("topics.model", "TopicModel"),
    "language model": ("language_model.model", "LanguageModel"),
    "posterior": ("compiler.posterior", "Posterior"),
}


def class_of(kind: str) -> Any:
    module, name = KINDS[kind]
    return getattr(importlib.import_module(f"unsupnlp.{module}"), name)


def load(path: str | os.PathLike[str]) -> Any:
    """Open a saved model of any kind, and return it as a `Tagger`, a `Parser`, and so on.

    A class's own `load` does the same, and refuses a file of another kind.
    """
    from unsupnlp.formats.model_file import kind_of

    if (kind := kind_of(path)) not in KINDS:
        raise InputError(f"{os.fspath(path)}: this is a {kind}, and not a model that can be shown")
    return class_of(kind).load(path)
