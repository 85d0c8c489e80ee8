"""The shape of an encoder, from its config.json."""

import json
from dataclasses import dataclass
from typing import Any

from unsupnlp.encoder.files import CONFIG, Files

# These have the same layers, but RoBERTa counts positions from one past its padding piece.
_ROBERTAS = "roberta", "xlm-roberta", "camembert"
_FAMILIES = "bert", *_ROBERTAS
_ASSUMED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_LEAST_POSITIONS = 8


@dataclass(frozen=True)
class Config:
    layers: int
    width: int
    heads: int
    inner_width: int
    positions: range
    """The rows of the table of positions that a text may use."""
    epsilon: float

    @classmethod
    def read(cls, files: Files) -> "Config":
        path = files.path(CONFIG)
        try:
            return cls._of(json.loads(path.read_bytes()))
        except (OSError, RecursionError, TypeError, ValueError) as error:
            raise files.unreadable(CONFIG, error) from error

    @classmethod
    def _of(cls, values: Any) -> "Config":
        if not isinstance(values, dict):
            raise ValueError("it is no JSON object")
        if (family := values.get("model_type")) not in _FAMILIES:
            raise ValueError(f"its model_type is {family}, and not one of {', '.join(_FAMILIES)}")
        for name, assumed in _ASSUMED.items():
            if values.get(name, assumed) != assumed:
                raise ValueError(f"its {name} is {values[name]}, and must be {assumed}")

        def size(name: str) -> int:
            if type(values.get(name)) is not int or values[name] < 1:
                raise ValueError(f"its {name} is no positive number")
            return int(values[name])

        first_position = values.get("pad_token_id", 1) + 1 if family in _ROBERTAS else 0
        config = cls(
            layers=size("num_hidden_layers"),
            width=size("hidden_size"),
            heads=size("num_attention_heads"),
            inner_width=size("intermediate_size"),
            positions=range(first_position, size("max_position_embeddings")),
            epsilon=float(values.get("layer_norm_eps", 1e-12)),
        )
        if config.width % config.heads or len(config.positions) < _LEAST_POSITIONS:
            raise ValueError("its sizes do not fit each other")
        return config
