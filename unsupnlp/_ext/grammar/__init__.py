"""Kernels of grammars and their parser."""
