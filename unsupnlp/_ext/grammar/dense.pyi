import numpy as np
from numpy.typing import NDArray

_Values = NDArray[np.float32]

def product(left: _Values, right: _Values) -> _Values: ...
def add_outer_products(left: _Values, right: _Values, out: _Values) -> None: ...
def softmax(scores: _Values, biases: _Values, first: int, count: int) -> None: ...
def embedded(embeddings: _Values, features: NDArray[np.int32]) -> _Values: ...
def adagrad_step(
    embeddings: _Values,
    squares: _Values,
    features: NDArray[np.int32],
    gradients: _Values,
    rate: float,
) -> None: ...
def adam_step(
    weights: _Values,
    moments: _Values,
    gradient: _Values,
    rate: float,
    momentum: float,
    memory: float,
    decay: float,
) -> None: ...
