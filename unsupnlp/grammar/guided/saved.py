"""The part of a parser's model file that has its classifier. Each shape is checked on loading."""

import dataclasses
from typing import Any

import numpy as np

from unsupnlp.formats.model_file import ModelFile
from unsupnlp.grammar.guided.classifier import Member, SpanClassifier
from unsupnlp.grammar.guided.network import Network, Sizes
from unsupnlp.grammar.guided.parser import GuidedParser
from unsupnlp.grammar.guided.words import WordFeatures
from unsupnlp.grammar.parser import Parser
from unsupnlp.tagging.labelled.classifier import packed
from unsupnlp.tagging.labelled.saved import lexicon_arrays, lexicon_in, weights_in

_MAX_SIZE = 1024
_MAX_LAYERS = 8


def classifier_arrays(parser: Parser) -> dict[str, Any]:
    """What the file needs beside the parser's grammars: nothing, if it has no classifier."""
    if not isinstance(parser, GuidedParser):
        return {}
    classifier = parser.classifier
    arrays = {
        "sizes": np.array(dataclasses.astuple(classifier.network.sizes), np.int32),
        "keys": classifier.words.keys,
        **lexicon_arrays(classifier.words.classes),
    }
    for number, member in enumerate(classifier.members, 1):
        arrays[f"{number} weights"] = packed(member.weights)
        arrays[f"{number} embeddings"] = packed(member.embeddings)
    return {f"classifier {name}": array for name, array in arrays.items()}


def with_classifier(base: Parser, whole: ModelFile) -> Parser:
    """The parser that the file's classifier guides, or `base` if it has none."""
    file = whole.part("classifier ")
    if not file.arrays:
        return base
    sizes = Sizes(*file.within("sizes", np.int32, (4,), 1, _MAX_SIZE).tolist())
    is_padded = sizes.embedding % 8 == sizes.lstm % 8 == sizes.span % 8 == 0
    file.require(is_padded and sizes.layers <= _MAX_LAYERS, "its classifier's sizes are wrong")
    keys = file.array("keys", np.uint32, (max(1, file.size("keys")),))
    words = WordFeatures(lexicon_in(file), keys)
    file.require(words.context_width, "its classifier has no classes")
    network = Network(base.rules, words.context_width, sizes)
    members = [
        Member(
            weights_in(file, f"{number + 1} weights", (network.size,)),
            weights_in(file, f"{number + 1} embeddings", (len(keys), sizes.embedding)),
        )
        for number in range(len(base.grammars))
    ]
    return GuidedParser.over(base, SpanClassifier(network, words, members))
