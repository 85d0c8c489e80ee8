"""Slice sampling of one bounded number, such as a hyperparameter."""

import math
from collections.abc import Callable

import numpy as np


def slice_sample(
    log_density: Callable[[float], float],
    start: float,
    bounds: tuple[float, float],
    random: np.random.Generator,
) -> float:
    """One step of Neal's (2003) sampler, whose interval starts as all of `bounds` and shrinks."""
    low, high = bounds
    height = log_density(start) - random.standard_exponential()
    while log_density(point := random.uniform(low, high)) < height:
        if point < start:
            low = point
        else:
            high = point
    return point


def sample_scale(
    log_density: Callable[[float], float],
    start: float,
    bounds: tuple[float, float],
    random: np.random.Generator,
) -> float:
    """As `slice_sample`, under a prior that is flat in the logarithm."""
    low, high = map(math.log, bounds)
    start = min(max(math.log(start), low), high)
    return math.exp(slice_sample(lambda x: log_density(math.exp(x)), start, (low, high), random))
