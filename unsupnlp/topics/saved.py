"""A topic model's file.

The counts of topics and of classes are one matrix, with a row for each word. Most are zero, so the
file has only the others, each with its place in that matrix.

Version 2 adds what a graph did. A model with no graph is still written as version 1.
"""

import os

import numpy as np

from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.spool import Flat
from unsupnlp.topics.model import Spread, TopicModel
from unsupnlp.topics.options import MAX_CLASSES, MAX_STEPS, MAX_TOPICS, PRIOR_RANGE

_PLAIN_VERSION = 1
_GRAPH_VERSION = 2
_COUNT_RANGE = 0, 1e10
# This is wider than the option's range, since HDP's alpha follows its sticks.
_ALPHA_RANGE = 1e-30, 1e6
_PRIOR_WEIGHT_RANGE = 1e-6, 1e6


def save(model: TopicModel, path: str | os.PathLike[str]) -> None:
    """Write the model to a file."""
    header = {
        "options": model.options,
        "words": model.words,
        "classes": model.class_counts.shape[1],
    }
    counts = np.hstack([model.counts, model.class_counts]).ravel()
    places = np.flatnonzero(counts)
    arrays: dict[str, Flat] = {
        "places": places.astype(np.int32),
        "counts": counts[places],
        "steps": model.transitions,
        "alpha": model.alpha,
        "beta": np.array([model.beta]),
    }
    version = _PLAIN_VERSION
    if model.spread is not None:
        version = _GRAPH_VERSION
        header["linked_words"] = model.spread.linked_words
        arrays["damping"] = np.array([model.spread.damping])
        arrays["prior_weights"] = model.spread.prior_weights
        arrays["distance_shares"] = model.spread.shares
    write_model_file(path, TopicModel.kind, version, header, arrays)


def load(path: str | os.PathLike[str]) -> TopicModel:
    """Read a model that `save` wrote. Raise `InputError` for any other file."""
    file = ModelFile.read(path, TopicModel.kind, _GRAPH_VERSION)
    words = file.strings("words")
    classes = file.field("classes", int)
    topics = file.size("alpha")
    sizes_fit = words and 0 < topics <= MAX_TOPICS and 0 <= classes <= MAX_CLASSES
    file.require(sizes_fit, "its size is out of range")

    counts = np.zeros((len(words), topics + classes), np.float32)
    shape = (file.size("places"),)
    places = file.indices("places", shape, counts.size)
    counts.ravel()[places] = file.within("counts", np.float32, shape, *_COUNT_RANGE)
    return TopicModel(
        words=words,
        counts=counts[:, :topics].copy(),
        alpha=file.within("alpha", np.float64, (topics,), *_ALPHA_RANGE),
        beta=float(file.within("beta", np.float64, (1,), *PRIOR_RANGE)[0]),
        class_counts=counts[:, topics:].copy(),
        transitions=file.within("steps", np.float32, (classes + 2, classes + 2), *_COUNT_RANGE),
        options=file.field("options", dict),
        spread=_spread(file, len(words)) if file.header["version"] == _GRAPH_VERSION else None,
    )


def _spread(file: ModelFile, words: int) -> Spread:
    return Spread(
        damping=float(file.within("damping", np.float64, (1,), 0, 1)[0]),
        prior_weights=file.within("prior_weights", np.float32, (words,), *_PRIOR_WEIGHT_RANGE),
        linked_words=file.field("linked_words", int),
        shares=file.within("distance_shares", np.float64, (MAX_STEPS + 1,), 0, 1),
    )
