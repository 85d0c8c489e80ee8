"""Which encoder a model uses, and the vectors that it gives."""

import dataclasses
import functools
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp.encoder import files
from unsupnlp.encoder.config import Config
from unsupnlp.errors import InputError, OptionError, option
from unsupnlp.formats.columns import Lists, Offsets
from unsupnlp.formats.model_file import ModelFile

if TYPE_CHECKING:
    from unsupnlp.encoder.running import Runner

_EXTRA = "huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"
_KEPT_IN_MEMORY = 2
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """A record that is small enough to save or to send to a cluster. Weights load on first use."""

    name: str
    """On the Hugging Face Hub, or the absolute path of a folder."""
    revision: str
    """The Hub's commit, or `sha256:` and the digest of the folder's files."""
    layer: int
    """How many layers are run."""
    width: int
    digest: str | None = dataclasses.field(default=None, compare=False, repr=False)
    """Of its files, as a saved model has it, so that a copy of them is known with no network."""

    @classmethod
    def open(
        cls,
        name: str | os.PathLike[str],
        revision: str | None = None,
        layer: int | None = None,
        *,
        depth: float = 0.5,
    ) -> "Encoder":
        """Load a folder, or a model on the Hub, whose name may end in `@revision`.

        Without a `layer`, the share `depth` of the layers is run.
        """
        _require_extra()
        found = files.find(os.fspath(name), revision)
        config = Config.read(found)
        layer = max(1, round(depth * config.layers)) if layer is None else layer
        OptionError.check_range("layer", layer, 1, config.layers)
        encoder = cls(found.name, found.revision, layer, config.width)
        encoder.load()
        return encoder

    @classmethod
    def saved_in(cls, file: ModelFile, field: str = "encoder") -> "Encoder | None":
        """The encoder whose `record` is in a model's header, if any. Nothing is loaded."""
        if file.header.get(field) is None:
            return None
        record = dict(file.field(field, dict))
        digest = record.pop("digest", None)
        types = {name: type(value) for name, value in record.items()}
        expected = {each.name: each.type for each in dataclasses.fields(cls) if each.compare}
        file.require(types == expected, f"its {field} is not described")
        file.require(digest is None or files.is_digest(digest), f"its {field} has no digest")
        encoder = cls(**record, digest=digest)
        file.require(min(encoder.layer, encoder.width) > 0, f"its {field} has no size")
        file.require(files.is_pinned(encoder.revision), f"its {field} has no revision")
        return encoder

    @property
    def record(self) -> dict[str, Any]:
        """For the header of a model file."""
        return dataclasses.asdict(self) | {"digest": self._digest()}

    def _digest(self) -> str:
        return self.digest or files.digest_of(self.name, self.revision)

    def __fspath__(self) -> str:
        """What opens it again, so that one model's `encoder` can be given to another."""
        return self.name if files.is_digest(self.revision) else f"{self.name}@{self.revision}"

    def __str__(self) -> str:
        return f"{self.name} at {self.revision}, layer {self.layer}"

    def moved_to(self, name: str | os.PathLike[str] | None) -> "Encoder":
        """The same encoder, loaded from where a user says that it now is. Any other is refused."""
        if name is None:
            return self
        _require_extra()
        if os.path.isdir(name):
            found = files.find(os.fspath(name), self._digest())
        else:
            found = files.find_again(os.fspath(name), self.name, self.revision)
        return dataclasses.replace(self, name=found.name, revision=found.revision)

    def load(self) -> "Runner":
        """Fail now if the encoder cannot be used. Later calls cost nothing."""
        with _loading:
            return _runner(self)

    def vectors(self, sentences: Lists | Iterable[Iterable[str]]) -> NDArray[np.float32]:
        """A row for each word of all the sentences: the mean of the vectors of its pieces.

        A sentence's rows are the same in any batch. Any number of threads may call this at once,
        and each call uses one core. It is fastest on some thousands of words.
        """
        lists = sentences if isinstance(sentences, Lists) else Lists.of(sentences)
        return self.load().vectors(lists)

    def piece_vectors(self, sentences: Lists) -> tuple[NDArray[np.float32], Offsets]:
        """As `vectors`, with a row for each piece; and where each word's rows start."""
        return self.load().states(sentences)


def _require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        remedy = "in a clone of unsupnlp, run: pip install '.[encoder]'"
        raise OptionError(f"{option('encoder')} needs the extra unsupnlp[encoder]; {remedy}")


@functools.lru_cache(_KEPT_IN_MEMORY)
def _runner(encoder: Encoder) -> "Runner":
    _require_extra()
    from unsupnlp.encoder.running import Runner

    found = files.find(encoder.name, encoder.revision)
    config = Config.read(found)
    if config.width != encoder.width or config.layers < encoder.layer:
        raise InputError(
            f"{encoder.name}: it has no layer {encoder.layer} of {encoder.width} units"
        )
    return Runner(found, config, encoder.layer)
