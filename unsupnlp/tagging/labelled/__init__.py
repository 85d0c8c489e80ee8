"""A tagger that learns from partial, weighted labels, on top of induced word classes."""
