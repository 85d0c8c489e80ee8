"""An aligner's model file. Kernels trust its indices, so each one is checked on loading."""

import os

import numpy as np

from unsupnlp._ext.alignment.fertility import DISPLACEMENTS, FERTILITY_COUNT
from unsupnlp._ext.alignment.jumps import JUMPS
from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.models import MOST_TENSION
from unsupnlp.alignment.options import DIRECTIONS, MAX_LENGTH, MODELS
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.translation import Translation
from unsupnlp.alignment.vocabulary import LEVELS, Vocabulary
from unsupnlp.formats.model_file import ModelFile, write_model_file

KIND = "aligner"
_VERSION = 1
_SIDES = ("source", "target")


def save(aligner: Aligner, path: str | os.PathLike[str]) -> None:
    header = {"model": aligner.model, "options": aligner.options}
    arrays = dict(aligner.state)
    for side, words in zip(_SIDES, aligner.vocabularies, strict=True):
        header |= {f"{side} words": words.words, f"{side} spellings": words.spellings}
        arrays[f"{side} spelling words"] = words.spelling_words
        arrays[f"{side} spelling counts"] = words.spelling_counts
    # Tables of counts hardly shrink, and compressing them would take longer than training.
    write_model_file(path, KIND, _VERSION, header, arrays, compress=False)


def load(path: str | os.PathLike[str]) -> Aligner:
    file = ModelFile.read(path, KIND, _VERSION)
    model, options = file.field("model", str), file.field("options", dict)
    textbook, max_length = options.get("textbook"), options.get("max_length")
    file.require(model in MODELS and type(textbook) is bool, "its model is unknown")
    file.require(type(max_length) is int and 0 < max_length <= MAX_LENGTH, "max_length is wrong")
    vocabularies = [_vocabulary(file, side, not textbook) for side in _SIDES]
    translations = direction.translations(vocabularies, bool(textbook))
    for translation, name in zip(translations, DIRECTIONS, strict=True):
        part = file.part(f"{name} ")
        _check_tables(part, translation)
        _check_positions(part, translation, model)
        if model in ("model3", "model4"):
            _check_fertility(part, translation, model)
    return Aligner(vocabularies, model, direction.joined(direction.split(file.arrays)), options)


def _vocabulary(file: ModelFile, side: str, fold: bool) -> Vocabulary:
    words, spellings = file.strings(f"{side} words"), file.strings(f"{side} spellings")
    numbers = file.indices(f"{side} spelling words", (len(spellings),), len(words))
    counts = file.array(f"{side} spelling counts", np.int64, (len(spellings),))
    vocabulary = Vocabulary(words, spellings, numbers, counts, fold)
    file.require(words and (vocabulary.frequencies > 0).all(), f"a {side} word has no count")
    return vocabulary


def _check_tables(file: ModelFile, translation: Translation) -> None:
    for level in range(LEVELS):
        rows, columns = translation.made.sizes[level], translation.given.sizes[level]
        offsets = file.offsets(f"offsets {level}", rows)
        file.indices(f"columns {level}", (offsets[-1],), columns)
        file.within(f"counts {level}", np.float32, (offsets[-1],), 0, 1e12)
        file.within(f"totals {level}", np.float32, (columns + 1,), 0, 1e12)
    file.within("nulls", np.float32, (len(translation.made.words) + 1,), 0, 1e12)
    file.within("null total", np.float64, (1,), 0, 1e12)
    file.within("smoothing", np.float64, (1,), 1e-12, 1)
    file.within("null words", np.float64, (1,), 0, 1e3)


def _check_positions(file: ModelFile, translation: Translation, model: str) -> None:
    if model == "hmm" or "jumps" in file.arrays:
        file.within("jumps", np.float32, (len(translation.given.words) + 2, JUMPS), 1e-9, 1)
    if model == "model2" or "tension" in file.arrays or "positions" in file.arrays:
        if translation.textbook:
            file.within("positions", np.float32, (_position_count(file),), 1e-30, 1)
        else:
            file.within("tension", np.float64, (1,), 0, MOST_TENSION)


def _position_count(file: ModelFile) -> int:
    count = file.size("shapes") // 2
    return PositionTable(file.within("shapes", np.int64, (max(count, 1), 2), 1, MAX_LENGTH)).size


def _check_fertility(file: ModelFile, translation: Translation, model: str) -> None:
    given, made = len(translation.given.words) + 1, len(translation.made.words) + 1
    file.within("fertilities", np.float32, (given, FERTILITY_COUNT), 1e-37, 1)
    file.within("spurious", np.float64, (1,), 1e-9, 0.5)
    if model == "model4":
        classes = file.size("tails") // DISPLACEMENTS
        file.within("tails", np.float32, (classes, DISPLACEMENTS), 1e-30, 1)
        file.within("heads", np.float32, (classes, classes, DISPLACEMENTS), 1e-30, 1)
        file.indices("given classes", (given,), classes)
        file.indices("made classes", (made,), classes)
    elif translation.textbook:
        file.within("distortions", np.float32, (_position_count(file),), 1e-30, 1)
    else:
        file.within("distortions", np.float64, (DISPLACEMENTS,), 1e-30, 1)
