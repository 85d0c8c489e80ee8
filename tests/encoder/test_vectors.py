import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_encoder import plain_states, vocabulary, write_encoder

from unsupnlp.encoder import Encoder, Vectors, spooling
from unsupnlp.encoder.pieces import windows
from unsupnlp.formats.columns import Lists

WORDS = ["the", "river", "runs", "é"]
PIECES = vocabulary(WORDS)
RANDOM = np.random.default_rng(0)
SENTENCES = [
    RANDOM.choice([*WORDS, "ab", "xyz", "."], length).tolist()
    for length in RANDOM.integers(0, 12, 150)
]
ROUNDING = 0.02  # of 8-bit products, beside units of about 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"), WORDS)


@pytest.fixture(scope="module")
def encoder(folder):
    return Encoder.open(folder, layer=2)


def expected_states(weights, pieces, layers=2, **more):
    numbers = [PIECES[piece] for piece in ["[CLS]", *pieces, "[SEP]"]]
    return plain_states(weights, numbers, layers, **more)[1:-1]


def error_of(found, expected):
    assert found.shape == expected.shape
    return np.sqrt(np.square(found - expected).mean(axis=1)).max()


@pytest.mark.parametrize(
    ("family", "prefix", "layer", "first_position"),
    [("bert", "", 1, 0), ("bert", "bert.", 2, 0), ("xlm-roberta", "roberta.", 2, 2)],
)
def test_a_word_is_the_mean_of_its_pieces_states(family, prefix, layer, first_position, tmp_path):
    write_encoder(tmp_path, WORDS, family=family, prefix=prefix)
    stored = load_file(tmp_path / "model.safetensors")
    weights = {name.removeprefix(prefix): array for name, array in stored.items()}
    pieces = ["the", "a", "##b", "##c", "runs"]
    states = expected_states(weights, pieces, layer, first_position=first_position)
    found = Encoder.open(tmp_path, layer=layer).vectors([["the", "abc", "runs"]])
    assert found.dtype == np.float32
    assert error_of(found, np.array([states[0], states[1:4].mean(axis=0), states[4]])) < ROUNDING


def test_old_names_and_half_precision(folder, encoder, tmp_path):
    def old(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    weights = load_file(folder / "model.safetensors")
    halves = {old(name): array.astype(np.float16) for name, array in weights.items()}
    save_file(halves, write_encoder(tmp_path, WORDS) / "model.safetensors")
    found = Encoder.open(tmp_path, layer=2).vectors([WORDS])
    assert error_of(found, encoder.vectors([WORDS])) < ROUNDING


def test_half_of_the_layers_run_by_default(tmp_path):
    assert Encoder.open(write_encoder(tmp_path, layers=6)).layer == 3


def test_neither_the_batch_nor_threads_change_a_bit(encoder, monkeypatch):
    together = encoder.vectors(SENTENCES)
    with ThreadPoolExecutor(3) as threads:
        alone = list(threads.map(lambda sentence: encoder.vectors([sentence]), SENTENCES))
    assert np.array_equal(np.vstack(alone), together)
    monkeypatch.setattr(spooling, "TASK_WORDS", 50)
    spooled = Vectors.of(encoder, [Lists.of(SENTENCES)], threads=3, dtype=np.float32)
    assert np.array_equal(spooled[:], together)
    assert np.array_equal(spooled[7:20], together[7:20])
    assert np.array_equal(pickle.loads(pickle.dumps(encoder)).vectors(SENTENCES), together)


def test_no_words(encoder):
    assert encoder.vectors([]).shape == encoder.vectors([[], []]).shape == (0, 64)


@pytest.mark.parametrize(
    ("word", "pieces"),
    [
        ("\u200b", ["[UNK]"]),
        ("", ["[UNK]"]),
        ("река", ["[UNK]"]),
        ("e\u0301", ["é"]),
        ("-LRB-", ["("]),
        ("[SEP]", ["[", "S", "##E", "##P", "]"]),
        ("abcdef" + "x" * 10_000 + "uvwxyz", ["a", *(f"##{letter}" for letter in "bcdefuvwxyz")]),
    ],
    ids=range(7),
)
def test_odd_words(word, pieces, folder, encoder):
    states = expected_states(load_file(folder / "model.safetensors"), pieces)
    assert error_of(encoder.vectors([[word]]), states.mean(axis=0, keepdims=True)) < ROUNDING


def test_a_tokenizer_that_would_pad_and_truncate(encoder, tmp_path):
    path = write_encoder(tmp_path, WORDS) / "tokenizer.json"
    cutting = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    padding = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    settings = {"truncation": cutting, "padding": padding}
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    found = Encoder.open(tmp_path, layer=2).vectors([["abcd"]])
    assert np.array_equal(found, encoder.vectors([["abcd"]]))


@pytest.mark.parametrize("longest", [6, 7, 62])
def test_windows_keep_each_piece_once_with_its_context(longest):
    for length in range(200):
        sentence = range(5, 5 + length)
        found = list(windows(sentence, longest))
        assert list(itertools.chain(*(kept for _, kept in found))) == list(sentence)
        for read, kept in found:
            assert len(read) == min(length, longest)
            assert sentence.start <= read.start <= max(sentence.start, kept.start - longest // 4)
            assert min(sentence.stop, kept.stop + longest // 4) <= read.stop <= sentence.stop


def test_a_long_sentence_is_read_in_windows(encoder):
    words = RANDOM.choice(WORDS, 150).tolist()
    found = encoder.vectors([words])
    for read, kept in windows(range(150), 62):
        alone = encoder.vectors([words[read.start : read.stop]])
        assert np.array_equal(found[kept], alone[np.array(kept) - read.start])
