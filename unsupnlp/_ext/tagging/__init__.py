"""Kernels of taggers and word classes."""

from unsupnlp._ext import fastest_first

__path__ = fastest_first(__path__)
