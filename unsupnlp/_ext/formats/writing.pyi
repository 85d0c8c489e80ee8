from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Strings

def join_rows(
    columns: list[Any],
    offsets: NDArray[np.int64],
    separator: bytes,
    between: bytes,
    ending: bytes,
    others: Any,
) -> tuple[bytes, NDArray[np.int64]]: ...
def join_trees(
    words: Strings, tags: Strings, offsets: NDArray[np.int64], brackets: Any
) -> bytes: ...
