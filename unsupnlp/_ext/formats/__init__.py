"""Kernels that read text into columns, number them, and write them back."""
