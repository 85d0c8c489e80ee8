"""What each direction is made of: the model that a stage's name stands for, and a translation."""

from collections.abc import Sequence

from unsupnlp.alignment.fertility import Model3, Model4
from unsupnlp.alignment.models import Hmm, Model, Model1, model2
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import Vocabulary


def model_named(name: str, textbook: bool) -> Model:
    kinds = {"model1": Model1, "model2": model2, "hmm": Hmm, "model3": Model3, "model4": Model4}
    return kinds[name](textbook)


def translations(
    vocabularies: Sequence[Vocabulary], textbook: bool, back_off: float = 1.0
) -> list[Translation]:
    """The forward and the reverse translation between the vocabularies of a bitext's sides."""
    first, second = vocabularies
    return [
        Translation(first, second, textbook, back_off),
        Translation(second, first, textbook, back_off),
    ]
