"""Which files of a folder are its corpus, and which format they are in."""

import os
from collections import Counter

from unsupnlp.errors import InputError
from unsupnlp.formats.detect import format_named, is_about_corpus
from unsupnlp.formats.input_file import InputFile
from unsupnlp.formats.lines import Lines
from unsupnlp.formats.reading import Reading

_DECIDING_FILES = 20
# What Windows and macOS add to a folder, and hide. Word's lock files start with ~$.
_HIDDEN_ELSEWHERE = frozenset({"thumbs.db", "desktop.ini", "__macosx"})


def files_in(folder: str) -> list[str]:
    """Those at any depth, in order of their names, but for hidden ones and a README or the like.

    A folder that several links lead to is read once.
    """
    found, seen = list[str](), set[str]()
    for parent, folders, files in os.walk(folder, onerror=_fail, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_shown, folders))
        found += [os.path.join(parent, name) for name in filter(_is_shown, files)]
    return sorted(path for path in found if not is_about_corpus(path))


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _HIDDEN_ELSEWHERE


def _fail(error: OSError) -> None:
    raise error


def format_of(files: list[str], reading: Reading, plain_format: str) -> str:
    """The commonest of the first files' formats, so that one text may start like a table.

    Beside files that are named as trees, any other is taken for trees too, and may have none.
    """
    if reading.fields or reading.from_:
        return "text" if reading.fields else str(reading.from_)
    if "penn" in map(format_named, files):
        return "penn"
    unnamed = [path for path in files if not format_named(path)]
    found, errors = Counter[str](), []
    for path in (unnamed or files)[:_DECIDING_FILES]:
        try:
            file = InputFile(Lines(path, reading.encoding), reading, plain_format)
            found[file.format] += any(line.strip() for line in file.lines.peek(1000))
        except InputError as error:
            errors.append(error)
    if 2 * len(errors) > len(errors) + found.total():
        raise errors[0]
    return max([plain_format, *found], key=found.__getitem__)
