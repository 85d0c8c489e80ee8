"""With a real encoder, which is a download of 480 MB. `make test-encoder` runs these."""

import codecs
import os
import re

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from support import BITEXT, ROOT, SAMPLE, TREES, run
from tiny_encoder import plain_states
from tokenizers import Tokenizer

import unsupnlp
from unsupnlp.encoder import Encoder
from unsupnlp.formats.columns import Lists

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAIRS = [tuple(line.split(" ||| ")) for line in BITEXT.read_text().splitlines()]

pytestmark = pytest.mark.skipif(
    os.environ.get("UNSUPNLP_DOWNLOAD") != "1", reason="UNSUPNLP_DOWNLOAD=1 allows the download"
)


def test_its_vectors_are_those_of_full_precision():
    encoder, text = Encoder.open(NAME), "The river Мтквари flows through თბილისი ."
    with safe_open(hf_hub_download(NAME, "model.safetensors"), "numpy") as file:
        weights = file.get_tensors()
    tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json")).compile()
    pieces = tokenizer.encode(text, padding=None).ids
    expected = plain_states(weights, pieces, 6, heads=12, epsilon=1e-12)[1:-1]
    found, _ = encoder.piece_vectors(Lists.of([text.split()]))
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(expected, axis=1)
    assert ((found * expected).sum(axis=1) / lengths).min() > 0.999


def test_it_links_words_that_training_never_saw(tmp_path):
    model = tmp_path / "model"
    trained = run("align", BITEXT, "--encoder", NAME, "--save", model, "--threads", 2)
    assert run("align", BITEXT, "--load", model, "--threads", 1).stdout == trained.stdout
    aligner = unsupnlp.load(model)
    assert aligner.encoder == Encoder.open(f"{NAME}@{aligner.encoder.revision}")
    assert min(aligner.evidence.mean_trusts) > 0.9
    pair = "The lawyer bought a yellow shirt .", "L' avocat a acheté une chemise jaune ."
    assert {(1, 1), (2, 3), (4, 6), (5, 5)} <= set(aligner.align([pair])[0])


def test_the_example_in_the_docs(monkeypatch, capsys):
    code = re.search(r"```py\n(.*?)```", (ROOT / "docs/encoder.md").read_text(), re.DOTALL)[1]
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert "(4, 6), (5, 5)" in capsys.readouterr().out


def test_under_a_cipher_the_links_are_those_of_no_encoder():
    pairs = [(source, codecs.encode(target, "rot13")) for source, target in PAIRS]
    aligner = unsupnlp.Aligner.train(pairs, encoder=NAME)
    assert max(aligner.evidence.mean_trusts) < 0.05
    plain = unsupnlp.Aligner.train(pairs).align(pairs)
    assert unsupnlp.score_links(plain, aligner.align(pairs))["aer"] < 3


def test_it_improves_tags_but_not_under_a_cipher():
    trees = unsupnlp.read(TREES)
    text = [tree.words for tree in trees]

    def score(tagger):
        return unsupnlp.score_tags(trees, tagger.annotate(text))["many_to_one"]

    tagger = unsupnlp.Tagger.train(text, encoder=NAME)
    assert score(tagger) > score(unsupnlp.Tagger.train(text)) + 2
    secret = codecs.encode(SAMPLE.read_text(), "rot13").splitlines()
    assert unsupnlp.Tagger.train(secret, encoder=NAME).encoder is None


def test_it_improves_tags_that_are_learned_from_labels(tmp_path):
    trees = unsupnlp.read(TREES)
    text, right = [x.words for x in trees], np.concatenate([x.columns["XPOS"] for x in trees])
    with_it, without = (
        unsupnlp.Tagger.train(text, labelled=trees[:15], encoder=name) for name in (NAME, None)
    )
    with_it.save(tmp_path / "model")
    assert unsupnlp.load(tmp_path / "model").tag(text) == with_it.tag(text)
    shares = [np.mean(np.concatenate(each.tag(text)) == right) for each in (with_it, without)]
    assert shares[0] > shares[1] + 0.02
