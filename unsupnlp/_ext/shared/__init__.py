"""Kernels and headers that several packages use."""
