"""Carries labels from one side of a bitext to the other, through word links."""
