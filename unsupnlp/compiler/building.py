"""Generated C as a loaded library, by way of the system's compiler and the user's own cache."""

import ctypes
import hashlib
import logging
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from unsupnlp.errors import InputError

log = logging.getLogger(__name__)

# With no fused multiply-add, a sampler gives the same bytes with AVX2 and without.
_FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fPIC", "-shared"]


def library_of(text: str) -> ctypes.CDLL:
    compiler = _compiler()
    status = os.stat(compiler[0])
    version = os.path.realpath(compiler[0]), status.st_size, status.st_mtime_ns
    key = repr((text, compiler, version, _FLAGS, platform.machine()))
    path = _cache() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.so"
    if not path.exists():
        _build(text, compiler, path)
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise InputError(f"cannot load a compiled sampler ({error}); delete that file") from error


def _compiler() -> list[str]:
    try:
        name, *flags = shlex.split(os.environ.get("CC", "")) or ["cc"]
    except ValueError as error:
        raise InputError(f"CC is no command: {error}") from error
    if (path := shutil.which(name)) is None:
        remedy = "install GCC or Clang, or name one in the environment variable CC"
        raise InputError(f"a sampler needs a C compiler, and there is no {name}; {remedy}")
    return [os.path.abspath(path), *flags]


def _cache() -> Path:
    """What is in it gets run, so nobody else may write there."""
    folder = user_cache_path("unsupnlp").absolute() / "samplers"
    remedy = "XDG_CACHE_HOME can name another place"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError as error:
        raise InputError(f"cannot make the cache {folder}: {error.strerror}; {remedy}") from error
    if status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise InputError(f"others can write to the cache {folder}; {remedy}")
    return folder


def _build(text: str, compiler: list[str], path: Path) -> None:
    """The library appears whole or not at all, however many commands build it at once."""
    log.info("compiling the sampler")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, "sampler.c").write_text(text, "utf-8")
        command = [*compiler, *_FLAGS, "sampler.c", "-o", "sampler.so", "-lm"]
        result = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode:
            messages = result.stderr.decode(errors="replace").strip()
            raise InputError(f"{compiler[0]} could not compile the sampler:\n{messages:.2000}")
        with open(Path(scratch, "sampler.so"), "rb") as built:
            os.fsync(built.fileno())
        os.replace(built.name, path)
