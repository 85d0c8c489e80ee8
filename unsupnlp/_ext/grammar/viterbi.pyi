import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.grammar.forest import Forest
from unsupnlp._ext.grammar.tensors import RuleTable

def best_derivation(
    forest: Forest,
    rules: RuleTable,
    lexical: NDArray[np.float32],
    word_starts: NDArray[np.int32],
    tag_starts: NDArray[np.int32],
) -> tuple[float, NDArray[np.int32]]: ...
