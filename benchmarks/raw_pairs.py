"""`unsupnlp align` on raw text, and `unsupnlp project --spans` beside eflomal's links."""

import json
import re
import statistics
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from align import LANGUAGES, aer, files
from eflomal_peer import eflomal_links, run_eflomal
from harness import in_turn, main, print_table, score, unsupnlp

EFLOMAL_RUNS = 3

_CLOSES = re.compile(r"[.,;:!?%)\]”»…]+|''|n't|['’]\w+")
_OPENS = re.compile(r"[(\[“„«$¿¡]+|``")
_ELIDED = re.compile(r"\w+['’]")


def stuck(tokens: list[str], clitics: bool) -> tuple[str, list[tuple[int, int]]]:
    """A sentence with its punctuation stuck back on, and where each token is in it."""
    text, spans, is_quoted, joins = "", [], False, True
    for token in tokens:
        is_quoted ^= token == '"'
        closes = _CLOSES.fullmatch(token) and (clitics or not token[-1].isalnum())
        if not (joins or closes or (token == '"' and not is_quoted)):
            text += " "
        spans.append((len(text), len(text) + len(token)))
        text += token
        joins = _OPENS.fullmatch(token) or (clitics and _ELIDED.fullmatch(token))
        joins = joins or (token == '"' and is_quoted)
    return text, spans


def write_raw(bitext: Path, raw: Path, clitics: bool) -> list[list[list[tuple[int, int]]]]:
    """By pair and side, the spans of the bitext's tokens in the raw text."""
    lines = bitext.read_text().split("\n")[:-1]
    pairs = [[stuck(side.split(), clitics) for side in line.split("|||")] for line in lines]
    raw.write_text("".join(f"{source}\t{target}\n" for (source, _), (target, _) in pairs))
    return [[spans for _, spans in pair] for pair in pairs]


def overlapping(span: list[int], others: list[tuple[int, int]]) -> list[int]:
    return [index for index, (start, end) in enumerate(others) if start < span[1] and span[0] < end]


def raw_aer(bitext: Path, gold: Path, scratch: Path, clitics: bool) -> float:
    """Two of the gold's tokens are linked if any words that overlap them are."""
    spans = write_raw(bitext, scratch / "raw.tsv", clitics)
    unsupnlp("align", scratch / "raw.tsv", "--tokenize", "--to", "jsonl", "-o", scratch / "jsonl")
    with (scratch / "jsonl").open() as lines, (scratch / "links").open("w") as output:
        for _, line, (source, target) in zip(gold.open(), lines, spans, strict=False):
            record = json.loads(line)
            links = {
                f"{i}-{j}"
                for one, other in record["links"]
                for i in overlapping(record["source_offsets"][one], source)
                for j in overlapping(record["target_offsets"][other], target)
            }
            print(*sorted(links), file=output)
    return score("links", gold, scratch / "links")["aer"]


def accuracy(arguments: Namespace, scratch: Path) -> None:
    def row(name: str, measured) -> list[str]:
        scores = [measured(*files(arguments, language), scratch) for language in LANGUAGES]
        return [name, *(f"{value:.1f}" for value in (*scores, statistics.mean(scores)))]

    rows = {
        "Tokenised, with `--no-tokenize`": lambda *paths: aer(*paths, "--no-tokenize"),
        "Tokenised": aer,
        "Punctuation stuck on": lambda *paths: raw_aer(*paths, clitics=False),
        "Clitics too": lambda *paths: raw_aer(*paths, clitics=True),
    }
    print_table(["Text", *LANGUAGES, "Mean"], map(row, rows, rows.values()))


def speed(arguments: Namespace, scratch: Path) -> None:
    def row(language: str) -> list[str]:
        bitext, raw = files(arguments, language)[0], scratch / "raw.tsv"
        write_raw(bitext, raw, clitics=True)
        commands = [bitext, "--no-tokenize"], [bitext], [raw, "--tokenize"], [raw]
        timings = (lambda own=own: unsupnlp("align", *own, "--threads", 1).cpu for own in commands)
        return [language, *(f"{cpu:.2f} s" for cpu in in_turn(*timings))]

    header = ["CPU", "Tokenised, `--no-tokenize`", "Tokenised", "Raw, `--tokenize`", "Raw"]
    print_table(header, map(row, ("fr", "cs", "it")))


def names(path: Path) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Each sentence's text, and the spans of its runs of proper nouns."""
    for block in path.read_text().strip().split("\n\n"):
        text = re.search(r"^# text = (.*)", block, re.MULTILINE)[1]
        spans, end, covered, is_in_name = [], 0, 0, False
        rows = [line.split("\t") for line in block.split("\n") if line[0] != "#"]
        tags = {row[0]: row[3] for row in rows}
        for number, form, *_ in rows:
            first, _, last = number.partition("-")
            if "." in number or int(first) <= covered:
                continue
            start, covered = text.index(form, end), int(last or first)
            end = start + len(form)
            if tags[first] == "PROPN":
                spans.append((spans.pop()[0] if is_in_name else start, end))
            is_in_name = tags[first] == "PROPN"
        yield text, spans


def span_f1(output: Path, gold: list[tuple[str, list[tuple[int, int]]]]) -> float:
    """A span is right if it starts and ends exactly where a name does."""
    right = total = 0
    for line, (_, spans) in zip(output.open(), gold, strict=False):
        found = {(start, end) for start, end, _ in json.loads(line)["target_spans"]}
        right, total = right + len(found & set(spans)), total + len(found) + len(spans)
    return 200 * right / total


def spans(arguments: Namespace, scratch: Path) -> None:
    """The names of pud/en, carried to its translations. Nothing else is learned from."""
    english = list(names(arguments.data / "pud" / "en.conllu"))
    pairs, output = scratch / "pairs.jsonl", scratch / "output.jsonl"
    reading = pairs, "--field", "en", "--field", "other"

    def row(language: str) -> list[str]:
        gold = list(names(arguments.data / "pud" / f"{language}.conllu"))
        with pairs.open("w") as file:
            for (source, own), (target, _) in zip(english, gold, strict=True):
                labelled = [[start, end, "NAME"] for start, end in own]
                print(json.dumps({"en": source, "other": target, "spans": labelled}), file=file)

        def f1(*options: object) -> float:
            unsupnlp("project", *reading, "--spans", "-o", output, *options)
            return span_f1(output, gold)

        unsupnlp("align", *reading, "--tokenize", "--words", scratch / "words")
        peer = []
        for _ in range(EFLOMAL_RUNS):
            with (scratch / "words").open() as words:
                run_eflomal(words, scratch)
            peer.append(max(f1("--tokenize", "--links", own) for own in eflomal_links(scratch)))
        return [language, f"{f1():.1f}", f"{min(peer):.1f} to {max(peer):.1f}"]

    print_table(["F1", "Our links", "eflomal's links"], map(row, ("de", "fi", "tr", "zh")))


if __name__ == "__main__":
    main(__doc__, [accuracy, speed, spans])
