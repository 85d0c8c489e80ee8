"""What must be equal for two processes to compute the same bytes."""

import platform

import numpy as np

from unsupnlp import __version__
from unsupnlp._ext.shared.build import instruction_set


def build() -> str:
    versions = f"unsupnlp {__version__} with numpy {np.__version__}"
    return f"{versions} on {platform.machine()} ({instruction_set()})"
