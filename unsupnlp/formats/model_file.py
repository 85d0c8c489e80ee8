"""The model file: one `.npz` of plain arrays, with a JSON header. Checkpoints use it too."""

import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from unsupnlp.errors import InputError
from unsupnlp.formats.output import whole_file
from unsupnlp.spool import Flat, Spool, chunks

_HEADER = "header"
# What zipfile, numpy and json raise between them on bytes that they did not write.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def write_model_file(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Flat],
    *,
    compress: bool = True,
) -> None:
    """Write the file whole or not at all. The same content gives the same bytes."""
    text = json.dumps({"kind": kind, "version": version, **header}, ensure_ascii=False)
    write_arrays(path, {_HEADER: np.frombuffer(text.encode(), np.uint8), **arrays}, compress)


def write_arrays(path: str | os.PathLike[str], members: Mapping[str, Flat], compress: bool) -> None:
    """A plain `.npz`, as `numpy.load` opens it."""
    with whole_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            member = zipfile.ZipInfo(f"{name}.npy")  # dated 1980, not now
            member.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            with archive.open(member, "w", force_zip64=True) as stream:
                _write_array(stream, array)


def _write_array(stream: IO[bytes], array: Flat) -> None:
    if not isinstance(array, Spool):
        return np.lib.format.write_array(stream, np.ascontiguousarray(array), allow_pickle=False)
    header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(stream, header)
    stream.writelines(part.data for part in chunks(array))


@dataclass(frozen=True)
class ModelFile:
    """A file's content. Each accessor checks what it returns, and else says the file is damaged."""

    name: str
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, path: str | os.PathLike[str], kind: str, version: int) -> "ModelFile":
        """Read a file of this kind, whose format is no newer than `version`."""
        name = os.fspath(path)
        arrays = _read_arrays(name)
        file = cls(name, _header(name, arrays), arrays)
        found_kind, found_version = file.header["kind"], file.header["version"]
        if found_kind != kind:
            raise InputError(f"{name}: its kind is {found_kind}, and the kind {kind} is needed")
        file.require(type(found_version) is int and found_version > 0, "its version is no number")
        if found_version > version:
            raise InputError(
                f"{name}: a newer unsupnlp wrote this {kind} (format {found_version}; "
                f"this one reads up to {version}); upgrade unsupnlp"
            )
        return file

    def require(self, condition: object, fault: str) -> None:
        if not condition:
            raise InputError(f"{self.name}: the file is damaged: {fault}")

    def field(self, name: str, kind: type) -> Any:
        self.require(type(self.header.get(name)) is kind, f"{name} is missing from its header")
        return self.header[name]

    def strings(self, name: str) -> list[str]:
        """A list of distinct strings from the header."""
        values: list[str] = self.field(name, list)
        self.require(all(type(value) is str for value in values), f"{name} holds more than text")
        self.require(len(set(values)) == len(values), f"{name} repeats an entry")
        return values

    def size(self, name: str) -> int:
        """For an array whose shape nothing else decides."""
        return self.arrays[name].size if name in self.arrays else 0

    def array(self, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> NDArray[Any]:
        """An array of finite numbers, none of them negative."""
        self.require(name in self.arrays, f"{name} is missing")
        array = self.arrays[name]
        self.require(array.dtype == dtype, f"{name} holds {array.dtype}")
        self.require(array.shape == shape, f"{name} has shape {array.shape}, not {shape}")
        self.require((np.isfinite(array) & (array >= 0)).all(), f"{name} is out of range")
        self.require(array.flags.c_contiguous, f"{name} is not stored by rows")
        return array

    def within(
        self, name: str, dtype: DTypeLike, shape: tuple[int, ...], least: float, most: float
    ) -> NDArray[Any]:
        array = self.array(name, dtype, shape)
        self.require(((array >= least) & (array <= most)).all(), f"{name} is out of range")
        return array

    def probabilities(self, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
        return self.within(name, np.float32, shape, 0, 1.001)

    def offsets(self, name: str, count: int, least: int = 0) -> NDArray[np.int64]:
        """Where each of `count` lists starts and the last ends. Each has at least `least` items."""
        offsets = self.array(name, np.int64, (count + 1,))
        self.require(
            offsets[0] == 0 and (np.diff(offsets) >= least).all(), f"{name} is out of order"
        )
        return offsets

    def part(self, prefix: str) -> "ModelFile":
        """The arrays whose names have this prefix, without it."""
        names = [name for name in self.arrays if name.startswith(prefix)]
        arrays = {name.removeprefix(prefix): self.arrays[name] for name in names}
        return ModelFile(self.name, self.header, arrays)

    def indices(self, name: str, shape: tuple[int, ...], count: int) -> NDArray[np.int32]:
        return self.within(name, np.int32, shape, 0, count - 1)


def kind_of(path: str | os.PathLike[str]) -> str:
    """What a model file holds, such as "tagger"."""
    name = os.fspath(path)
    return str(_header(name, _read_arrays(name, only=f"{_HEADER}.npy"))["kind"])


def _header(name: str, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    try:
        header = json.loads(arrays.pop(_HEADER).tobytes())
        return {**header, "kind": header["kind"], "version": header["version"]}
    except (KeyError, *_DAMAGE) as error:
        raise InputError(f"{name}: not a file that unsupnlp saved: it has no header") from error


def _read_arrays(name: str, only: str | None = None) -> dict[str, NDArray[Any]]:
    try:
        with open(name, "rb") as file:
            if file.read(2) != b"PK":
                raise InputError(f"{name}: not a file that unsupnlp saved")
            try:
                with zipfile.ZipFile(file) as archive:
                    return {
                        member.removesuffix(".npy"): _read_array(archive, member)
                        for member in archive.namelist()
                        if only in (None, member)
                    }
            except _DAMAGE as error:
                raise InputError(f"{name}: the file is damaged or cut short ({error})") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


def _read_array(archive: zipfile.ZipFile, member: str) -> NDArray[Any]:
    # Each other method has errors of its own, and Python adds methods.
    if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member} is packed by an unknown method")
    with archive.open(member) as stream:
        array = np.lib.format.read_array(stream, allow_pickle=False)
        if stream.read(1):  # reading to the end is also what makes zipfile compare checksums
            raise ValueError(f"{member} is longer than its shape")
        return array
