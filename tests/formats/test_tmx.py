import gzip
import json
import tracemalloc

import pytest
from support import SAVED, run

from unsupnlp import InputError
from unsupnlp.formats.bitext import BitextReader

HEAD = '<?xml version="1.0"{}?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx><header/><body>\n'


def unit(**segments):
    variants = (
        f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in segments.items()
    )
    return f"<tu>{''.join(variants)}</tu>\n"


def memory(*units, encoding=None):
    declared = f' encoding="{encoding}"' if encoding else ""
    return HEAD.format(declared) + "".join(units) + "</body></tmx>\n"


def pairs(tmp_path, text, *languages, name="a.tmx", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    reader = BitextReader(tmp_path / name, field=languages, **options)
    return [(" ".join(source), " ".join(target)) for source, target in reader]


def test_languages_match_in_any_case_and_region(tmp_path):
    text = memory(
        unit(FR_fr="un", de="eins", **{"EN-US": "one"}),
        unit(**{"en-GB": "colour", "en": "hue"}, fry="kleur"),
        '<tu><tuv lang="fr"><note>no</note><seg>trois</seg></tuv></tu>',
    )
    assert pairs(tmp_path, text, "en", "FR") == [("one", "un"), ("hue", ""), ("", "trois")]
    assert pairs(tmp_path, text, "en-us", "en_GB") == [("one", ""), ("hue", "colour"), ("", "")]
    assert pairs(tmp_path, text, "en", "en-US")[0] == ("", "one")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "ISO-8859-1", "windows-1252"])
def test_a_file_is_in_the_encoding_that_it_declares(encoding, tmp_path):
    data = memory(unit(en="tea", fr="thé"), encoding=encoding).encode(encoding)
    assert pairs(tmp_path, gzip.compress(data), "en", "fr", name="a.TMX.gz") == [("tea", "thé")]
    assert pairs(tmp_path, data, "en", "fr", name="a", encoding=encoding) == [("tea", "thé")]


def test_an_encoding_that_expat_lacks(tmp_path):
    data = memory(unit(en="tea", ja="お茶"), encoding="Shift_JIS").encode("shift_jis")
    with pytest.raises(InputError, match=r"a\.tmx:1: name this file's encoding"):
        pairs(tmp_path, data, "en", "ja")
    assert pairs(tmp_path, data, "en", "ja", encoding="shift_jis") == [("tea", "お茶")]


def test_codes_are_no_words_and_the_rest_passes_through():
    source = (
        'The <bpt i="1" type="bold">&lt;b title="<sub>x</sub>"></bpt>river<ept i="1">&lt;/b></ept>'
        "<ph>&lt;br/></ph>&amp;\n<hi>the</hi><ph/><![CDATA[road <]]>"
    )
    text = unit(en=source, fr="La rivi&#232;re").replace(
        "<tu>", '<tu tuid="4"><prop type="x">y</prop>'
    )
    options = "--field", "en", "--field", "fr", "--tokenize", "--to", "jsonl"
    output = run("align", "--load", SAVED / "aligner-1.npz", *options, input=memory(text)).stdout
    record = json.loads(output)
    assert (record["source_text"], record["target_text"]) == (
        "The river&\nthe road <",
        "La rivière",
    )
    assert (record["tuid"], record["x"]) == ("4", "y")
    assert record["spans"] == [
        {"start": 4, "end": 9, "label": "bold"},
        {"start": 11, "end": 14, "label": "hi"},
    ]


@pytest.mark.parametrize(
    ("text", "languages", "message"),
    [
        (memory(unit(en="a", fr="b")), [], "this is TMX; .* it has en, fr"),
        (memory(unit(en="a", fr="b")), ["en", "de"], "no unit has the language de; it has en, fr"),
        (memory(unit(en="a & b")), ["en", "fr"], r"a\.tmx:4: this is not well-formed XML"),
        (memory(unit(en="a", fr="b"))[:-9], ["en", "fr"], r"a\.tmx:5: this is not well-formed"),
        (memory(unit(en="a&nbsp;b")), ["en", "fr"], r"a\.tmx:4: .* not &nbsp;"),
        ('<!DOCTYPE tmx [<!ENTITY a "aa">]><tmx>&a;</tmx>', ["en", "fr"], r":1: .* not &a;"),
        ('<!DOCTYPE tmx [<!ENTITY a SYSTEM "a.tmx">]><tmx>&a;</tmx>', ["en", "fr"], "not &a;"),
        ("<xliff/>", ["en", "fr"], "its root is <xliff>"),
    ],
)
def test_faults(text, languages, message, tmp_path):
    with pytest.raises(InputError, match=message):
        pairs(tmp_path, text, *languages)


def test_a_dtd_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmx14.dtd").write_text('<!ENTITY word "hidden">')
    with pytest.raises(InputError, match="not &word;"):
        pairs(tmp_path, memory(unit(en="&word;", fr="b")), "en", "fr")


def test_it_streams_even_on_one_line(tmp_path):
    text = memory(unit(en="a" * 5000, fr="b") * 6000).replace("\n", "")
    (tmp_path / "a.tmx").write_text(text)
    tracemalloc.start()
    count = sum(1 for _ in BitextReader(tmp_path / "a.tmx", field=["en", "fr"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000
    assert peak < len(text) / 2
    with pytest.raises(InputError, match="no unit has ended within the limit"):
        pairs(tmp_path, memory(unit(en="a" * 12_000_000)), "en", "fr")
