"""Builds the Cython kernels. UNSUPNLP_BOUNDSCHECK=1 makes them check every index."""

import os
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("UNSUPNLP_BOUNDSCHECK") == "1"
# Checked and unchecked builds share no file, so neither is ever taken for the other.
BUILD = "build/checked" if CHECKED else "build/unchecked"
KERNELS = Path("unsupnlp/_ext")

extensions = [
    Extension(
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
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("UNSUPNLP_BOUNDSCHECK", str(int(CHECKED))),
        ],
        extra_compile_args=[
            "-O1" if CHECKED else "-O3",
            "-g0",
            "-fno-math-errno",
            "-fno-wrapv",
            "-Wno-psabi",
        ],
    )
    for source in sorted(KERNELS.rglob("*.pyx"))
]

# Cython's code for memory views, compiled once and not into every kernel.
SHARED = "unsupnlp._ext._views"
extensions.append(Extension(SHARED, [f"{BUILD}/_views.c"], extra_compile_args=["-O2", "-g0"]))
os.makedirs(BUILD, exist_ok=True)

setup(
    ext_modules=cythonize(
        extensions,
        shared_utility_qualified_name=SHARED,
        build_dir=BUILD,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "show_performance_hints": not CHECKED,
        },
    ),
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
)
