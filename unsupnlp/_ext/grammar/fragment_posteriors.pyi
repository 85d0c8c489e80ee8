import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.substitution import Transform

def edge_posteriors(
    grammar: Transform, forest: Forest, least: float
) -> tuple[float, NDArray[np.float32]]: ...
