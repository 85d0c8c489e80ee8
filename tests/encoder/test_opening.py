"""Finding an encoder, and what is said when that fails. The Hub is a server in this process."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file
from support import BITEXT, run
from tiny_encoder import write_encoder

from unsupnlp import Aligner, InputError, OptionError, Tagger
from unsupnlp.encoder import Encoder
from unsupnlp.encoder import encoder as module

COMMIT = "ab" * 20


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        _, owner, name, _, revision, file = [*self.path.split("/"), *[""] * 5][:6]
        path = self.server.folder / file
        faults = {
            "RepoNotFound": (owner, name) != ("some", "model"),
            "RevisionNotFound": revision not in ("main", COMMIT),
            "EntryNotFound": not path.is_file(),
        }
        fault = next((code for code, holds in faults.items() if holds), None)
        content = b"" if fault else path.read_bytes()
        self.send_response(404 if fault else 200)
        found = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()}
        headers = {"X-Error-Code": fault} if fault else found
        for header in (headers | {"Content-Length": len(content)}).items():
            self.send_header(*header)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests = write_encoder(tmp_path / "served"), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        module._runner.cache_clear()
        yield server
        server.shutdown()


def test_a_name_is_pinned_and_then_needs_no_network(hub):
    encoder = Encoder.open("some/model")
    assert encoder == Encoder("some/model", COMMIT, 1, 64) == Encoder.open("some/model@main")
    asked = {path.rpartition("/")[2] for path in hub.requests if "/resolve/" in path}
    assert asked == {"config.json", "tokenizer.json", "model.safetensors"}
    hub.requests.clear()
    module._runner.cache_clear()
    assert np.array_equal(encoder.vectors([["a"]]), Encoder.open(hub.folder).vectors([["a"]]))
    assert Encoder.open(f"some/model@{COMMIT}") == encoder.moved_to("some/model") == encoder
    assert encoder.moved_to(hub.folder) == Encoder.open(hub.folder)
    with pytest.raises(InputError, match="trained with another encoder, some/model"):
        encoder.moved_to("other/model")
    assert not hub.requests


@pytest.mark.parametrize(
    ("kind", "data"), [(Aligner, [("a b", "b a")]), (Tagger, [["a", "b"], ["b"]])]
)
def test_a_copy_of_the_hub_s_files_serves_a_machine_with_no_cache(kind, data, hub, tmp_path):
    kind.train(data, encoder="some/model").save(tmp_path / "first")
    shutil.rmtree(tmp_path / "cache")
    module._runner.cache_clear()
    hub.requests.clear()
    kind.load(tmp_path / "first").save(tmp_path / "second")
    model = kind.load(tmp_path / "second")
    assert model.with_encoder(hub.folder).encoder == Encoder.open(hub.folder)
    with pytest.raises(InputError, match="not the files that the model was trained with"):
        model.with_encoder(write_encoder(tmp_path / "other", seed=1))
    assert not hub.requests


def test_one_model_s_encoder_can_be_given_to_another(hub):
    for encoder in map(Encoder.open, ["some/model", hub.folder]):
        tagger = Tagger.train([["a", "b"]], encoder=encoder)
        assert tagger.encoder == tagger.with_encoder(encoder).encoder == encoder


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no/such", "no folder and no model on the Hugging Face Hub has this name"),
        ("some/model@old", "has no revision old"),
        ("some/model", "has no model.safetensors for it; .* pickled weights are never read"),
    ],
)
def test_what_the_hub_lacks(name, message, hub):
    (hub.folder / "model.safetensors").rename(hub.folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=message):
        Encoder.open(name)


def test_no_network(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    message = run("align", BITEXT, "--encoder", "some/model", status=1).stderr
    assert "check the name and the network" in message
    assert "model1" not in message


@pytest.mark.parametrize("name", ["some/model", f"some/model@{COMMIT}"])
def test_a_hub_that_does_not_answer_is_asked_once_and_the_cache_does_without_it(
    name, hub, monkeypatch
):
    def hang_up(handler):
        hub.requests.append(handler.path)

    with monkeypatch.context() as patch:
        patch.setattr(Hub, "do_HEAD", hang_up)
        with pytest.raises(InputError, match="check the name and the network"):
            Encoder.open(name)
    assert sum("/resolve/" in path for path in hub.requests) == 1
    encoder = Encoder.open(name)
    monkeypatch.setattr(Hub, "do_HEAD", hang_up)
    module._runner.cache_clear()
    assert Encoder.open(name) == encoder


@pytest.mark.parametrize("name", ["./missing", "/no/such/folder", "a/b/c", "", "two words"])
def test_a_path_is_never_sent_to_the_hub(name, hub):
    with pytest.raises(InputError, match="there is no such folder"):
        Encoder.open(name)
    assert not hub.requests


def test_nor_is_the_name_of_a_file(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.txt").touch()
    with pytest.raises(InputError, match="it is a file, and an encoder is a folder or a name"):
        Encoder.open("pairs.txt")
    assert not hub.requests


def test_a_folder_may_move_but_not_change(tmp_path):
    encoder = Encoder.open(write_encoder(tmp_path / "old"))
    shutil.move(tmp_path / "old", tmp_path / "new")
    module._runner.cache_clear()
    with pytest.raises(InputError, match="no such folder; `encoder` can say where"):
        encoder.load()
    assert encoder.moved_to(tmp_path / "new").revision == encoder.revision
    write_encoder(tmp_path / "old", seed=1)
    with pytest.raises(InputError, match="not the files that the model was trained with"):
        encoder.load()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "its model_type is gpt2, and not one of bert"),
        ({"hidden_act": "relu"}, "its hidden_act is relu"),
        ({"hidden_size": "64"}, "hidden_size is no positive number"),
        ({"num_attention_heads": 5}, "sizes do not fit"),
        ({"intermediate_size": 32}, "intermediate.dense.weight has the wrong shape"),
        ({"num_hidden_layers": 8}, "it has no encoder.layer.2"),
    ],
)
def test_a_config_that_does_not_fit(change, message, tmp_path):
    path = write_encoder(tmp_path) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Encoder.open(tmp_path)


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_file_that_is_cut_short_or_missing(file, tmp_path):
    os.truncate(write_encoder(tmp_path) / file, 100)
    with pytest.raises(InputError, match=f"its {file} cannot be used"):
        Encoder.open(tmp_path)
    (tmp_path / file).unlink()
    with pytest.raises(InputError, match=f"it has no {file}"):
        Encoder.open(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("embeddings.word_embeddings.weight", lambda array: array[:50], "more pieces than"),
        ("embeddings.LayerNorm.bias", lambda array: array * np.nan, "more than finite numbers"),
        ("embeddings.LayerNorm.bias", lambda array: array.astype(np.int8), "is I8"),
    ],
)
def test_weights_that_do_not_fit(name, change, message, tmp_path):
    path = write_encoder(tmp_path) / "model.safetensors"
    weights = load_file(path)
    save_file(weights | {name: change(weights[name])}, path)
    with pytest.raises(InputError, match=message):
        Encoder.open(tmp_path)


def test_a_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(OptionError, match=r"needs the extra unsupnlp\[encoder\]"):
        Encoder.open(tmp_path)


def test_without_an_encoder_none_of_the_extra_is_imported():
    code = f"import sys, unsupnlp; unsupnlp.Aligner.train({str(BITEXT)!r}); print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert set(module._EXTRA).isdisjoint(found.stdout.split())
