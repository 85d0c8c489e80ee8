"""What every scorer returns."""

import json
from collections.abc import Mapping, Sequence

from unsupnlp import __version__


class Scores(dict[str, float]):
    """Scores by name. `signature` says how they were computed, and `print` gives a table."""

    def __init__(
        self, scores: Mapping[str, float], method: Mapping[str, object], table: Sequence[str] = ()
    ) -> None:
        super().__init__({name: float(value) for name, value in scores.items()})
        parts = {**method, "unsupnlp": __version__}
        self.signature = "|".join(f"{key}:{value}" for key, value in parts.items())
        self._table = table

    def __str__(self) -> str:
        shown = {name: f"{value:.2f}" for name, value in self.items()}
        shown["signature"] = self.signature
        width = max(map(len, shown))
        return "\n".join(self._table or (f"{name:{width}}  {shown[name]}" for name in shown))

    def json(self) -> str:
        """One JSON object, with the scores and the signature."""
        return json.dumps({**self, "signature": self.signature})
