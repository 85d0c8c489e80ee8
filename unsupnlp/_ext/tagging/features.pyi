import numpy as np
from numpy.typing import NDArray

SPELLING: tuple[str, ...]

def spell(words: list[str], lowered: list[str]) -> NDArray[np.uint32]: ...
def conjoin(
    attributes: NDArray[np.uint32],
    links: NDArray[np.int32],
    parts: NDArray[np.int32],
    ends: NDArray[np.int32],
    seed: int,
) -> NDArray[np.uint32]: ...

class Index:
    def __init__(self, keys: NDArray[np.uint32]) -> None: ...
    def places(self, keys: NDArray[np.uint32]) -> NDArray[np.int32]: ...
