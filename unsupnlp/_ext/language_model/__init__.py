"""Kernels of n-gram language models."""
