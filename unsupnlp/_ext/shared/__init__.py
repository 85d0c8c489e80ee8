"""Kernels and headers that several packages use."""

from unsupnlp._ext import fastest_first

__path__ = fastest_first(__path__)
