import numpy as np
from numpy.typing import NDArray

class PlainGrammar:
    def __init__(self, rules: object, weights: NDArray[np.float32]) -> None: ...

class Chart:
    def __init__(
        self, grammar: PlainGrammar, tags: NDArray[np.float32], least_posterior: float
    ) -> None: ...
