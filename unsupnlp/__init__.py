"""Learn tags, word alignments, grammars, topics and language models from text.

    tagger = unsupnlp.Tagger.train("corpus.txt", tags=17)
    unsupnlp.write(tagger.annotate(unsupnlp.tokenize("She left.")), "out.conllu")

`Model` describes what all models share, and docs/python.md is the reference. Each name is
imported when it is first used, so that importing this package takes no time.
"""

__version__ = "0.3.0"

TYPE_CHECKING = False  # as in `typing`, which takes longer to import than this package does
if TYPE_CHECKING:
    from unsupnlp.alignment.aligner import Aligner
    from unsupnlp.api.kinds import load
    from unsupnlp.api.links import subwords, symmetrize
    from unsupnlp.api.projection import project
    from unsupnlp.api.scores import score_heads, score_links, score_tags, score_topics, score_trees
    from unsupnlp.api.sentences import convert, read, tokenize, write
    from unsupnlp.compiler.posterior import Posterior
    from unsupnlp.dependency.parser import DependencyParser
    from unsupnlp.errors import InputError, OptionError
    from unsupnlp.formats.sentence import Sentence
    from unsupnlp.grammar.parser import Parser
    from unsupnlp.language_model.model import LanguageModel
    from unsupnlp.model import Model
    from unsupnlp.tagging.clustering import Clustering
    from unsupnlp.tagging.tagger import Tagger
    from unsupnlp.topics.model import TopicModel

__all__ = [
    "Aligner",
    "Clustering",
    "DependencyParser",
    "InputError",
    "LanguageModel",
    "Model",
    "OptionError",
    "Parser",
    "Posterior",
    "Sentence",
    "Tagger",
    "TopicModel",
    "convert",
    "load",
    "project",
    "read",
    "score_heads",
    "score_links",
    "score_tags",
    "score_topics",
    "score_trees",
    "subwords",
    "symmetrize",
    "tokenize",
    "write",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'unsupnlp' has no attribute {name!r}")
        from unsupnlp.api import public

        return public(name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
