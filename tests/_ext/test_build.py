import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
from support import PROGRAM

from unsupnlp._ext.shared import dirichlet
from unsupnlp._ext.shared.build import checks_bounds, instruction_set
from unsupnlp._ext.shared.dirichlet import add_rows
from unsupnlp.training.build import build


def test_the_build_is_the_one_that_was_asked_for():
    assert checks_bounds() == (os.environ.get("UNSUPNLP_BOUNDSCHECK") == "1")


def test_a_kernel_refuses_shapes_that_disagree():
    with pytest.raises(ValueError, match="shapes"):
        add_rows(np.zeros((2, 8), np.float32), np.zeros(3, np.int32), np.zeros((2, 8), np.float32))


@pytest.mark.skipif(not checks_bounds(), reason="needs the bounds-checked build")
def test_the_checked_build_catches_a_stray_index():
    with pytest.raises(IndexError):
        add_rows(np.zeros((2, 8), np.float32), np.int32([2]), np.zeros((1, 8), np.float32))


def test_vector_kernels_are_the_best_that_the_processor_runs():
    has_avx2 = __cpu_features__.get("AVX2") and __cpu_features__.get("FMA3")
    expected = "avx2" if has_avx2 and not checks_bounds() else "baseline"
    assert instruction_set() == expected
    assert (Path(dirichlet.__file__).parent.name == "avx2") == (expected == "avx2")


def test_the_build_names_what_numpy_chose_for_the_processor():
    chosen = [name for name in __cpu_dispatch__ if __cpu_features__[name]]
    if not chosen:
        pytest.skip("numpy has no choice here")
    script = "from unsupnlp.training.build import build; print(build(), end='')"
    environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": " ".join(chosen)}
    plain = subprocess.check_output([*PROGRAM[:2], "-c", script], env=environment, text=True)
    assert plain != build()
    assert plain.partition("numpy")[0] == build().partition("numpy")[0]
