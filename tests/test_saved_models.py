"""Every model that a release has saved still gives what that release gave."""

import re

import pytest
from saved_models import MODELS, arguments, with_scores, write_inputs
from support import SAVED, run

import unsupnlp
from unsupnlp.api.kinds import KINDS
from unsupnlp.encoder import Encoder
from unsupnlp.formats.model_file import ModelFile, kind_of, write_model_file

FRACTION = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")
# Last bits depend on the build, and can turn the last of the three decimals that some formats have.
TOLERANCE = 0.002
# An encoder works in eight bits, and rounds differently on another kind of processor.
ENCODER_TOLERANCE = 0.03
FAR_FUTURE = 10**6


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


def read(name):
    path = SAVED / f"{name}.npz"
    return ModelFile.read(path, kind_of(path), FAR_FUTURE)


def text_and_numbers(output, changed_columns):
    rows = (enumerate(line.split("\t")) for line in output.splitlines())
    lines = ("\t".join(cell for at, cell in row if at not in changed_columns) for row in rows)
    parts = FRACTION.split("\n".join(lines))
    return "#".join(parts[::2]), list(map(float, parts[1::2]))


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_gives_the_output_of_its_release(name, inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    saved, file, model, tolerance = MODELS[name], read(name), SAVED / f"{name}.npz", TOLERANCE
    if "encoder" in file.header:
        # It is the same encoder, but the digest of its files may change with their library.
        header = file.header | {"encoder": Encoder.open("encoder").record}
        model, tolerance = inputs / "model", ENCODER_TOLERANCE
        write_model_file(model, header["kind"], header["version"], header, file.arrays)
    output = with_scores(run(*arguments(saved.apply, model)).stdout, inputs)
    recorded = (SAVED / f"{name}.out").read_text()
    text, numbers = text_and_numbers(output, saved.changed_columns)
    recorded_text, recorded_numbers = text_and_numbers(recorded, saved.changed_columns)
    assert text == recorded_text != ""
    assert numbers == pytest.approx(recorded_numbers, abs=tolerance)


@pytest.mark.parametrize("kind", KINDS)
def test_every_version_of_a_kind_has_a_file(kind, tmp_path):
    write_model_file(tmp_path / "model", kind, FAR_FUTURE, {}, {})
    with pytest.raises(unsupnlp.InputError) as refusal:
        unsupnlp.load(tmp_path / "model")
    newest = int(re.search(r"reads up to (\d+)", str(refusal.value))[1])
    headers = [read(name).header for name in MODELS if kind_of(SAVED / f"{name}.npz") == kind]
    assert {header["version"] for header in headers} == set(range(1, newest + 1))


def test_every_file_has_a_row():
    expected = {f"{name}.{end}" for name in MODELS for end in ("npz", "out")}
    assert {path.name for path in SAVED.iterdir()} == expected
