"""What the models built on `_ext/pitman_yor/restaurant.pyx` share.

`layout` describes a franchise of restaurants to the kernel, `seating` gives the probability of a
seating, and `slice_sampling` infers its discount and strength.
"""

from unsupnlp.pitman_yor.layout import FranchiseLayout, table_counts
from unsupnlp.pitman_yor.seating import Level, Vector, log_arrangements
from unsupnlp.pitman_yor.slice_sampling import sample_scale

__all__ = [
    "FranchiseLayout",
    "Level",
    "Vector",
    "log_arrangements",
    "sample_scale",
    "table_counts",
]
