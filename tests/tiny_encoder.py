"""Writes tiny encoders with random weights, and runs them plainly."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

MARKS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
LETTERS = string.ascii_letters + string.digits + string.punctuation


def vocabulary(words=()):
    """Any other word of ASCII is spelled out, and all else is unknown."""
    pieces = [*MARKS, *LETTERS, *(f"##{letter}" for letter in LETTERS), *words]
    return {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}


def write_encoder(
    folder, words=(), *, alike=(), seed=0, family="bert", prefix="", layers=2, positions=64
):
    """Each of `words` is one piece. The words of each group in `alike` get one embedding.

    Layers change a vector only a little, so those words stay alike. Returns the folder.
    """
    pieces = vocabulary([*words, *(word for group in alike for word in group)])
    config = {
        "model_type": family,
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_attention_heads": 4,
        "num_hidden_layers": layers,
        "max_position_embeddings": positions,
        "pad_token_id": 1 if family != "bert" else 0,
        "layer_norm_eps": 1e-5,
    }
    weights = _weights(config, len(pieces), np.random.default_rng(seed))
    table = weights["embeddings.word_embeddings.weight"]
    for group in alike:
        table[[pieces[word] for word in group]] = table[pieces[group[0]]]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(pieces)))
    save_file({prefix + name: each for name, each in weights.items()}, folder / "model.safetensors")
    return folder


def _weights(config, pieces, random):
    width, inner = config["hidden_size"], config["intermediate_size"]
    weights = {}

    def add(name, scale, *shape, mean=0):
        weights[name] = random.normal(mean, scale, shape).astype(np.float32)

    def add_norm(name):
        add(f"{name}.LayerNorm.weight", 0.1, width, mean=1)
        add(f"{name}.LayerNorm.bias", 0.1, width)

    def add_dense(name, scale, outputs, inputs):
        add(f"{name}.weight", scale / inputs**0.5, outputs, inputs)
        add(f"{name}.bias", 0.1, outputs)

    add("embeddings.word_embeddings.weight", 1, pieces, width)
    add("embeddings.position_embeddings.weight", 0.2, config["max_position_embeddings"], width)
    add("embeddings.token_type_embeddings.weight", 0.2, 2, width)
    add_norm("embeddings")
    for layer in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{layer}"
        for part in ("query", "key", "value"):
            add_dense(f"{name}.attention.self.{part}", 1, width, width)
        add_dense(f"{name}.attention.output.dense", 0.5, width, width)
        add_dense(f"{name}.intermediate.dense", 1, inner, width)
        add_dense(f"{name}.output.dense", 0.5, width, inner)
        add_norm(f"{name}.attention.output")
        add_norm(f"{name}.output")
    return weights


def _tokenizer(pieces):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": pieces[mark], "content": mark, "special": True, **flags} for mark in MARKS
        ],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": False,
            "lowercase": False,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": pieces,
        },
    }


def plain_states(weights, pieces, layers, heads=4, first_position=0, epsilon=1e-5):
    """The states of one text's pieces, by the equations of BERT, in float64."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][pieces].astype(float)
    x += weights["embeddings.position_embeddings.weight"][first_position:][: len(pieces)]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for name in (f"encoder.layer.{layer}" for layer in range(layers)):
        parts = (dense(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
        each_head = zip(*(np.split(part, heads, axis=1) for part in parts), strict=True)
        mixed = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in each_head])
        x = norm(x + dense(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output")
        inner = dense(x, f"{name}.intermediate.dense")
        inner *= (1 + erf(inner / 2**0.5)) / 2
        x = norm(x + dense(inner, f"{name}.output.dense"), f"{name}.output")
    return x
