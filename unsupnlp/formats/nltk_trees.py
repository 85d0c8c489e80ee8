"""Trees as nltk has them, and as it draws them."""

from typing import Any

from unsupnlp.formats.batch import Batch
from unsupnlp.formats.penn import tree_lines
from unsupnlp.formats.printable import printable
from unsupnlp.formats.sentence import Sentence

_MOST_WORDS_DRAWN = 150


def nltk_tree(sentence: Sentence) -> Any:
    """An `nltk.Tree`, with ROOT at its top."""
    from nltk import Tree  # takes over a second

    leaves = zip(sentence.columns["XPOS"], sentence.words, strict=True)
    # Each subtree stands at its first word, until a phrase takes it in.
    tops = {start: Tree(tag, [word]) for start, (tag, word) in enumerate(leaves)}
    for label, start, end in [*sentence.brackets, ("ROOT", 0, len(tops))]:
        tops[start] = Tree(label, [tops.pop(place) for place in range(start, end) if place in tops])
    return tops[0]


def drawing(sentence: Sentence) -> str:
    """A tree too large for nltk to draw is given in brackets."""
    from nltk.tree import TreePrettyPrinter

    if 0 < len(sentence.words) <= _MOST_WORDS_DRAWN:
        text = TreePrettyPrinter(nltk_tree(sentence)).text(unicodelines=True, maxwidth=None)
    else:
        text = tree_lines(Batch.of([sentence])).decode()
    return "".join(printable(line.rstrip()) + "\n" for line in text.rstrip().split("\n")) + "\n"
