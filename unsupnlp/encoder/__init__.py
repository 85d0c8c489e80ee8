"""A pretrained encoder, which gives each word of a sentence a vector.

Importing this package is cheap. The `encoder` extra is imported when an encoder is first used.
"""

from unsupnlp.encoder.encoder import Encoder
from unsupnlp.encoder.spooling import Vectors

__all__ = ["Encoder", "Vectors"]
