"""Where the words and sentences of plain text end.

In training, `survey` reads the whole text once and returns a `Splitting`, which the model keeps. A
`Splitter` then applies that to each line by itself, so no other line changes how one is split.
"""

from unsupnlp.formats.splitting.rules import Splitting
from unsupnlp.formats.splitting.splitter import Splitter
from unsupnlp.formats.splitting.surveying import survey
from unsupnlp.formats.splitting.vocabulary import KnownWords

__all__ = ["KnownWords", "Splitter", "Splitting", "survey"]
