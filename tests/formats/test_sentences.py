import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import conllu, run, write

from unsupnlp.corpus import Corpus
from unsupnlp.formats import lines
from unsupnlp.formats.reader import SentenceReader

RICH = (
    "# newdoc\n# text = del 10 000\n"
    "1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tde\tde\tADP\tp\t_\t3\tcase\t_\t_\n"
    "2\t#\t_\tSYM\ts\t_\t3\tdet\t_\t_\n"
    "2.1\tgone\t_\t_\t_\t_\t_\t_\t3:dep\t_\n"
    "3\t10 000\t_\tNUM\tn\t_\t0\troot\t_\tSpaceAfter=No\n\n"
    "1\t_\t_\tX\tx\t_\t0\troot\t_\t_\n\n"
)
PLUS = "# global.columns = FORM XPOS NE\n#\tx\tO\nRome\tn\tLOC\n\n"
CONLLX = "1\tJa\t_\tI\tI\t_\t0\tROOT\t0\tROOT\n\n"
CONLL2003 = "-DOCSTART- -X- O O\n\nEU NNP B-NP B-ORG\n# # O O\n\n1 CD B-NP O\n\n"

WORDS = st.text("ab#_/|(:.1é\u0301\xa0\u2028\x85\f字", min_size=1, max_size=4)
SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=5), max_size=4)


def words(path, *format, **options):
    return [list(sentence.words) for sentence in SentenceReader(str(path), *format, **options)]


@given(SENTENCES, st.sampled_from(["text", "tagged", "conllu", "conllx", "conll"]))
def test_words_survive_every_format(sentences, format):
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences).encode()
    there = run("convert", "--from", "text", "--no-tokenize", "--to", format, input=text)
    back = "convert", "--from", format, "--no-tokenize", "--to"
    assert run(*back, "text", input=there.stdout_bytes).stdout_bytes == text
    assert run(*back, format, input=there.stdout_bytes).stdout_bytes == there.stdout_bytes


@given(st.text("Ab 1.,?“”\n字。\xa0", max_size=40))
def test_prose_keeps_every_character_but_spaces(text):
    output = run("convert", "--from", "text", "--tokenize", "--to", "text", input=text).stdout
    assert "".join(output.split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("content", "format", "expected"),
    [
        (RICH, "conllu", [["de", "#", "10 000"], ["_"]]),
        (PLUS, "conllu", [["#", "Rome"]]),
        (CONLLX, "conllx", [["Ja"]]),
        (CONLL2003, "conll", [[], ["EU", "#"], ["1"]]),
        ("# a b\n\n( c d\n", "text", [["#", "a", "b"], [], ["(", "c", "d"]]),
        ("( see this ) .\n", "text", [["(", "see", "this", ")", "."]]),
    ],
)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip("\n").encode(),
        lambda text: text.replace("\n", " \n").encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: bz2.compress(text.encode()),
        lambda text: lzma.compress(text.encode()),
    ],
)
def test_a_file_is_known_and_kept_however_it_is_saved(content, format, expected, save, tmp_path):
    path = write(tmp_path, "input", save(content))
    assert SentenceReader(str(path)).format == format
    assert words(path) == expected
    assert run("convert", path, "--to", format).stdout == content


def test_prose_is_split_and_said_to_be():
    result = run("convert", "--to", "text", input="“Stop,” said the dog. It cost 3.50!\n\nOk.\n")
    assert result.stdout == "“ Stop , ” said the dog .\nIt cost 3.50 !\n\nOk .\n"
    assert "prose" in result.stderr


def test_an_abbreviation_does_not_make_prose():
    text = "Mr. <unk> is well-known\n" + "and so on\n" * 9
    assert run("convert", "--to", "text", input=text).stdout == text


def test_a_column_can_be_chosen_within_one_format():
    assert run("convert", "--to", "conll", "--column", 4, input=CONLL2003).stdout.startswith(
        "EU B-ORG\n"
    )


def test_wrapped_prose_is_joined():
    text = "The dog walked to the\nmill, and it sat on a\nstone. Then it slept.\n"
    output = run("convert", "--to", "text", input=text).stdout
    assert output == "The dog walked to the mill , and it sat on a stone .\nThen it slept .\n"


def test_a_tag_follows_the_last_slash(tmp_path):
    (sentence,) = SentenceReader(str(write(tmp_path, "t", "1/2/CD //SYM\n")), "tagged")
    assert sentence.columns == {"FORM": ["1/2", "/"], "XPOS": ["CD", "SYM"]}


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_must_be_named(encoding, tmp_path):
    path = write(tmp_path, "text", "a\nb\ncafé\n".encode(encoding))
    error = run("convert", path, "--to", "text", status=1).stderr
    assert f"text:{1 if encoding == 'utf-16' else 3}: " in error
    assert "--encoding" in error
    assert words(path, encoding=encoding) == [["a"], ["b"], ["café"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a", conllu("a b") + "1\tc\t_\n", "a:4: this row has 3 columns"),
        ("a", "1\ta\t_\t_\t_\t_\t_\t_\t_\n", "a:1: this row has 9 columns"),
        ("a", "# c\n" + conllu("a b")[2:], "a:2: this row has 9 columns"),
        ("a", "a b\rc d\re f\r\n", "a:1: lines end in a carriage return alone"),
        ("a", conllu("a")[:-1] + conllu("b"), "a:2: the ID is '1'"),
        ("a.conll", "a X\nb\n", "a.conll:2: this row has 1 column,"),
        ("a.tagged", "a/X\nb\n", "a.tagged:2: 'b' is not word/TAG"),
        ("a.gz", gzip.compress(b"a b\n" * 999)[:-9], "damaged"),
        ("a", "a\n" + "b" * 2000, "a:2: the line is longer than the limit"),
    ],
)
def test_an_error_names_its_place_and_leaves_no_file(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 1000)
    path = write(tmp_path, name, content)
    assert message in run("convert", path, "--to", "text", "-o", tmp_path / "o", status=1).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_spellings_of_one_word_are_one_to_a_model():
    corpus = Corpus.encode([["x", "café", "cafe\u0301"], [], [":-RRB-", ":)", ":)"]])
    assert corpus.words == [":)", "café", "x"]
    assert corpus.tokens.tolist() == [2, 1, 1, 0, 0, 0]


def test_nltk_corpora(tmp_path, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    assert "nltk.downloader brown" in run("convert", "nltk:brown", "--to", "text", status=1).stderr
    assert "no corpus" in run("convert", "nltk:nonesuch", "--to", "text", status=1).stderr
    folder = tmp_path / "corpora" / "brown"
    folder.mkdir(parents=True)
    write(folder, "ca01", "\tDogs/nns bark/vb ./.\n")
    write(folder, "cats.txt", "ca01 news\n")
    assert run("convert", "nltk:brown", "--to", "tagged").stdout == "Dogs/NNS bark/VB ./.\n"
