"""A posterior's file."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.compiler.estimates import Estimate
from unsupnlp.compiler.inputs.arrays import Shape
from unsupnlp.compiler.posterior import Posterior
from unsupnlp.formats.model_file import ModelFile, write_model_file
from unsupnlp.formats.sources import Path

_VERSION = 1
_OF_ALL = ("updates", "words", "chains", "sweeps", "r_hat", "options")
_OF_EACH = ("lowers", "sizes", "is_distribution", "r_hat")


def save(posterior: Posterior, path: Path) -> None:
    header: dict[str, Any] = {name: getattr(posterior, name) for name in _OF_ALL}
    header["estimates"] = {}
    arrays: dict[str, NDArray[Any]] = {}
    for name, estimate in posterior.estimates.items():
        header["estimates"][name] = {key: getattr(estimate, key) for key in _OF_EACH}
        own = {key: getattr(estimate, key) for key in ("mean", "deviation", "draws")}
        own |= {f"starts{axis}": starts for axis, starts in enumerate(estimate.shape.starts)}
        arrays |= {f"{name}.{key}": array for key, array in own.items() if array is not None}
    write_model_file(path, Posterior.kind, _VERSION, header, arrays)


def fields(path: Path) -> dict[str, Any]:
    file = ModelFile.read(path, Posterior.kind, _VERSION)
    found = {name: file.field(name, int) for name in ("chains", "sweeps")}
    found |= {name: file.field(name, dict) for name in ("updates", "words", "options", "estimates")}
    file.require(_are(str, list(found["updates"].values())), "an update is no text")
    file.require(all(_are(str, own) for own in found["words"].values()), "a word is no text")
    for name, header in found["estimates"].items():
        file.require(type(header) is dict and name in found["updates"], f"{name} is not described")
        own = ModelFile(file.name, header, file.part(f"{name}.").arrays)
        found["estimates"][name] = _estimate(own, (found["chains"], found["sweeps"]))
    return found | {"r_hat": _r_hat(file)}


def _are(kind: type, items: Any) -> bool:
    return type(items) is list and all(type(item) is kind for item in items)


def _r_hat(file: ModelFile) -> float | None:
    value = file.header.get("r_hat")
    file.require(
        value is None or (type(value) is float and math.isfinite(value)), "R-hat is no number"
    )
    return value


def _estimate(file: ModelFile, runs: tuple[int, int]) -> Estimate:
    lowers, sizes = file.field("lowers", list), file.field("sizes", list)
    file.require(
        _are(int, lowers) and _are(str, sizes) and len(lowers) == len(sizes), "an axis is wrong"
    )
    shape = Shape()
    for axis in range(len(lowers)):
        shape = Shape((*shape.starts, file.offsets(f"starts{axis}", shape.size)))
    mean, draws = file.arrays.get("mean", np.array(np.nan)), file.arrays.get("draws")
    is_finite = mean.dtype == np.float64 and np.isfinite(mean).all()
    file.require(is_finite and mean.shape == (shape.size,), "a mean is wrong")
    deviation = (
        file.array("deviation", np.float64, mean.shape) if "deviation" in file.arrays else None
    )
    if draws is not None:
        is_numbers = draws.dtype in (np.int32, np.float64) and np.isfinite(draws).all()
        file.require(
            is_numbers and draws.shape[:2] == runs and min(runs) > 0, "some draws are wrong"
        )
    is_distribution = file.field("is_distribution", bool)
    return Estimate(mean, shape, lowers, sizes, is_distribution, deviation, draws, _r_hat(file))
