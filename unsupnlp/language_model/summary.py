"""What a language model has learned, as rows and as the lines of `unsupnlp show`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from unsupnlp.formats.columns import Column
from unsupnlp.language_model.grams import END, START
from unsupnlp.language_model.model import LanguageModel

_SHOWN = 10


def summary(model: LanguageModel) -> list[dict[str, Any]]:
    """A row for each order, with the n-grams that have the highest joint probability."""
    rows = []
    joint_costs = np.zeros(1)
    for level, (keys, costs) in enumerate(zip(model.keys, model.costs, strict=True)):
        contexts = keys // len(model.keys[0])
        joint_costs = joint_costs[contexts] + costs
        cheapest = np.argsort(joint_costs, kind="stable")[:_SHOWN]
        places = [model.names[symbols] for symbols in model.symbols_in(level, cheapest)]
        likeliest = Column.joined(places, " ").strings()
        rows.append({"order": level + 1, "count": len(keys), "likeliest": likeliest})
        if level == 0:
            joint_costs[START] = joint_costs[END]  # a sentence starts as often as one ends
    return rows


def describe(model: LanguageModel) -> Iterator[str]:
    size = f"{len(model.words):,} {model.options['unit']}"
    yield f"A language model: order {len(model.keys)}, {size}"
    yield ""
    for row in summary(model):
        yield f"{row['order']}-grams ({row['count']:,})  {'  |  '.join(row['likeliest'])}"
