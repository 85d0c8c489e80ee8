"""Tables and folders as text."""

import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TREES, conllu, run, write

import unsupnlp
from unsupnlp.formats import tables

TEXTS = ['The "old" mill, at dawn, was quiet.', "Nobody came, so we left."]
WORDS = ['The " old " mill , at dawn , was quiet .', "Nobody came , so we left ."]
ROWS = [["id", "year", "text"], ["a1", "1999", TEXTS[0]], ["b2", "2004", TEXTS[1]]]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
QUICK = ["--topics", 2, "--iterations", 2]


def saved(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


TABLES = {
    "plain.tsv": "".join("\t".join(row) + "\n" for row in ROWS),
    "spreadsheet.tsv": saved(ROWS, delimiter="\t"),
    "commas.csv": "\ufeff" + saved(ROWS),
    "semicolons.csv": saved(ROWS, delimiter=";"),
    "bars.csv": saved(ROWS, delimiter="|"),
    "declared.csv": "sep=;\r\n" + saved(ROWS, delimiter=";", quoting=csv.QUOTE_ALL),
    "records.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
}


@pytest.mark.parametrize("field", ["text", 3])
@pytest.mark.parametrize("name", TABLES)
def test_a_field_is_read_as_text(name, field, tmp_path):
    path = write(tmp_path, name, TABLES[name])
    assert run("convert", path, "--field", field, "--to", "text").stdout.splitlines() == WORDS


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_sheets_title_and_empty_rows_are_no_text(delimiter, tmp_path):
    rows = [["Interviews"], [], ["ID", "Year", "Text"], ROWS[1], ["", "", ""], ROWS[2], [" "]]
    path = write(tmp_path, "sheet.txt", saved(rows, delimiter=delimiter))
    assert run("convert", path, "--field", "text", "--to", "text").stdout.splitlines() == WORDS


@pytest.mark.parametrize("command", ["tag", "cluster", "topics", "lm", "depparse", "parse"])
@pytest.mark.parametrize("name", ["plain.tsv", "commas.csv", "bars.csv", "records.jsonl"])
def test_a_table_is_never_words_whatever_its_name(command, name, tmp_path):
    for path in (write(tmp_path, name, TABLES[name]), write(tmp_path, "data.txt", TABLES[name])):
        assert "--field" in run(command, path, status=1).stderr


@given(st.lists(st.lists(st.text('ab",;\t\n é', max_size=6), min_size=2, max_size=2), max_size=5))
def test_any_csv_cell_keeps_its_tokens(rows):
    lines = saved([["note", "text"], *rows]).splitlines()
    sentences = unsupnlp.read(lines, from_="csv", field="text", tokenize=False)
    assert [each.words for each in sentences] == [
        text.split() for note, text in rows if (note + text).strip()
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "id,body\n1,hello\n",
            "a.csv:1: the header has no field 'text', but 'id', 'body'",
        ),
        ("a.csv", "id,text\n1,hello, you\n", "a.csv:2: this row has 3 fields, not 2"),
        ("a.csv", 'id,text\n1,ok\n2,"hello\n', "a.csv:3: a quotation mark"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', "a.jsonl:2: this record has no field 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl:2: this is not a line of JSON"),
    ],
)
def test_a_broken_table_names_its_line(name, content, message, tmp_path):
    path = write(tmp_path, name, content)
    assert message in run("convert", path, "--field", "text", "--to", "text", status=1).stderr


def test_records_in_memory_and_nested_keys():
    nested = [{"doc": record} for record in RECORDS]
    assert [" ".join(each.words) for each in unsupnlp.read(nested, field="doc.text")] == WORDS


def test_a_programs_texts_are_never_taken_for_a_table():
    tagger = unsupnlp.Tagger.train(TEXTS, tags=2, schedule="classes:1")
    assert len(tagger.tag(['{"a": 1}', "b c"])) == 2
    assert len(tagger.tag(["1\tthe mill was quiet", "2\tnobody came at all"])) == 2


@pytest.mark.parametrize("name", ["plain.tsv", "commas.csv", "records.jsonl"])
def test_topics_write_each_rows_id_and_piece(name, tmp_path):
    command = ["topics", write(tmp_path, name, TABLES[name]), "--field", "text", *QUICK]
    rows = [line.split("\t") for line in run(*command, "--id-field", "id").stdout.splitlines()]
    assert rows[0] == ["id", "topic_0", "topic_1"]
    assert [row[0] for row in rows[1:]] == ["a1", "b2"]
    pieces = run(*command, "--id-field", "id", "--chunk", 8).stdout.splitlines()
    assert [line.split("\t")[:2] for line in pieces[1:]] == [["a1", "1"], ["a1", "2"], ["b2", "1"]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts" / "more").mkdir(parents=True)
    write(tmp_path, "texts/README.md", "About these files.\n")
    write(tmp_path, "texts/more/b.txt", TEXTS[1])
    write(tmp_path, "texts/a.txt", TEXTS[0])
    return tmp_path / "texts"


@pytest.mark.parametrize("command", [["tag", "--tags", 2], ["depparse", "--tags", 2], ["lm"]])
def test_a_folder_is_its_files_in_order(command, folder, tmp_path):
    whole = write(tmp_path, "whole.txt", "\n".join(TEXTS))
    assert run(*command, folder).stdout == run(*command, whole).stdout


def test_topics_name_a_folders_files(folder):
    lines = run("topics", folder, "--ids", *QUICK).stdout.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["id", "a.txt", "more/b.txt"]


def test_a_folder_of_trees_needs_no_extensions(tmp_path):
    write(tmp_path, "part1", TREES.read_text())
    assert unsupnlp.read(tmp_path)[0].words == unsupnlp.read(TREES)[0].words


def test_topics_say_when_each_sentence_is_a_document():
    text = conllu("the mill ran", "the mill fell")
    assert "each sentence is a document" in run("topics", "-", *QUICK, input=text).stderr
    assert "is a document" not in run("topics", "-", *QUICK, input="# newdoc\n" + text).stderr


@pytest.mark.parametrize("lines", ["7\tla casa ||| the house\n", "7\tla casa\tthe house\n"])
def test_a_pairs_number_is_no_word(lines):
    assert "--field" in run("align", "-", input=lines, status=1).stderr


def test_pairs_are_two_fields():
    pairs = ["la casa\tthe house", "la flor\tthe flower", "una casa\ta house"]
    table = "".join(f"{number}\t{pair}\t0.9\n" for number, pair in enumerate(pairs))
    chosen = run("align", "-", "--field", 2, "--field", 3, input=table).stdout
    assert chosen == run("align", "-", input="\n".join(pairs)).stdout


@pytest.mark.parametrize(
    "text",
    [
        ",text,stars\n0,It ran well,1\n1,It fell,0\n",
        '"","text"\n"1","It ran well"\n"2","It fell"\n',
        'good,"It ran, well."\nbad,It fell.\n',
        '"It ran, well.",good\nIt fell.,bad\n',
        '{ "text": "It ran." }\n',
        '[{"text": "It ran."},\n{"text": "It fell."}]\n',
        json.dumps(RECORDS, indent=1),
    ],
)
def test_a_table_with_no_extension_is_never_words(text):
    assert "--field" in run("convert", "--to", "text", input=text, status=1).stderr


@pytest.mark.parametrize("text", ['{"a" is a set}\n', '"Go," he said, "now."\nWe went, too.\n'])
def test_text_with_a_tables_marks_is_text(text):
    assert run("convert", "--to", "text", "--no-tokenize", input=text).stdout == text


@pytest.mark.parametrize(
    ("name", "text", "field"),
    [
        ("one.tsv", "text\nIt ran, well; yes\nIt fell; no\n", "text"),
        ("one.csv", 'text\n"It ran, well; yes"\nIt fell; no\n', "text"),
        ("german.csv", 'Text\nIt ran, well; yes\n"It fell; no"\n', 1),
        ("spaced.csv", 'n, text\n1, "It ran, well; yes"\n2, It fell; no\n', "text"),
        ("named.tsv", "kind\tmessage\nham\tIt ran, well; yes\nspam\tIt fell; no\n", 2),
        ("ids.tsv", "ID\tAntwort\na\tIt ran, well; yes\nb\tIt fell; no\n", 2),
    ],
)
def test_odd_sheets_give_their_texts_alone(name, text, field, tmp_path):
    command = ["convert", write(tmp_path, name, text), "--field", field, "--to", "text"]
    assert run(*command, "--no-tokenize").stdout == "It ran, well; yes\nIt fell; no\n"


def test_a_folder_follows_links_and_passes_over_what_windows_hides(tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (other := tmp_path / "other").mkdir()
    write(texts, "a.txt", TEXTS[0])
    write(other, "b.txt", TEXTS[1])
    (texts / "Thumbs.db").write_bytes(b"\xd0\xcf\0")
    write(texts, "desktop.ini", "[.ShellClassInfo]")
    (texts / "more").symlink_to(other)
    (other / "back").symlink_to(texts)
    assert run("convert", texts, "--to", "text").stdout.splitlines() == WORDS


def test_a_table_among_a_folders_texts_is_never_words(tmp_path):
    for name in ("a.txt", "b.txt"):
        write(tmp_path, name, TEXTS[0])
    write(tmp_path, "index.csv", TABLES["commas.csv"])
    assert "index.csv: this is CSV" in run("convert", tmp_path, "--to", "text", status=1).stderr


def test_a_pipes_header_shows_csv_before_any_row_comes():
    result = run("convert", "--to", "text", "--no-tokenize", input="id,text\n", status=1)
    assert "this is CSV" in result.stderr


def test_a_workbook_is_not_blamed_on_its_encoding(tmp_path):
    (path := tmp_path / "sheet.xlsx").write_bytes(b"PK\3\4\x14\0\xff")
    assert "or CSV" in run("topics", path, "--field", "text", status=1).stderr


@pytest.mark.parametrize(
    "text", ["the|DT mill|NN\nit|PRP ran|VBD fast|RB\n", "a1 ||| b\nc2 ||| d\n"]
)
def test_bars_in_text_make_no_table(text):
    assert run("convert", "-", "--to", "text", input=text).stdout == text


SPANNING = 'id,text\n1,"It rained\nall day ."\n\n2,We left .\n3,"Nobody came, sadly."\n'


def test_messages_name_a_rows_line_and_ids_its_number(tmp_path):
    path = write(tmp_path, "a.csv", SPANNING)
    result = run("convert", path, "--field", "text", "--to", "conllu")
    assert f"{path}:6: splitting this line" in result.stderr
    assert re.findall("sent_id = (.*)", result.stdout) == ["1", "2", "3"]
    assert [each.line for each in unsupnlp.read(path, field="text")] == [2, 5, 6]

    gold = write(tmp_path, "gold.conllu", conllu("It/PRON rained/VERB"))
    run("depparse", gold, "--save", tmp_path / "parser")
    refusal = run("depparse", path, "--field", "text", "--load", tmp_path / "parser", status=1)
    assert f"{path}:2: the model uses UPOS" in refusal.stderr


def test_rows_keep_their_lines_from_block_to_block(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK_CHARACTERS", 30)
    path = write(tmp_path, "a.csv", "text\n" + '"It rained.\nWe left."\n' * 9)
    found = [(each.line, each.number) for each in unsupnlp.read(path, field="text")]
    assert found == [(2 * row, row) for row in range(1, 10) for _ in range(2)]


def test_messages_name_a_folders_file_and_its_own_line(tmp_path):
    gold, other = tmp_path / "gold", tmp_path / "other"
    for folder, word in [(gold, "left"), (other, "went")]:
        folder.mkdir()
        write(folder, "a.conllu", conllu("It/PRON rained/VERB"))
        write(folder, "b.conllu", conllu(f"We/PRON {word}/VERB"))
    message = f"{other}/b.conllu:2: the word is 'went', but {gold}/b.conllu:2 has 'left'"
    assert message in run("score", "tags", gold, other, status=1).stderr


def test_a_folders_text_is_numbered_as_one_and_keeps_its_own_lines(tmp_path):
    write(tmp_path, "a.txt", "It rained .\nWe left .\n")
    write(tmp_path, "b.txt", "So did they .\n")
    found = [(each.line, each.number) for each in unsupnlp.read(tmp_path)]
    assert found == [(1, 1), (2, 2), (1, 3)]
    result = run("convert", tmp_path, "--to", "conllu")
    assert re.findall("sent_id = (.*)", result.stdout) == ["1", "2", "3"]


def test_subwords_counts_pairs_where_they_are_not_lines(tmp_path):
    words = write(tmp_path, "words.txt", "a ||| b\n")
    pieces = write(tmp_path, "pieces.jsonl", '\n{"source": "x", "target": "b"}\n')
    result = run("subwords", "-", "--words", words, "--pieces", pieces, input="0-0\n", status=1)
    assert f"pair 1 of {pieces}: " in result.stderr
