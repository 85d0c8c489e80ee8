import os

import numpy as np
import pytest

from unsupnlp._ext.shared.build import checks_bounds
from unsupnlp._ext.shared.dirichlet import add_rows


def test_the_build_is_the_one_that_was_asked_for():
    assert checks_bounds() == (os.environ.get("UNSUPNLP_BOUNDSCHECK") == "1")


def test_a_kernel_refuses_shapes_that_disagree():
    with pytest.raises(ValueError, match="shapes"):
        add_rows(np.zeros((2, 8), np.float32), np.zeros(3, np.int32), np.zeros((2, 8), np.float32))


@pytest.mark.skipif(not checks_bounds(), reason="needs the bounds-checked build")
def test_the_checked_build_catches_a_stray_index():
    with pytest.raises(IndexError):
        add_rows(np.zeros((2, 8), np.float32), np.int32([2]), np.zeros((1, 8), np.float32))
