"""What the models share above their ladders: one interface, and one way to run a call."""

from unsupnlp.model.base import Model, Row
from unsupnlp.model.job import Job
from unsupnlp.model.keywords import Keywords
from unsupnlp.model.lengths import LengthLimit

__all__ = ["Job", "Keywords", "LengthLimit", "Model", "Row"]
