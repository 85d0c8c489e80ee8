"""Kernels of the dependency parser."""
