"""A parser's model file. Kernels trust its indices, so each one is checked on loading."""

import os
from typing import Any

import numpy as np

from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.grammar.entries import padded_numbers
from unsupnlp.grammar.grammar import Grammar
from unsupnlp.grammar.guided.saved import classifier_arrays, with_classifier
from unsupnlp.grammar.layout import Layout
from unsupnlp.grammar.lexicon import Lexicon
from unsupnlp.grammar.options import MAX_CYCLES, MAX_GRAMMARS
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.rules import FIRST_TAG, MAX_SYMBOLS, NOTHING, ROOT, Rules, rule_order
from unsupnlp.grammar.spelling import Guesser

_VERSION = 2


def save(parser: Parser, path: str | os.PathLike[str]) -> None:
    from unsupnlp.grammar.tsg.saved import fragment_arrays

    rules, lexicon = parser.rules, parser.lexicon
    header = {
        "options": parser.options,
        "grammars": len(parser.grammars),
        "labels": rules.labels,
        "first phrase": rules.first_phrase,
        "first part": rules.first_intermediate,
        "chains": rules.chains,
        "words": lexicon.words,
        "signatures": lexicon.signatures,
        "features": lexicon.guesser.names,
    }
    arrays: dict[str, Any] = {
        "rules": np.array([rules.parents, rules.lefts, rules.rights]),
        "row offsets": lexicon.offsets,
        "row tags": lexicon.tags,
        "row counts": lexicon.counts,
        "feature costs": lexicon.guesser.costs,
    }
    for number, grammar in enumerate(parser.grammars, 1):
        layout = grammar.layout
        own = {
            "sizes": layout.sizes,
            "paths": layout.paths,
            "cycles": np.array([layout.cycles], np.int32),
            "support offsets": layout.support_offsets,
            "supports": layout.supports,
            "weights": grammar.weights,
            "frequencies": grammar.frequencies,
            "ratios": grammar.ratios,
        }
        arrays |= {f"{number} {name}": array for name, array in own.items()}
    arrays |= fragment_arrays(parser) | classifier_arrays(parser)
    write_model_file(path, Parser.kind, _VERSION, header, arrays, compress=False)


def load(path: str | os.PathLike[str]) -> Parser:
    file = ModelFile.read(path, Parser.kind, _VERSION)
    rules = _rules(file)
    count = file.field("grammars", int)
    lexicon = _lexicon(file, len(rules.tags))
    file.require(0 < count <= MAX_GRAMMARS, "its number of grammars is out of range")
    grammars = [_grammar(file.part(f"{n + 1} "), rules, len(lexicon.tags)) for n in range(count)]
    base = Parser(rules, lexicon, grammars, file.field("options", dict))
    if not file.part("fragments ").arrays:
        return with_classifier(base, file)
    from unsupnlp.grammar.tsg.saved import with_fragments  # it imports scipy, which is slow

    return with_fragments(base, file)


def _is_label(label: object) -> bool:
    return type(label) is str and not {" ", "\t", "\n"} & set(label)


def _rules(file: ModelFile) -> Rules:
    labels = file.field("labels", list)
    chains = file.field("chains", list)
    phrases = file.field("first phrase", int)
    intermediates = file.field("first part", int)
    file.require(
        FIRST_TAG < phrases <= intermediates <= len(labels) <= MAX_SYMBOLS + FIRST_TAG
        and all(map(_is_label, labels))
        and all(type(chain) is list and all(map(_is_label, chain)) for chain in chains),
        "its symbols are wrong",
    )
    parents, lefts, rights = file.indices("rules", (3, len(chains)), len(labels))
    is_root = parents == ROOT
    is_phrase_rule = (parents >= phrases) & (rights < intermediates)
    file.require(
        is_root.any()
        and np.where(is_root, lefts == NOTHING, is_phrase_rule).all()
        and ((rights >= FIRST_TAG) & (lefts != ROOT)).all()
        and (rule_order(parents, lefts, rights) == np.arange(len(chains))).all(),
        "its rules are wrong",
    )
    return Rules(labels, phrases, intermediates, parents, lefts, rights, chains)


def _lexicon(file: ModelFile, tags: int) -> Lexicon:
    words, signatures, features = map(file.strings, ("words", "signatures", "features"))
    offsets = file.offsets("row offsets", len(words) + len(signatures), least=1)
    row_tags = file.indices("row tags", (offsets[-1],), tags)
    counts = file.within("row counts", np.float32, (offsets[len(words)],), 1, 1e12)
    file.require(
        features and len(set(row_tags[: len(counts)].tolist())) == tags, "a tag has no word"
    )
    guesser = Guesser(features, file.array("feature costs", np.float32, (len(features), tags)))
    return Lexicon(words, signatures, offsets, row_tags, counts, guesser)


def _grammar(file: ModelFile, rules: Rules, rows: int) -> Grammar:
    cycles = int(file.indices("cycles", (1,), MAX_CYCLES + 1)[0])
    sizes = file.within("sizes", np.int32, (len(rules.labels),), 1, 2**cycles)
    paths = file.indices("paths", (sizes.sum(),), 2**cycles)
    offsets = file.offsets("support offsets", 2 * len(rules.parents), least=1)
    supports = file.indices("supports", (offsets[-1],), 2**cycles)
    layout = Layout(rules, sizes, paths, cycles, offsets, supports)
    lists, children = layout.support_entries()
    file.require(
        (sizes[:FIRST_TAG] == 1).all()
        and (np.diff(layout.symbols * 2**cycles + paths) > 0).all()
        and (np.diff(lists * 2**cycles + supports) > 0).all()
        and (supports < sizes[children]).all(),
        "its subcategories are wrong",
    )
    return Grammar(
        layout,
        file.probabilities("weights", (layout.starts[-1],)),
        file.within("frequencies", np.float64, (len(paths),), 0, 1e12),
        file.within("ratios", np.float32, (rows, padded_numbers(layout).shape[1]), 0, 1e12),
    )
