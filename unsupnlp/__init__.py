"""Learn tags, word alignments and grammars from text."""

__version__ = "0.2.0"
