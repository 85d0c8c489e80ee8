import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.chart import PlainGrammar
from unsupnlp._ext.grammar.forest import Forest

def candidate_forest(
    grammar: PlainGrammar,
    likely: object,
    offsets: NDArray[np.int64],
    threshold: float,
    exponents: tuple[float, float, float],
    most_edges: int,
) -> tuple[Forest | None, NDArray[np.bool_]]: ...
