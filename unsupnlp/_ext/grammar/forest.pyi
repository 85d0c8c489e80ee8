import numpy as np
from numpy.typing import NDArray

class Forest:
    symbols: memoryview
    words: memoryview
    edge_offsets: memoryview
    edges: memoryview
    weights: memoryview | None
    def __init__(
        self,
        symbols: NDArray[np.int32],
        words: NDArray[np.int32],
        edge_offsets: NDArray[np.int32],
        edges: NDArray[np.int32],
        weights: NDArray[np.float32] | None = None,
    ) -> None: ...
    def unweighted(self) -> Forest: ...
    def tree_spans(self) -> NDArray[np.int32]: ...
    def pruned(self, posteriors: NDArray[np.float32], threshold: float) -> Forest | None: ...
    def best_edges(self, scores: NDArray[np.float32]) -> NDArray[np.int32]: ...
    def derivation(
        self, choices: NDArray[np.int32], root: int = -1
    ) -> list[tuple[int, int, int, int]]: ...
