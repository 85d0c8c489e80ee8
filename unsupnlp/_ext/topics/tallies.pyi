import numpy as np
from numpy.typing import NDArray

def document_cells(
    labels: NDArray[np.uint16], offsets: NDArray[np.int64], topics: int
) -> NDArray[np.int32]: ...
def count_values(values: NDArray[np.int32], small: NDArray[np.int64]) -> NDArray[np.int32]: ...
