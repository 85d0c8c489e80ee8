import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.topics.lda import TopicSampler

class SyntaxSampler:
    def __init__(
        self,
        topics: TopicSampler,
        classes: int,
        transitions: NDArray[np.int32],
        emissions: NDArray[np.int32],
        topical: NDArray[np.bool_],
        transition_prior: float,
        emission_prior: float,
        alpha_sum: float,
    ) -> None: ...
    def sweep(
        self, tokens: NDArray[np.int32], offsets: NDArray[np.int64], labels: NDArray[np.uint16]
    ) -> None: ...
