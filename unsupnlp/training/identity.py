"""What a model file and a checkpoint record of the run that made them."""

import dataclasses
import hashlib
from typing import Any


def saved_options(options: Any, seed: int) -> dict[str, Any]:
    """A model's options, which are a dataclass, as its file keeps them."""
    return {**dataclasses.asdict(options), "seed": seed}


def identity_of(options: Any, **inputs: object) -> dict[str, Any]:
    """What `climb` needs in order to refuse the checkpoint of another run.

    `inputs` are all else that decides the result, such as `text=corpus.digest()`. Each must have a
    `repr` that follows from its value. A refusal names those that differ.
    """
    digests = {
        name: hashlib.sha256(repr(value).encode()).hexdigest() for name, value in inputs.items()
    }
    return {"command": type(options).__module__, **digests, **dataclasses.asdict(options)}
