"""Where whatever grows with the corpus waits: in temporary files, which are read a part at a time.

The files are in TMPDIR and have no names, so they go when the process does, however it ends.
"""

from unsupnlp.spool.shelf import Shards, Shelf
from unsupnlp.spool.spool import Flat, Spool, chunks, share_changed

__all__ = ["Flat", "Shards", "Shelf", "Spool", "chunks", "share_changed"]
