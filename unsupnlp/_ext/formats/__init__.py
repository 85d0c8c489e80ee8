"""Kernels that read text into columns, number them, and write them back."""

from unsupnlp._ext import fastest_first

__path__ = fastest_first(__path__)
