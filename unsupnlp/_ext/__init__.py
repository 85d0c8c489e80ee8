"""Cython kernels: each is one pass over flat arrays, without the GIL.

A kernel checks the shapes that it is given, and trusts the indices in them: `Corpus` and the
model readers have checked those.
"""
