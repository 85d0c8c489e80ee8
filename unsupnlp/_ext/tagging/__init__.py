"""Kernels of taggers and word classes."""
