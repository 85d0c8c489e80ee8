import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.formats.strings import Strings

def lines(
    names: Strings,
    symbols: NDArray[np.int64],
    costs: NDArray[np.float32],
    backoffs: NDArray[np.float32] | None,
) -> bytes: ...
