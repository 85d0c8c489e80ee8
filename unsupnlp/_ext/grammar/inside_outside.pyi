import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.tensors import RuleTable

class Scores:
    def __init__(
        self,
        forest: Forest,
        rules: RuleTable,
        lexical: NDArray[np.float32],
        word_starts: NDArray[np.int32],
        tag_starts: NDArray[np.int32],
    ) -> None: ...
    def log_likelihoods(self) -> NDArray[np.float64]: ...
    def expected_counts(
        self,
    ) -> tuple[NDArray[np.float64], NDArray[np.float32], NDArray[np.float32]]: ...
    def merge_losses(self, shares: NDArray[np.float64]) -> NDArray[np.float64]: ...
    def edge_posteriors(self, least: float) -> tuple[NDArray[np.float64], NDArray[np.float32]]: ...
