"""What `--encoder` adds to `align` and `project`, and its speed beside SimAlign."""

import random
import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from align import LANGUAGES, aer, files
from harness import main, measure, print_table, required, score, unsupnlp
from projection import cell, scores

LABSE = "sentence-transformers/LaBSE"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WAYS = [], ["--encoder", LABSE]
PUD = "de", "fi", "tr", "zh"

# Its fastest way of matching, on the layer that we use.
SIMALIGN = """
import sys, simalign, torch
torch.set_num_threads(1)
aligner = simalign.SentenceAligner(sys.argv[1], matching_methods="a", layer=6)
for line in open(sys.argv[2]):
    links = aligner.get_word_aligns(*line.split("|||"))["inter"]
    print(*(f"{i}-{j}" for i, j in links))
"""

# Each prints the CPU seconds that six layers take on a file's sentences, once they are loaded.
ON_ONNX_RUNTIME = """
import sys, time
from unsupnlp.encoder import Encoder
encoder, sentences = Encoder.open(sys.argv[1]), [line.split() for line in open(sys.argv[2])]
began = time.process_time()
encoder.vectors(sentences)
print(time.process_time() - began)
"""
ON_TORCH = """
import sys, time, torch, transformers
torch.set_num_threads(1)
torch.set_grad_enabled(False)
name, path, kind = sys.argv[1:]
dtype = torch.bfloat16 if kind == "bfloat16" else torch.float32
model = transformers.AutoModel.from_pretrained(name, num_hidden_layers=6, dtype=dtype)
if kind == "int8":
    torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)
tokenizer = transformers.AutoTokenizer.from_pretrained(name)
texts = sorted(open(path), key=lambda text: len(tokenizer.tokenize(text)))
model(**tokenizer(texts[:1], return_tensors="pt"))
began = time.process_time()
for first in range(0, len(texts), 16):
    model(**tokenizer(texts[first : first + 16], padding=True, return_tensors="pt"))
print(time.process_time() - began)
"""
INSTALLED_BYTES = """
import importlib.metadata, sys
files = (file.locate() for name in sys.argv[1:] for file in importlib.metadata.files(name))
print(sum(file.stat().st_size for file in files if file.exists()))
"""


def accuracy(arguments: Namespace, scratch: Path) -> None:
    def row(encoder: str | None) -> list[str]:
        options = ["--encoder", encoder] if encoder else []
        found = [aer(*files(arguments, name), scratch, *options) for name in LANGUAGES]
        found.append(statistics.mean(found[2:]))
        return [encoder or "None", *(f"{value:.1f}" for value in found)]

    print_table(["Encoder", *LANGUAGES, "Mean of et to ru"], map(row, (None, SMALL, LABSE)))


def enciphered(lines: list[str]) -> Iterator[str]:
    """Each of the target's common letters stands for another, so its words stay as distinct."""
    pairs = [line.split("|||") for line in lines]
    text = "".join(target for _, target in pairs).lower()
    letters = [each for each in sorted(set(text)) if each.isalpha() and len(each.upper()) == 1]
    letters = [each for each in letters if text.count(each) > len(text) / 1000]
    plain, secret = "".join(letters), "".join(random.Random(0).sample(letters, len(letters)))
    key = str.maketrans(plain + plain.upper(), secret + secret.upper())
    return (f"{source}|||{target.translate(key)}" for source, target in pairs)


def cipher(arguments: Namespace, scratch: Path) -> None:
    def column(language: str) -> list[str]:
        (bitext, gold), secret = files(arguments, language), scratch / "secret.txt"
        secret.write_text("".join(enciphered(bitext.read_text().splitlines(True))))
        return [f"{aer(secret, gold, scratch, *way):.1f}" for way in WAYS]

    small = LANGUAGES[2:]
    print_table(["Encoder", *small], zip(("None", "LaBSE"), *map(column, small), strict=True))


def speed(arguments: Namespace, scratch: Path) -> None:
    """On the Estonian pairs that have gold links. Starting takes what one pair does."""
    python, (bitext, gold) = required(arguments.simalign, "--simalign"), files(arguments, "et")
    lines = bitext.read_text().splitlines(True)[: len(gold.read_text().splitlines())]
    pairs, links = scratch / "pairs.txt", scratch / "links"
    programs = {
        "SimAlign": lambda: measure(python, "-c", SIMALIGN, LABSE, pairs, stdout=links),
        "unsupnlp": lambda: unsupnlp(
            "align", pairs, "--encoder", LABSE, "--threads=1", "-o", links
        ),
    }

    def row(name: str) -> list[str]:
        pairs.write_text(lines[0])
        start = programs[name]().cpu
        pairs.write_text("".join(lines))
        cost, found = programs[name](), score("links", gold, links)["aer"]
        figures = found, start, (len(lines) - 1) / (cost.cpu - start)
        return [name, *(f"{value:.1f}" for value in figures), f"{cost.megabytes:.0f}"]

    header = [f"{len(lines)} pairs", "AER", "CPU s to start", "Pairs a second, once started", "MB"]
    print_table(header, map(row, programs))


def libraries(arguments: Namespace, scratch: Path) -> None:
    """On both sides of the first 100 Estonian pairs. PyTorch gets batches of like lengths."""
    python, (bitext, _) = required(arguments.simalign, "--simalign"), files(arguments, "et")
    text, seconds = scratch / "text.txt", scratch / "seconds"
    text.write_text("".join(bitext.read_text().splitlines(True)[:100]).replace("|||", "\n"))
    programs = {"ONNX Runtime, int8": [sys.executable, "-c", ON_ONNX_RUNTIME, LABSE, text]}
    for kind in ("float32", "bfloat16", "int8"):
        programs[f"PyTorch, {kind}"] = [python, "-c", ON_TORCH, LABSE, text, kind]

    def row(name: str) -> list[str]:
        measure(*programs[name], stdout=seconds)
        return [name, f"{len(text.read_text().split()) / float(seconds.read_text()):,.0f}"]

    print_table(["Library", "Words a CPU second"], map(row, programs))
    for own, *names in (sys.executable, "onnxruntime", "onnx"), (python, "torch", "transformers"):
        measure(own, "-c", INSTALLED_BYTES, *names, stdout=scratch / "size")
        print(f"\n{' and '.join(names)}: {int((scratch / 'size').read_text()) / 1e6:.0f} MB")


def projection(arguments: Namespace, scratch: Path) -> None:
    """From PUD's English trees, by way of its 1,000 pairs, to a treebank of the other language."""
    pud, projected = arguments.data / "pud", scratch / "projected.conllu"

    def words(language: str) -> Path:
        path = scratch / f"{language}.txt"
        unsupnlp("convert", pud / f"{language}.conllu", "--to", "text", "-o", path)
        return path

    def row(language: str) -> Iterator[str]:
        yield language
        gold, pairs = arguments.data / "ud" / f"{language}.conllu", (words("en"), words(language))
        for way in WAYS:
            source = "--source", pud / "en.conllu", "--no-tokenize"
            unsupnlp("project", *pairs, *source, *way, "-o", projected)
            yield cell(scores(gold, scratch, "--labelled", projected))

    rows = (list(row(language)) for language in PUD)
    print_table(["UPOS / UAS / LAS", "No encoder", "LaBSE"], rows)


if __name__ == "__main__":
    parts = [accuracy, cipher, speed, libraries, projection]
    main(__doc__, parts, simalign="a Python that has SimAlign")
