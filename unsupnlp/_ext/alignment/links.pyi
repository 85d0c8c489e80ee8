from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.grid import Grid

_Links: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]

def decode(forward: Grid, reverse: Grid, forward_share: float, threshold: float) -> _Links: ...
def posteriors_of(
    forward: Grid, reverse: Grid, forward_share: float, links: _Links
) -> NDArray[np.float32]: ...
def symmetrize(forward: _Links, reverse: _Links, method: str) -> _Links: ...
def places_among(links: _Links, wanted: _Links) -> NDArray[np.int64]: ...
