import numpy as np
import pytest
from support import write

from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, kind_of, write_model_file


@pytest.fixture
def saved(tmp_path):
    write_model_file(tmp_path / "m", "tagger", 2, {"words": ["é"]}, {"table": np.arange(9.0)})
    return tmp_path / "m"


def test_numpy_reads_it_without_pickle(saved):
    with np.load(saved, allow_pickle=False) as arrays:
        assert arrays["table"].tolist() == list(range(9))
    assert kind_of(saved) == "tagger"


def test_a_message_says_what_is_wrong(saved, tmp_path):
    for path, kind, version, message in [
        (saved, "grammar", 2, "kind is tagger, and the kind grammar is needed"),
        (saved, "tagger", 1, "upgrade"),
        (write(tmp_path, "text", "hello"), "tagger", 2, "not a file that unsupnlp saved"),
        (write(tmp_path, "cut", saved.read_bytes()[:-30]), "tagger", 2, "damaged or cut short"),
        (tmp_path / "absent", "tagger", 2, "No such file"),
    ]:
        with pytest.raises(InputError, match=message):
            ModelFile.read(path, kind, version)


def test_any_changed_byte_is_refused_or_harmless(saved, tmp_path):
    content, refused = saved.read_bytes(), 0
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        try:
            file = ModelFile.read(write(tmp_path, "d", bytes(damaged)), "tagger", 2)
            found = file.strings("words"), file.array("table", float, (9,)).tolist()
        except InputError:
            refused += 1
        else:
            assert found == (["é"], list(range(9)))
    assert refused > len(content) / 2
