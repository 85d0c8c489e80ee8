"""Independent runs of one ladder: which to keep, and whether they have mixed."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.training.trace import Record

log = logging.getLogger(__name__)

MAX_CHAINS = 64


@dataclass(frozen=True)
class End:
    """Where a chain ended, and its part of the trace."""

    state: Any
    records: list[Record]

    @property
    def log_likelihood(self) -> float:
        return float(self.records[-1]["log_likelihood"]) if self.records else -math.inf

    @property
    def last_stage(self) -> list[Record]:
        return (
            self.records[len(self.records) - self.records[-1]["iteration"] :]
            if self.records
            else []
        )


def likeliest(ends: Sequence[End]) -> End:
    best = max(ends, key=lambda end: end.log_likelihood)
    if len(ends) > 1 and best.records:
        chain = best.records[-1].get("chain")
        log.info("keeping %s, the likeliest", f"chain {chain}" if chain else "the consensus")
    return best


def r_hat(ends: Sequence[End]) -> float | None:
    """Split R-hat (Gelman et al. 2013) of the log-likelihood, over the last stage's second half.

    It is None if that is too short, or does not vary.
    """
    length = min(len(end.last_stage) for end in ends) // 4
    if length < 2:
        return None
    values = [[record["log_likelihood"] for record in end.records[-2 * length :]] for end in ends]
    return split_r_hat(np.array(values))


def split_r_hat(draws: NDArray[Any]) -> float | None:
    """Of draws by chain and iteration. If each is an array, it is the largest of any element."""
    if (length := draws.shape[1] // 2) < 2:
        return None
    halves = draws[:, -2 * length :].reshape(2 * len(draws), length, math.prod(draws.shape[2:]))
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    between = halves.mean(axis=1).var(axis=0, ddof=1)
    ratios = between[within > 0] / within[within > 0]
    return math.sqrt((length - 1) / length + ratios.max()) if len(ratios) else None
