import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.fragments import FragmentTable
from unsupnlp._ext.grammar.tensors import RuleTable

class Transform:
    def __init__(
        self,
        table: FragmentTable,
        rules: RuleTable,
        backoffs: NDArray[np.float64],
        stops: NDArray[np.float64],
        lexical: NDArray[np.float32],
        anchors: NDArray[np.float32],
        word_starts: NDArray[np.int32],
        tag_starts: NDArray[np.int32],
        word_numbers: NDArray[np.int32],
    ) -> None: ...
    def log_likelihoods(self, forest: Forest) -> NDArray[np.float64]: ...
    def best_derivation(self, forest: Forest) -> tuple[float, NDArray[np.int32]]: ...
