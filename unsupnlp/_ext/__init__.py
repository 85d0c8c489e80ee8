"""Cython kernels: each is one pass over flat arrays, without the GIL.

A kernel checks the shapes that it is given, and trusts the indices in them: `Corpus` and the
model readers have checked those.

On x86-64, each kernel that has vector code is built twice. The copy for AVX2 has the same name, in
a folder `avx2` beside it.
"""

import os
from collections.abc import Sequence


def fastest_first(folders: Sequence[str]) -> list[str]:
    """A package's `__path__`, so that an import finds the best copy that this processor runs."""
    from unsupnlp._ext.shared.processor import runs_avx2

    return [os.path.join(folders[0], "avx2"), *folders] if runs_avx2() else list(folders)
