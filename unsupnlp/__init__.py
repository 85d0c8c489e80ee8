"""Learn tags, word alignments, grammars, topics and language models from text."""

__version__ = "0.2.0"
