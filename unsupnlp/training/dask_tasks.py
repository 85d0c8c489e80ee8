"""What travels to a dask worker, and what runs there."""

import pickle
from functools import cached_property
from typing import Any

import cloudpickle
import numpy as np

from unsupnlp.errors import InputError
from unsupnlp.training.build import build
from unsupnlp.training.sharding import Adder


class Box:
    """A pickled value, which only a task opens. dask neither looks inside nor copies it.

    If it `has_failed`, the value is an error. So any error that dask raises is the cluster's own.
    """

    def __init__(self, value: Any, has_failed: bool = False) -> None:
        self.data = np.frombuffer(cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
        self.has_failed = has_failed

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data, "has_failed": self.has_failed}

    def __sizeof__(self) -> int:
        return len(self.data)

    def opened(self) -> Any:
        value = pickle.loads(self.data.data)
        if self.has_failed:
            raise value
        return value

    @cached_property
    def value(self) -> Any:
        """Opened once for all the tasks of a worker."""
        return self.opened()


def run(expected_build: str, is_list: bool, function: Box, shared: Box, *items: Box) -> Box:
    """`function(shard, *shared)`, where the shard is the one item, or the list of them."""
    try:
        if build() != expected_build:
            raise other_build("a worker", build())
        values = [item.opened() for item in items]
        result = function.value(values if is_list else values[0], *shared.value)
    except Exception as error:
        return Box(error, has_failed=True)
    return Box(result)


def add_each(results: list[Any], *adders: Adder) -> list[Any]:
    """Each result has an item for each adder, and so has their sum."""
    return [add([result[place] for result in results]) for place, add in enumerate(adders)]


def other_build(where: str, found: object) -> InputError:
    return InputError(f"{where} has {found}, and this is {build()}; the results would differ")
