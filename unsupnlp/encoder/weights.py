"""An encoder's weights, each read from its safetensors file when it is asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from unsupnlp.encoder.files import WEIGHTS, Files

_PIECES = "embeddings.word_embeddings.weight"
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}
_TYPES = "F16", "F32", "F64"
_ROWS_PER_MAPPING = 64  # reading a row maps in the pages around it too, until the file is closed


class Weights:
    """Names are those of a bare BERT. In the file, they may follow a prefix such as `roberta.`."""

    def __init__(self, files: Files, width: int) -> None:
        self._files, self._width, self._path = files, width, files.path(WEIGHTS)
        try:
            opened: Any = safe_open(self._path, "numpy", backend="pread")
        except (OSError, SafetensorError) as error:
            raise files.unreadable(WEIGHTS, error) from error
        self._file = opened
        names: list[str] = self._file.keys()
        prefix = next((name.removesuffix(_PIECES) for name in names if name.endswith(_PIECES)), "")
        self._names = {_modern(name.removeprefix(prefix)): name for name in names}
        self._table = self._checked(_PIECES, None, width)
        self.pieces: int = self._file.get_slice(self._table).get_shape()[0]
        """How many the vocabulary has."""

    def array(self, name: str, *shape: int | None) -> NDArray[np.float32]:
        """None in the `shape` stands for any size."""
        return self._finite(self._file.get_tensor(self._checked(name, *shape)), name)

    def embeddings(self, pieces: NDArray[np.int32]) -> NDArray[np.float32]:
        """Rows of a table that is most of the file, and is never read whole."""
        rows = np.empty((len(pieces), self._width), np.float32)
        for first in range(0, len(pieces), _ROWS_PER_MAPPING):
            with safe_open(self._path, "numpy") as mapped:
                table = mapped.get_slice(self._table)
                for row, piece in enumerate(pieces[first:][:_ROWS_PER_MAPPING].tolist(), first):
                    rows[row] = table[piece : piece + 1][0]
        return self._finite(rows, _PIECES)

    def _finite(self, array: NDArray[np.floating], name: str) -> NDArray[np.float32]:
        if not np.isfinite(array).all():
            raise self._files.unreadable(WEIGHTS, f"{name} holds more than finite numbers")
        return array.astype(np.float32, copy=False)

    def _checked(self, name: str, *shape: int | None) -> str:
        """Its name in the file."""
        if name not in self._names:
            raise self._files.unreadable(WEIGHTS, f"it has no {name}")
        stored = self._file.get_slice(self._names[name])
        found, kind = stored.get_shape(), stored.get_dtype()
        fits = (
            size == wanted if wanted else size > 0
            for size, wanted in zip(found, shape, strict=True)
        )
        if len(found) != len(shape) or not all(fits):
            raise self._files.unreadable(WEIGHTS, f"{name} has the wrong shape, {found}")
        if kind not in _TYPES:
            raise self._files.unreadable(WEIGHTS, f"{name} is {kind}, not {' or '.join(_TYPES)}")
        return self._names[name]


def _modern(name: str) -> str:
    for old, new in _OLD_NAMES.items():
        name = name.replace(old, new)
    return name
