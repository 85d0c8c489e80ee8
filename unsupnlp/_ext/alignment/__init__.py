"""Kernels of the aligner."""
