import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.substitution import Transform
from unsupnlp._ext.pitman_yor.restaurant import Franchise

class Sampler:
    log_likelihood: float
    trees: int
    accepted: int
    def __init__(self, grammar: Transform, franchise: Franchise) -> None: ...
    def sweep(
        self, trees: Forest, marks: NDArray[np.int16], generator: np.random.Generator, seated: bool
    ) -> None: ...
