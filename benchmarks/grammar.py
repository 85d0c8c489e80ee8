"""Accuracy, speed and memory of `grammar` and `parse --load`, beside the Berkeley Parser."""

from argparse import Namespace
from pathlib import Path

from harness import Cost, brown_text, in_turn, main, measure, print_table, required, score, unsupnlp

TREEBANKS = "gum", "craft"
HEADER = ["Treebank", "Options", "F1", "Training CPU", "Training memory", "Sentences a second"]


def row(
    name: str, options: str, gold: Path, parsed: Path, training: Cost, parsing: Cost
) -> list[str]:
    f1, sentences = score("trees", gold, parsed)["f1"], len(parsed.read_text().splitlines())
    costs = (
        f"{training.cpu:.0f} s",
        f"{training.megabytes:.0f} MB",
        f"{sentences / parsing.cpu:.0f}",
    )
    return [name, options, f"{f1:.1f}", *costs]


def ours(arguments: Namespace, scratch: Path, name: str, options: str) -> list[str]:
    trees, model, parsed = arguments.data / "trees" / name, scratch / "model", scratch / "parsed"
    training = unsupnlp(
        "grammar", trees / "train.mrg", *options.split(), "-o", model, "--threads", 1
    )
    parsing = unsupnlp("parse", trees / "test.mrg", "--load", model, "-o", parsed, "--threads", 1)
    return row(
        name,
        f"`{options}`" if options else "Default",
        trees / "test.mrg",
        parsed,
        training,
        parsing,
    )


def berkeley(arguments: Namespace, scratch: Path, name: str, cycles: int) -> list[str]:
    trees, model, parsed = arguments.data / "trees" / name, scratch / "model", scratch / "parsed"
    unsupnlp("convert", trees / "train.mrg", "--to", "penn", "-o", scratch / "train")
    unsupnlp("convert", trees / "test.mrg", "--to", "text", "-o", scratch / "text")
    text = (scratch / "text").read_text().replace("(", "-LRB-").replace(")", "-RRB-")
    (scratch / "text").write_text(text)
    java = "java", "-Dfile.encoding=UTF-8", "-XX:+UseSerialGC", "-cp", arguments.berkeley
    package, source = (
        "edu.berkeley.nlp.PCFGLA",
        ("-treebank", "SINGLEFILE", "-path", scratch / "train"),
    )
    training = measure(
        *java, f"{package}.GrammarTrainer", *source, "-out", model, "-SMcycles", cycles
    )
    files = "-gr", model, "-inputFile", scratch / "text", "-maxLength", 400
    parsing = measure(*java, f"{package}.BerkeleyParser", *files, stdout=parsed)
    return row(name, f"Berkeley, {cycles} cycles", trees / "test.mrg", parsed, training, parsing)


def default(arguments: Namespace, scratch: Path) -> None:
    print_table(HEADER, (ours(arguments, scratch, name, "") for name in TREEBANKS))
    unsupnlp("convert", arguments.data / "trees" / "craft", "--to", "penn", "-o", scratch / "all")
    longest = max((scratch / "all").read_text().splitlines(), key=len)
    (scratch / "gold").write_text(longest + "\n")
    cost = unsupnlp(
        "parse", scratch / "gold", "--load", scratch / "model", "-o", scratch / "parsed"
    )
    print(f"\nThe longest sentence of craft: {cost.cpu:.1f} s, {cost.megabytes:.0f} MB")


def peer(arguments: Namespace, scratch: Path) -> None:
    required(arguments.berkeley, "--berkeley")
    best_cycles = {"gum": 4, "craft": 3}
    print_table(HEADER, (berkeley(arguments, scratch, *each) for each in best_cycles.items()))


def others(arguments: Namespace, scratch: Path) -> None:
    settings = "--model split-merge", "--iterations 12"
    print_table(HEADER, (ours(arguments, scratch, "gum", options) for options in settings))


def sizes(arguments: Namespace, scratch: Path) -> None:
    """Samples of gum, and what the Brown Corpus adds to them as unlabelled text."""
    trees, model, parsed = arguments.data / "trees" / "gum", scratch / "model", scratch / "parsed"
    unsupnlp("convert", trees / "train.mrg", "--to", "penn", "-o", scratch / "all")
    lines = (scratch / "all").read_text().splitlines(keepends=True)
    settings = ("--model", "split-merge"), (), ("--unlabelled", brown_text(arguments, scratch))

    def f1(options: tuple[object, ...]) -> str:
        unsupnlp("grammar", scratch / "sample", *options, "-o", model)
        unsupnlp("parse", trees / "test.mrg", "--load", model, "-o", parsed)
        return f"{score('trees', trees / 'test.mrg', parsed)['f1']:.1f}"

    def sampled(step: int) -> list[str]:
        (scratch / "sample").write_text("".join(lines[::step]))
        return [f"{len(lines[::step]):,}", *map(f1, settings)]

    header = ["Trees of gum", "`--model split-merge`", "Default", "`--unlabelled` Brown"]
    print_table(header, map(sampled, (100, 10, 1)))


def threads(arguments: Namespace, scratch: Path) -> None:
    trees, model = arguments.data / "trees" / "craft" / "train.mrg", scratch / "model"

    def timed(*command: object) -> list[str]:
        one, two = in_turn(*(lambda n=n: unsupnlp(*command, "--threads", n).wall for n in (1, 2)))
        return [f"`{command[0]}`", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]

    commands = ("grammar", trees, "-o", model), ("parse", trees, "--load", model)
    print_table(
        ["craft", "One thread", "Two threads", "Ratio"], (timed(*each) for each in commands)
    )


if __name__ == "__main__":
    parts = [default, peer, others, sizes, threads]
    main(__doc__, parts, berkeley="the path of BerkeleyParser-1.7.jar")
