"""What each direction is made of: the model that a stage's name stands for, and a translation."""

from collections.abc import Sequence

from unsupnlp._ext.alignment.grid import Grid
from unsupnlp.alignment.evidence import Weighing
from unsupnlp.alignment.fertility import Model3, Model4
from unsupnlp.alignment.glossary import Glossary
from unsupnlp.alignment.models import Hmm, Model, Model1, PartialCounts, model2
from unsupnlp.alignment.parameters import Parameters, Vector
from unsupnlp.alignment.sides import Side
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.training import in_parts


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


def filled_grids(
    both: Sequence[Translation],
    directions: Sequence[Parameters],
    sides: Sequence[Side],
    glossary: Glossary,
    weighing: Weighing | None = None,
) -> list[Grid]:
    """Each direction's cells: t(target | source) / p(target), an encoder, and the glossary's prior.

    The prior comes last, so that the encoder cannot rule out what the user has listed.
    """
    grids = in_parts(
        lambda d: both[d].grid(directions[d].translation, sides[d], sides[1 - d]), (0, 1)
    )
    if weighing is not None:
        weighing.weigh(grids, sides, both)
    glossary.add_to(grids, sides, both)
    return grids


def expectations(
    model: Model, directions: Sequence[Parameters], grids: Sequence[Grid], sides: Sequence[Side]
) -> list[tuple[Vector, PartialCounts]]:
    """`Model.expect` in each direction."""
    return in_parts(lambda d: model.expect(directions[d], grids[d], sides[d], sides[1 - d]), (0, 1))
