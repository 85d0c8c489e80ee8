"""The two directions' shares of a state, and the model that each stage's name stands for."""

from collections.abc import Iterable, Sequence

from unsupnlp.alignment.fertility import Model3, Model4
from unsupnlp.alignment.models import Hmm, Model, Model1, model2
from unsupnlp.alignment.options import DIRECTIONS
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import Vocabulary
from unsupnlp.training import State


def model_named(name: str, textbook: bool) -> Model:
    kinds = {"model1": Model1, "model2": model2, "hmm": Hmm, "model3": Model3, "model4": Model4}
    return kinds[name](textbook)


def translations(vocabularies: Sequence[Vocabulary], textbook: bool) -> list[Translation]:
    return [Translation(vocabularies[d], vocabularies[1 - d], textbook) for d in (0, 1)]


def split(state: State) -> list[State]:
    return [
        {key.removeprefix(f"{name} "): state[key] for key in state if key.startswith(f"{name} ")}
        for name in DIRECTIONS
    ]


def joined(states: Iterable[State]) -> State:
    return {
        f"{name} {key}": array
        for name, state in zip(DIRECTIONS, states, strict=True)
        for key, array in state.items()
    }
