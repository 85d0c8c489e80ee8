"""Readers and writers. Nothing here knows a model; docs/formats.md defines each format."""

INPUT_FORMATS = ("text", "tagged", "conllu", "conllx", "conll", "penn")
OUTPUT_FORMATS = INPUT_FORMATS
