"""The part of a parser's model file that has its fragments. Each index is checked on loading."""

from typing import Any

import numpy as np

from unsupnlp.formats.model_file import ModelFile
from unsupnlp.grammar.layout import Layout, Numbers
from unsupnlp.grammar.parser import Parser
from unsupnlp.grammar.rules import FIRST_TAG
from unsupnlp.grammar.tsg.fragments import Fragments, roots_of, table_of
from unsupnlp.grammar.tsg.parser import FragmentParser

_MAX_MEAN_NODES = 10_000  # parts are shared, so a few wrong rows could spell a vast fragment


def fragment_arrays(parser: Parser) -> dict[str, Any]:
    """What the file needs beside the parser's grammars: nothing, if it has no fragments."""
    if not isinstance(parser, FragmentParser):
        return {}
    arrays: dict[str, Any] = {}
    for number, fragments in enumerate(parser.fragments, 1):
        own = {
            "rows": fragments.rows,
            "weights": fragments.weights,
            "counts": fragments.counts,
            "backoffs": fragments.backoffs,
            "stops": fragments.stops,
            "samples": np.array([fragments.samples], np.int64),
        }
        arrays |= {f"fragments {number} {name}": array for name, array in own.items()}
    return arrays


def with_fragments(base: Parser, file: ModelFile) -> Parser:
    """The parser that the file's fragments make of its grammars."""
    fragments = [
        _fragments(file.part(f"fragments {number} "), grammar.layout, len(base.lexicon.words))
        for number, grammar in enumerate(base.grammars, 1)
    ]
    return FragmentParser.over(base, fragments)


def _fragments(file: ModelFile, layout: Layout, words: int) -> Fragments:
    sites = len(layout.paths)
    rows = file.array("rows", np.int32, (file.size("rows") // 4, 4))
    count = sites + len(rows)
    file.require(_are_trees(rows, layout, words), "its fragments are wrong")
    table = table_of(rows, sites)
    file.require(table.count == count, "its fragments repeat")
    file.require(table.as_parts(np.ones(count)).mean() < _MAX_MEAN_NODES, "its fragments are vast")
    return Fragments(
        rows,
        weights=file.within("weights", np.float64, (count,), 0, 1.001),
        counts=file.within("counts", np.float64, (count,), 0, 1e12),
        backoffs=file.within("backoffs", np.float64, (sites,), 1e-20, 1.001),
        stops=file.within("stops", np.float64, (sites,), 1e-20, 1),
        samples=int(file.within("samples", np.int64, (1,), 1, 1e9)[0]),
    )


def _are_trees(rows: Numbers, layout: Layout, words: int) -> bool:
    """Whether each row is a tag with a word, or has earlier children that fit its rule."""
    rules, sites = layout.rules, len(layout.paths)
    numbers, roots, lefts, rights = rows.T
    is_earlier = np.maximum(lefts, rights) < sites + np.arange(len(rows))
    if not (is_earlier & (roots < sites) & (numbers < len(rules.parents) + words)).all():
        return False
    symbols = layout.symbols[roots_of(rows, sites)]
    own = symbols[sites:]
    is_word = numbers >= len(rules.parents)
    fits_tag = (own >= FIRST_TAG) & (own < rules.first_phrase) & (lefts == 0) & (rights == 0)
    expected = np.array([rules.parents, rules.lefts, rules.rights])[:, numbers * ~is_word]
    fits_rule = (expected == [own, symbols[lefts], symbols[rights]]).all(axis=0)
    return bool(np.where(is_word, fits_tag, fits_rule).all())
