"""A language model's file."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.language_model.grams import FIRST_WORD, Numbers
from unsupnlp.language_model.model import LanguageModel
from unsupnlp.language_model.options import MAX_ORDER, UNITS

_VERSION = 1
_MAX_COST = 1000


def save(model: LanguageModel, path: str | os.PathLike[str]) -> None:
    header = {"options": model.options, "words": model.words, "order": len(model.keys)}
    tables: dict[str, list[NDArray[Any]]] = {
        "keys": model.keys,
        "costs": model.costs,
        "backoffs": model.backoffs,
    }
    arrays = {
        f"{name} {order}": array
        for name, levels in tables.items()
        for order, array in enumerate(levels, 1)
    }
    write_model_file(path, LanguageModel.kind, _VERSION, header, arrays, compress=False)


def load(path: str | os.PathLike[str]) -> LanguageModel:
    file = ModelFile.read(path, LanguageModel.kind, _VERSION)
    words = file.strings("words")
    order = file.field("order", int)
    options = file.field("options", dict)
    file.require(0 < order <= MAX_ORDER and options.get("unit") in UNITS, "its options are wrong")
    symbols = FIRST_WORD + len(words)
    contexts = 1
    keys: list[Numbers] = []
    costs, backoffs = [], []
    for n in range(1, order + 1):
        size = symbols if n == 1 else max(1, file.size(f"keys {n}"))
        keys.append(file.within(f"keys {n}", np.int64, (size,), 0, contexts * symbols - 1))
        file.require((np.diff(keys[-1]) > 0).all(), f"keys {n} is out of order")
        costs.append(file.within(f"costs {n}", np.float32, (size,), 0, _MAX_COST))
        if n < order:
            backoffs.append(file.within(f"backoffs {n}", np.float32, (size,), 0, _MAX_COST))
        contexts = size
    return LanguageModel(words, keys, costs, backoffs, options)
