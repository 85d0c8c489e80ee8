import numpy as np
from numpy.typing import NDArray

def sample_beam(
    transitions: NDArray[np.float64],
    emissions: NDArray[np.float32],
    scale: NDArray[np.float64],
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    slices: NDArray[np.float64],
    labels: NDArray[np.uint16],
    generator: np.random.Generator,
) -> None: ...
