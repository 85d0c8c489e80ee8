import numpy as np
from numpy.typing import NDArray

_Values = NDArray[np.float32]

class Lstm:
    outputs: _Values
    last_outputs: _Values
    def __init__(
        self,
        inputs: _Values,
        biases: _Values,
        weights: _Values,
        offsets: NDArray[np.int64],
        backwards: bool,
    ) -> None: ...
    def input_gradients(self, gradients: _Values, transposed_weights: _Values) -> _Values: ...
