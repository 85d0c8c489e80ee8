"""An aligner's model file. Kernels trust its indices, so each one is checked on loading."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unsupnlp._ext.alignment.fertility import DISPLACEMENTS, FERTILITY_COUNT
from unsupnlp._ext.alignment.jumps import JUMPS
from unsupnlp.alignment import direction
from unsupnlp.alignment.aligner import Aligner
from unsupnlp.alignment.comparer import Comparer
from unsupnlp.alignment.comparing import TALLIES_SHAPE
from unsupnlp.alignment.evidence import Evidence
from unsupnlp.alignment.fertility import MOST_SPURIOUS
from unsupnlp.alignment.glossary import Glossary
from unsupnlp.alignment.models import MOST_TENSION
from unsupnlp.alignment.options import DIRECTIONS, MAX_LENGTH, MODELS, SIDES
from unsupnlp.alignment.pairs import rules_in
from unsupnlp.alignment.parameters import (
    ByPosition,
    Diagonal,
    Fertility,
    Level,
    Parameters,
    RelativeDistortion,
    TranslationCounts,
    Vector,
)
from unsupnlp.alignment.position_table import PositionTable
from unsupnlp.alignment.seen import NOTHING_SEEN, Bags, Seen
from unsupnlp.alignment.translation import LEAST_BACK_OFF, Translation
from unsupnlp.alignment.vocabulary import LEVELS, Vocabulary
from unsupnlp.encoder import Encoder
from unsupnlp.errors import InputError
from unsupnlp.formats.model_file import ModelFile, write_model_file

_VERSION = 3  # 1 has no back-off, which was always full
_VERSION_WITHOUT_ENCODER = 2  # so that older releases still open those
_MOST_COUNT = 1e12
_LEAST_PROBABILITY = 1e-30


def save(aligner: Aligner, path: str | os.PathLike[str]) -> None:
    header: dict[str, Any] = {"model": aligner.model, "options": aligner.options}
    arrays: dict[str, NDArray[Any]] = {"back-off": np.array([aligner.back_off])}
    for prefix, parameters in zip(DIRECTIONS, aligner.directions, strict=True):
        arrays |= {f"{prefix} {name}": array for name, array in _arrays(parameters).items()}
    for side, words in zip(SIDES, aligner.vocabularies, strict=True):
        header |= {f"{side} words": words.words, f"{side} spellings": words.spellings}
        arrays[f"{side} spelling words"] = words.spelling_words
        arrays[f"{side} spelling counts"] = words.spelling_counts
    arrays["fingerprints"] = aligner.seen.fingerprints
    for side, bags in zip(SIDES, aligner.seen.sample, strict=True):
        arrays |= {f"{side} sample": bags.words, f"{side} sample offsets": bags.offsets}
    header["glossary"] = aligner.glossary.entries
    version = _VERSION_WITHOUT_ENCODER
    if aligner.evidence is not None:
        version, header["encoder"] = _VERSION, aligner.evidence.encoder.record
        arrays["encoder tallies"] = aligner.evidence.tallies
    # Tables of counts hardly shrink, and compressing them would take longer than training.
    write_model_file(path, Aligner.kind, version, header, arrays, compress=False)


def _arrays(parameters: Parameters) -> dict[str, NDArray[Any]]:
    """One direction's arrays, by their names in the file, and in the order of the models."""
    counts = parameters.translation
    arrays: dict[str, NDArray[Any]] = {
        "nulls": counts.nulls,
        "null total": np.array([counts.null_total]),
        "smoothing": np.array([counts.smoothing]),
    }
    for number, level in enumerate(counts.levels):
        offsets, columns, values = level.table
        arrays[f"offsets {number}"] = offsets
        arrays[f"columns {number}"] = columns
        arrays[f"counts {number}"] = values
        arrays[f"totals {number}"] = level.totals
    arrays["null words"] = np.array([parameters.null_words])
    match parameters.positions:
        case Diagonal(tension, is_learned):
            arrays["tension"] = np.array([tension])
            arrays["fits tension"] = np.array([is_learned])
        case ByPosition(shapes, probabilities):
            arrays["shapes"] = shapes
            arrays["positions"] = probabilities
    if parameters.jumps is not None:
        arrays["jumps"] = parameters.jumps
    if parameters.fertility is not None:
        arrays["fertilities"] = parameters.fertility.probabilities
        arrays["spurious"] = np.array([parameters.fertility.spurious])
    if isinstance(parameters.distortions, ByPosition):
        arrays.setdefault("shapes", parameters.distortions.shapes)  # Model 2 has the same
        arrays["distortions"] = parameters.distortions.probabilities
    elif parameters.distortions is not None:
        arrays["distortions"] = parameters.distortions
    if (distortion := parameters.relative_distortion) is not None:
        arrays["heads"] = distortion.heads
        arrays["tails"] = distortion.tails
        arrays["given classes"] = distortion.source_classes
        arrays["made classes"] = distortion.target_classes
    return arrays


def load(path: str | os.PathLike[str]) -> Aligner:
    file = ModelFile.read(path, Aligner.kind, _VERSION)
    model, options = file.field("model", str), file.field("options", dict)
    textbook, max_length = options.get("textbook"), options.get("max_length")
    file.require(model in MODELS and type(textbook) is bool, "its model is unknown")
    file.require(type(max_length) is int and 0 < max_length <= MAX_LENGTH, "max_length is wrong")
    try:
        rules_in(options)
    except InputError:
        file.require(False, "it does not say how its text was split")
    vocabularies = [_vocabulary(file, side, not textbook) for side in SIDES]
    translations = direction.translations(vocabularies, bool(textbook))
    directions = tuple(
        _parameters(file.part(f"{prefix} "), translation, model)
        for prefix, translation in zip(DIRECTIONS, translations, strict=True)
    )
    back_off = 1.0
    if file.field("version", int) > 1:
        back_off = float(file.within("back-off", np.float64, (1,), LEAST_BACK_OFF, 1)[0])
    seen = _seen(file, vocabularies) if "fingerprints" in file.arrays else NOTHING_SEEN
    glossary, evidence = _glossary(file), _evidence(file)
    return Aligner(vocabularies, model, directions, options, back_off, glossary, seen, evidence)


def _evidence(file: ModelFile) -> Evidence | None:
    if file.field("version", int) <= _VERSION_WITHOUT_ENCODER:
        return None
    encoder = Encoder.saved_in(file)
    file.require(encoder is not None, "encoder is missing from its header")
    tallies = file.within("encoder tallies", np.int64, TALLIES_SHAPE, 0, _MOST_COUNT)
    assert encoder is not None
    return Evidence(Comparer(encoder), tallies)


def _glossary(file: ModelFile) -> Glossary:
    entries = file.field("glossary", list) if "glossary" in file.header else []
    for entry in entries:
        is_pair = type(entry) is list and len(entry) == 2
        is_whole = is_pair and all(type(term) is str and term for term in entry)
        file.require(is_whole, "an entry of its glossary is not two terms")
    return Glossary(sorted({(source, target) for source, target in entries}))


def _seen(file: ModelFile, vocabularies: list[Vocabulary]) -> Seen:
    fingerprints = file.array("fingerprints", np.uint64, (file.size("fingerprints"),))
    file.require((fingerprints[:-1] <= fingerprints[1:]).all(), "fingerprints is out of order")
    pairs, sample = len(Seen(fingerprints, ()).sampled), []
    for side, vocabulary in zip(SIDES, vocabularies, strict=True):
        offsets = file.offsets(f"{side} sample offsets", pairs)
        words = file.indices(f"{side} sample", (offsets[-1],), len(vocabulary.words))
        sample.append(Bags(words, offsets))
    return Seen(fingerprints, tuple(sample))


def _vocabulary(file: ModelFile, side: str, fold: bool) -> Vocabulary:
    words, spellings = file.strings(f"{side} words"), file.strings(f"{side} spellings")
    numbers = file.indices(f"{side} spelling words", (len(spellings),), len(words))
    counts = file.array(f"{side} spelling counts", np.int64, (len(spellings),))
    vocabulary = Vocabulary(words, spellings, numbers, counts, fold)
    file.require(words and (vocabulary.frequencies > 0).all(), f"a {side} word has no count")
    return vocabulary


def _parameters(file: ModelFile, translation: Translation, model: str) -> Parameters:
    """The parameters that `model` needs, and those of any model that was trained below it."""
    counts = _translation_counts(file, translation)
    null_words = _number(file, "null words", 0, 1e3)
    source_words = len(translation.source.words)
    jumps = positions = fertility = distortions = relative_distortion = None
    if model == "hmm" or "jumps" in file.arrays:
        jumps = file.within("jumps", np.float32, (source_words + 2, JUMPS), 1e-9, 1)
    if model == "model2" or "tension" in file.arrays or "positions" in file.arrays:
        positions = _positions(file, translation.textbook)
    if model in ("model3", "model4"):
        shape = source_words + 1, FERTILITY_COUNT
        probabilities = file.within("fertilities", np.float32, shape, 1e-37, 1)
        fertility = Fertility(probabilities, _number(file, "spurious", 1e-9, MOST_SPURIOUS))
    if model == "model4":
        relative_distortion = _relative_distortion(file, translation)
    if model == "model3" or "distortions" in file.arrays:
        distortions = _distortions(file, translation.textbook)
    return Parameters(
        counts, null_words, positions, jumps, fertility, distortions, relative_distortion
    )


def _number(file: ModelFile, name: str, least: float, most: float) -> float:
    return float(file.within(name, np.float64, (1,), least, most)[0])


def _translation_counts(file: ModelFile, translation: Translation) -> TranslationCounts:
    levels = []
    for level in range(LEVELS):
        height, width = translation.target.sizes[level], translation.source.sizes[level]
        offsets = file.offsets(f"offsets {level}", height)
        columns = file.indices(f"columns {level}", (offsets[-1],), width)
        counts = file.within(f"counts {level}", np.float32, (offsets[-1],), 0, _MOST_COUNT)
        totals = file.within(f"totals {level}", np.float32, (width + 1,), 0, _MOST_COUNT)
        levels.append(Level((offsets, columns, counts), totals))
    target_words = len(translation.target.words)
    return TranslationCounts(
        levels=tuple(levels),
        nulls=file.within("nulls", np.float32, (target_words + 1,), 0, _MOST_COUNT),
        null_total=_number(file, "null total", 0, _MOST_COUNT),
        smoothing=_number(file, "smoothing", 1e-12, 1),
    )


def _positions(file: ModelFile, textbook: bool) -> Diagonal | ByPosition:
    if textbook:
        return _by_position(file, "positions")
    tension = _number(file, "tension", 0, MOST_TENSION)
    return Diagonal(tension, bool(file.array("fits tension", np.bool_, (1,))[0]))


def _distortions(file: ModelFile, textbook: bool) -> Vector | ByPosition:
    if textbook:
        return _by_position(file, "distortions")
    return file.within("distortions", np.float64, (DISPLACEMENTS,), _LEAST_PROBABILITY, 1)


def _by_position(file: ModelFile, name: str) -> ByPosition:
    count = max(file.size("shapes") // 2, 1)
    shapes = file.within("shapes", np.int64, (count, 2), 1, MAX_LENGTH)
    size = PositionTable(shapes).size
    return ByPosition(shapes, file.within(name, np.float32, (size,), _LEAST_PROBABILITY, 1))


def _relative_distortion(file: ModelFile, translation: Translation) -> RelativeDistortion:
    classes = file.size("tails") // DISPLACEMENTS
    shape = classes, DISPLACEMENTS
    tails = file.within("tails", np.float32, shape, _LEAST_PROBABILITY, 1)
    heads = file.within("heads", np.float32, (classes, *shape), _LEAST_PROBABILITY, 1)
    source_classes = file.indices("given classes", (len(translation.source.words) + 1,), classes)
    target_classes = file.indices("made classes", (len(translation.target.words) + 1,), classes)
    return RelativeDistortion(heads, tails, source_classes, target_classes)
