import numpy as np
from numpy.typing import NDArray

def split_lines(text: bytes) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
def have_lone_pause(
    text: bytes, spans: NDArray[np.int32], offsets: NDArray[np.int64]
) -> NDArray[np.bool_]: ...
