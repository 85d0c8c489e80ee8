"""Write a graph of an English text's words for `unsupnlp topics --graph`, from nltk's WordNet.

    python -m nltk.downloader wordnet
    python examples/wordnet_graph.py documents.txt > wordnet.tsv

A word is one step from its base forms, and a base form from its derivations and from the synset of
its commonest sense. That is one step from its hypernyms. So synonyms are two steps apart.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from nltk.corpus import wordnet
from nltk.corpus.reader import WordNetCorpusReader

import unsupnlp

PARTS_OF_SPEECH = "nvar"
# WordNet has no function words, and would take "in" for an inch and "was" for Washington.
SKIPPED = 100


def edges(words: Iterable[str], reader: WordNetCorpusReader) -> Iterator[tuple[str, str]]:
    """The edges around these words, with repeats and loops."""
    for word in words:
        for part_of_speech in PARTS_OF_SPEECH:
            base = reader.morphy(word, part_of_speech)
            if base is None:
                continue
            yield word, base
            for lemma in reader.lemmas(base, part_of_speech)[:1]:
                synset = lemma.synset()
                yield base, synset.name()
                for derived in lemma.derivationally_related_forms() + lemma.pertainyms():
                    yield base, derived.name().lower()
                for broader in synset.hypernyms() + synset.similar_tos():
                    yield synset.name(), broader.name()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("text", help="a file or a folder, in any format that unsupnlp reads")
    parser.add_argument(
        "--skip", type=int, default=SKIPPED, metavar="N", help="leave out the N commonest words"
    )
    arguments = parser.parse_args()
    try:
        wordnet.ensure_loaded()
        sentences = unsupnlp.read(arguments.text)
    except (LookupError, unsupnlp.InputError) as error:
        sys.exit(str(error))
    words = (word.lower() for sentence in sentences for word in sentence.words)
    counts = Counter(word for word in words if any(map(str.isalpha, word)))
    skipped = {word for word, _ in counts.most_common(arguments.skip)}
    for one, other in sorted(set(edges(counts.keys() - skipped, wordnet))):
        if one != other and other not in skipped and one not in skipped:
            print(one, other, sep="\t")


if __name__ == "__main__":
    main()
