"""Accuracy, speed and memory of `grammar` and `parse --load`, beside the Berkeley Parser."""

from argparse import Namespace
from pathlib import Path

from harness import Cost, in_turn, main, measure, print_table, score, unsupnlp

SETTINGS = (("gum", 4), ("craft", 3))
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
    return row(name, f"`{options}`", trees / "test.mrg", parsed, training, parsing)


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


def peer(arguments: Namespace, scratch: Path) -> None:
    def rows():
        for name, cycles in SETTINGS:
            yield ours(arguments, scratch, name, f"--cycles {cycles}")
            if arguments.berkeley:
                yield berkeley(arguments, scratch, name, cycles)

    print_table(HEADER, rows())


def larger(arguments: Namespace, scratch: Path) -> None:
    settings = ("gum", "--cycles 4 --grammars 4"), ("craft", "--cycles 6")
    print_table(HEADER, (ours(arguments, scratch, *setting) for setting in settings))
    unsupnlp("convert", arguments.data / "trees" / "craft", "--to", "penn", "-o", scratch / "all")
    longest = max((scratch / "all").read_text().splitlines(), key=len)
    (scratch / "gold").write_text(longest + "\n")
    cost = unsupnlp(
        "parse", scratch / "gold", "--load", scratch / "model", "-o", scratch / "parsed"
    )
    f1 = score("trees", scratch / "gold", scratch / "parsed")["f1"]
    print(
        f"\nThe longest sentence of craft: F1 {f1:.1f}, {cost.cpu:.0f} s, {cost.megabytes:.0f} MB"
    )


def threads(arguments: Namespace, scratch: Path) -> None:
    trees, model = arguments.data / "trees" / "gum", scratch / "model"

    def timed(*command: object) -> list[str]:
        one, two = in_turn(*(lambda n=n: unsupnlp(*command, "--threads", n).wall for n in (1, 2)))
        return [f"`{command[0]}`", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"]

    commands = (
        ("grammar", trees / "train.mrg", "-o", model),
        ("parse", trees / "test.mrg", "--load", model),
    )
    print_table(["gum", "One thread", "Two threads", "Ratio"], (timed(*each) for each in commands))


if __name__ == "__main__":
    main(__doc__, [peer, larger, threads], berkeley="the path of BerkeleyParser-1.7.jar")
