import numpy as np
from numpy.typing import NDArray

def sample_tokens(
    tags: int,
    transitions: NDArray[np.float32],
    emissions: NDArray[np.float32],
    scale: NDArray[np.float32],
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    labels: NDArray[np.uint16],
    generator: np.random.Generator,
) -> None: ...
def recount(
    tags: int,
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    old: NDArray[np.uint16] | None,
    new: NDArray[np.uint16],
    transition_counts: NDArray[np.int32],
    emission_counts: NDArray[np.int32],
) -> int: ...
