"""Builds the Cython kernels. UNSUPNLP_BOUNDSCHECK=1 makes them check every index."""

import copy
import os
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("UNSUPNLP_BOUNDSCHECK") == "1"
# Checked and unchecked builds share no file, so neither is ever taken for the other.
BUILD = Path("build/checked" if CHECKED else "build/unchecked")
KERNELS = Path("unsupnlp/_ext")
# Cython's code for memory views, compiled once and not into every kernel.
VIEWS = "unsupnlp._ext._views"
# One build serves Python 3.11 and every later one.
STABLE_ABI = ("Py_LIMITED_API", "0x030B0000")
# What `_ext/shared/processor.pyx` asks the processor for.
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]


def kernel(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        depends=[
            header.as_posix()
            for header in sorted({*source.parent.glob("*.h"), *KERNELS.glob("shared/*.h")})
        ],
        include_dirs=[source.parent.as_posix(), (KERNELS / "shared").as_posix(), np.get_include()],
        library_dirs=[str(Path(np.__file__).parent / "random" / "lib")],
        libraries=["npyrandom", "m"],
        define_macros=[
            STABLE_ABI,
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("UNSUPNLP_BOUNDSCHECK", str(int(CHECKED))),
        ],
        extra_compile_args=[
            "-O1" if CHECKED else "-O3",
            "-g0",
            "-fno-math-errno",
            "-fno-wrapv",
            "-Wno-psabi",
            "-Wno-unused-const-variable",  # docstrings, which the stable ABI has no place for
        ],
        py_limited_api=True,
    )


def has_vector_code(extension: Extension) -> bool:
    return '#include "simd.h"' in Path(extension.sources[0]).read_text("utf-8")


def for_avx2(extension: Extension) -> Extension:
    """The same kernel for newer processors, in a folder `avx2` beside it (see _ext/__init__.py)."""
    *package, name = extension.name.split(".")
    source = Path(extension.sources[0])
    # Each object file is named after its source, so this one needs a source of its own.
    wrapper = source.with_suffix(".avx2.c")
    if not wrapper.exists():
        wrapper.write_text(f'#include "{source.name}"\n')
    Path(*package, "avx2").mkdir(exist_ok=True)  # for a build in place
    twin = copy.copy(extension)
    twin.name, twin.sources = ".".join([*package, "avx2", name]), [wrapper.as_posix()]
    twin.depends = [*extension.depends, source.as_posix()]
    twin.extra_compile_args = [*extension.extra_compile_args, *AVX2_FLAGS]
    return twin


BUILD.mkdir(parents=True, exist_ok=True)
views = Extension(
    VIEWS,
    [f"{BUILD}/_views.c"],
    define_macros=[STABLE_ABI],
    extra_compile_args=["-O2", "-g0"],
    py_limited_api=True,
)
extensions = cythonize(
    [*map(kernel, sorted(KERNELS.rglob("*.pyx"))), views],
    shared_utility_qualified_name=VIEWS,
    build_dir=str(BUILD),
    compiler_directives={
        "language_level": 3,
        "boundscheck": CHECKED,
        "initializedcheck": CHECKED,
        "wraparound": False,
        "cdivision": True,
        "show_performance_hints": not CHECKED,
    },
)
# The checked build has only the plain copies, so that those are tested too.
if sysconfig.get_platform().endswith("x86_64") and not CHECKED:
    extensions += [for_avx2(extension) for extension in extensions if has_vector_code(extension)]

setup(
    ext_modules=extensions,
    options={
        "build": {"build_base": str(BUILD)},
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
