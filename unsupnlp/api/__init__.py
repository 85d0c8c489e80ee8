"""The functions of `import unsupnlp`, and where each of its names lives."""

import importlib
from typing import Any

from unsupnlp.api.kinds import KINDS

_HOMES = {
    "api.kinds": ["load"],
    "api.links": ["subwords", "symmetrize"],
    "api.projection": ["project"],
    "api.scores": ["score_heads", "score_links", "score_tags", "score_topics", "score_trees"],
    "api.sentences": ["convert", "read", "tokenize", "write"],
    "errors": ["InputError", "OptionError"],
    "formats.sentence": ["Sentence"],
    "model": ["Model"],
}


def public(name: str) -> Any:
    """Import one of the package's public names."""
    homes = {own: home for home, names in _HOMES.items() for own in names}
    homes |= {own: home for home, own in KINDS.values()}
    return getattr(importlib.import_module(f"unsupnlp.{homes[name]}"), name)
