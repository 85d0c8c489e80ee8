"""Finds an encoder's three files, in a folder or on the Hugging Face Hub. No other is ever read."""

import functools
import hashlib
import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from unsupnlp.errors import InputError, option

log = logging.getLogger(__name__)

CONFIG, TOKENIZER, WEIGHTS = NAMES = "config.json", "tokenizer.json", "model.safetensors"
_DIGEST = "sha256:"
_PINNED = re.compile(f"[0-9a-f]{{40}}|{_DIGEST}[0-9a-f]{{64}}")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@.+)?", re.ASCII)
_NEEDED = (
    f"an encoder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}, and pickled weights are never read"
)


@dataclass(frozen=True)
class Files:
    name: str
    revision: str
    folder: Path | None
    """None for a model on the Hub, each of whose files is fetched when it is asked for."""

    def path(self, file: str) -> Path:
        return self.folder / file if self.folder else _download(self.name, self.revision, file)

    def unreadable(self, file: str, cause: object) -> InputError:
        return InputError(f"{self.name}: its {file} cannot be used: {cause}")


def is_pinned(revision: str) -> bool:
    return _PINNED.fullmatch(revision) is not None


def is_digest(value: object) -> bool:
    return isinstance(value, str) and is_pinned(value) and value.startswith(_DIGEST)


def find(name: str, revision: str | None = None) -> Files:
    """A commit is looked for on the Hub or in its cache, and a digest in a folder."""
    is_folder = os.path.exists(name) or not _HUB_NAME.fullmatch(name)
    if is_folder if revision is None else is_digest(revision):
        return _in_folder(name, revision)
    name, _, named = name.partition("@")
    # The cache keeps a commit's files in a folder that is named after it.
    return Files(name, _download(name, revision or named or None, CONFIG).parent.name, None)


def find_again(name: str, old_name: str, old_revision: str) -> Files:
    """The files at `name`, which is no folder, and must be what a model was trained with."""
    if name == old_name or is_digest(old_revision):
        return find(name, old_revision)
    if name == f"{old_name}@{old_revision}":
        return find(old_name, old_revision)
    raise InputError(f"{name}: the model was trained with another encoder, {old_name}")


def digest_of(name: str, revision: str) -> str:
    """The revision that a folder has if it holds these files."""
    return revision if is_digest(revision) else _digest(find(name, revision))


def _in_folder(name: str, revision: str | None) -> Files:
    folder = Path(os.path.abspath(name))
    if os.path.isfile(name):
        raise InputError(f"{name}: it is a file, and an encoder is a folder or a name; {_NEEDED}")
    if not os.path.isdir(name):
        remedy = f"; {option('encoder')} can say where the model's encoder is now" * bool(revision)
        raise InputError(f"{name}: there is no such folder{remedy}")
    for file in NAMES:
        if not (folder / file).is_file():
            raise InputError(f"{name}: it has no {file}; {_NEEDED}")
    digest = _digest(Files(name, "", folder))
    if revision not in (None, digest):
        raise InputError(f"{name}: these are not the files that the model was trained with")
    return Files(str(folder), digest, folder)


def _digest(files: Files) -> str:
    digest = hashlib.sha256()
    for path in map(files.path, NAMES):
        try:
            status = path.stat()
            digest.update(_file_digest(path, status.st_size, status.st_ctime_ns))
        except OSError as error:
            raise files.unreadable(path.name, error.strerror) from error
    return _DIGEST + digest.hexdigest()


@functools.lru_cache
def _file_digest(path: Path, *state: int) -> bytes:
    """Gigabytes are hashed again only if their `state` has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _check_within_reach(name: str, revision: str | None, file: str) -> None:
    """With no network, a download would try again for half a minute. This asks only once."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(name, file, revision=revision), str):
        with suppress(errors.HfHubHTTPError):  # the Hub has answered, and may only be busy
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision))


def _download(name: str, revision: str | None, file: str) -> Path:
    """A file of a commit that is in the cache takes no network."""
    from huggingface_hub import errors, hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    try:
        _check_within_reach(name, revision, file)
        if log.isEnabledFor(logging.INFO):
            return Path(hf_hub_download(name, file, revision=revision))
        with disable_progress_bars():
            return Path(hf_hub_download(name, file, revision=revision))
    except errors.RevisionNotFoundError as error:
        raise InputError(
            f"{name}: the Hugging Face Hub has no revision {revision} of it"
        ) from error
    except errors.GatedRepoError as error:
        raise InputError(
            f"{name}: the Hugging Face Hub gives it only to those it lets in"
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"{name}: no folder and no model on the Hugging Face Hub has this name"
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise InputError(f"{name}: the Hugging Face Hub has no {file} for it; {_NEEDED}") from error
    except Exception as error:  # the Hub's client passes on those of its own HTTP library
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: it is no folder, and its {file} could not be fetched from the Hugging Face "
            f"Hub; check the name and the network ({cause})"
        ) from error
