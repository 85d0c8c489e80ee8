"""Learn tags, word alignments and grammars from text."""

__version__ = "0.1.0"
