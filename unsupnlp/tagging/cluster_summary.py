"""What a clustering has learned, as rows and as the lines of `unsupnlp show`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from unsupnlp.tagging.clustering import Clustering

_SHOWN = 12


def summary(clustering: Clustering) -> list[dict[str, Any]]:
    """A row for each class, with its number of words and the commonest of them."""
    rows = []
    for number, name in enumerate(clustering.names):
        members = np.flatnonzero(clustering.classes == number)
        commonest = [clustering.words[word] for word in members[:_SHOWN]]
        rows.append({"class": name, "types": len(members), "words": commonest})
    return rows


def describe(clustering: Clustering) -> Iterator[str]:
    yield f"A clustering: {len(clustering.names)} classes, {len(clustering.words):,} words"
    yield ""
    for row in summary(clustering):
        yield f"{row['class']} ({row['types']:,})  {'  '.join(row['words'])}"
