"""Whether another install of unsupnlp writes the same bytes, for a change that must move no result.

Both run each job. Every output, model file, message and trace is compared, without their times.
"""

import argparse
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import UNSUPNLP, main, print_table, required

# In a job, @ stands for the folder of corpora. A job may read what the earlier ones of its part
# wrote. What job N prints is kept as N.out and N.err.
JOBS = {
    "convert": [
        *(
            f"convert @/{source} --to {target}"
            for source in ("ud/vi.conllu", "ud/de.conllu", "trees/craft/test.mrg")
            for target in ("text", "tagged", "conllu", "conllx", "conll", "penn")
        ),
        "convert @/ud/en.conllu --to tagged --column UPOS",
        "convert @/trees/craft/train.mrg --to penn --keep-function-tags",
        "convert @/brown/tagged.txt --from tagged --to conllu",
        "convert @/testament/en-gv.tsv --from text --to conllu",
        "convert @/news/en-zh.tsv --from text --tokenize --to text",
        "convert @/conllu-valid/empty-nodes.conllu --to conllx",
        "convert @/conllu-valid/whitespace.conllu --to conllu",
        "convert 5.out --from conll --to conllu",
        "convert 10.out --from conllx --to conllu",
    ],
    "tag": [
        "tag @/ud/de.conllu --save a.npz --trace a.trace --gold @/ud/de.conllu",
        "score tags @/ud/de.conllu 1.out",
        "tag @/ud/en.conllu --load a.npz --confidence",
        "tag @/ud/vi.conllu --load a.npz --to tagged",
        "tag @/trees/gum/test.mrg --load a.npz",
        "show a.npz",
        "show a.npz @/pud/de.conllu --html a.html",
        *(
            f"tag @/few/fi-2000.conllu --sampler {name} --iterations 8 --save {name}.npz"
            for name in ("uncollapsed", "blocked", "collapsed-blocked", "em", "vb", "type")
        ),
        "tag @/few/en-2000.conllu --sampler em --init random --iterations 9 --save b.npz",
        "tag @/few/en-2000.conllu --schedule lexicon:9,type:2,em:2,em:2,blocked:3,vb:2"
        " --save c.npz",
        "tag @/few/en-2000.conllu --tags auto --iterations 12 --save d.npz --trace d.trace",
        "tag @/few/en-2000.conllu --tags 5,9 --max-length 30 --save e.npz",
        "tag @/few/en-2000.conllu --chains 3 --alpha 1 --anneal 2 --save f.npz",
        "tag @/few/en-2000.conllu --dictionary words.tsv --unlabelled @/pud/en.conllu --save g.npz",
        "score tags @/few/en-2000.conllu 19.out --json",
        "cluster @/ud/de.conllu --save h.npz --gold @/ud/de.conllu --trace h.trace",
        "cluster @/ud/tr.conllu --method brown --classes 40 --save i.npz",
        "cluster @/pud/de.conllu --load h.npz",
        "cluster @/few/en-2000.conllu --init brown --classes 20",
        "show i.npz",
        "show h.npz @/pud/de.conllu --html h.html",
    ],
    "align": [
        "align @/bitext/en-cs.txt --save a.npz --scores a.tsv --lexicon a.lexicon",
        "score links @/bitext/en-cs.gold 1.out --bitext @/bitext/en-cs.txt",
        "align @/bitext/en-et.txt --init model3 --gold @/bitext/en-et.gold --trace b.trace"
        " --save b.npz",
        "align @/bitext/en-et.txt --load b.npz --direction forward",
        "align @/bitext/en-et.txt --load b.npz --direction reverse",
        "symmetrize 4.out 5.out",
        "align @/bitext/en-it.txt --textbook --model model4 --save c.npz --to jsonl",
        "align @/bitext/en-hu.txt --model model2 --init moore --save d.npz --to giza",
        "align @/bitext/en-ru.txt --model model3 --init random --save e.npz --to naacl",
        "align @/bitext/en-ru.txt --textbook --model model2 --max-length 20 --save f.npz",
        "align @/bitext/en-ru.txt --schedule model1:1,model3:1,model3:1 --save g.npz",
        "align @/testament/en-gv.tsv --symmetrize grow-diag-final-and --save h.npz",
        "align @/bitext/en-hu.txt --load c.npz",
        "subwords 4.out --words @/bitext/en-et.txt --pieces @/bitext/en-et.txt --lexicon p.lexicon",
        "show a.npz",
        "show a.npz --word the --pair 'the house ||| ten dům'",
        "show b.npz @/bitext/en-et.txt --html b.html",
    ],
    "grammar": [
        "grammar @/trees/gum/dev.mrg --cycles 2 --save a.npz --trace a.trace",
        "parse @/few/en-2000.conllu --load a.npz --scores a.tsv",
        "parse @/trees/gum/test.mrg --load a.npz --decode viterbi --max-length 25",
        "score trees @/trees/gum/test.mrg 3.out",
        "score trees @/evalb/gold.mrg @/evalb/predicted.mrg --evalb",
        "parse @/trees/gum/test.mrg --load a.npz --gold-tags --to conllu",
        "parse @/few/en-500.conllu --load a.npz --draw",
        "parse @/few/de-500.conllu --gold 2.out --trace b.trace --iterations 1",
        "grammar @/trees/craft/dev.mrg --cycles 1 --grammars 2 --keep-function-tags -o b.npz",
        "grammar @/trees/gum/dev.mrg --cycles 2 --dev 2.out --save c.npz",
        "parse @/trees/gum/test.mrg --save d.npz",
        "score trees @/trees/gum/test.mrg 11.out --unlabelled",
        "parse @/few/tr-2000.conllu --init branching --tags 12 --save e.npz",
        "show a.npz",
        "show a.npz @/few/en-500.conllu --html a.html",
    ],
    "depparse": [
        "depparse @/ud/de.conllu --save a.npz --gold @/ud/de.conllu --trace a.trace",
        "score heads @/ud/de.conllu 1.out",
        "depparse @/ud/tr.conllu --use words --save b.npz",
        "depparse @/trees/gum/test.mrg --save c.npz --to conllx --max-length 30",
        "depparse @/few/fi-2000.conllu --textbook --sampler vb --init random --save d.npz",
        "depparse @/few/zh-2000.conllu --init model1 --save e.npz",
        "depparse @/pud/de.conllu --load a.npz",
        "convert @/pud/tr.conllu --to text",
        "depparse 8.out --load b.npz",
        "show a.npz",
        "show b.npz @/pud/tr.conllu --html b.html",
    ],
    "topics": [
        "topics @/brown/documents.txt --iterations 20 --min-count 5 --save a.npz",
        "topics @/ud/en.conllu --load a.npz",
        *(
            f"topics @/pud/en.conllu {options} --iterations 12 --save {name}.npz"
            for name, options in {
                "b": "--sampler uncollapsed --gold @/few/en-2000.conllu --trace b.trace",
                "c": "--sampler vb --stop-words words.tsv",
                "d": "--model hdp",
                "e": "--model syntax --topics 5",
                "f": "--init random --alpha 0.1 --beta 0.01",
            }.items()
        ),
        "topics @/pud/en.conllu --schedule documents:2,vb:3,collapsed:4,vb:2 --save g.npz",
        "topics @/testament/en-gv.tsv --from text --iterations 10 --save h.npz",
        "score topics e.npz @/few/en-2000.conllu",
        "show e.npz",
        "show e.npz @/pud/en.conllu --html e.html",
    ],
    "lm": [
        "lm @/ud/vi.conllu --save a.npz --arpa a.arpa --gold @/few/vi-500.conllu --trace a.trace",
        "lm @/brown/tagged.txt --from tagged --model kneser-ney --order 4 --save b.npz",
        "lm @/ud/en.conllu --load b.npz",
        "lm @/pud/tr.conllu --unit characters --order 5 --init random --iterations 4 --save c.npz",
        "lm @/testament/en-gv.tsv --from text --schedule pitman-yor:2,pitman-yor:2 --save d.npz",
        "show a.npz",
        "show c.npz @/pud/tr.conllu --html c.html",
    ],
}
DICTIONARY = "the\tDET\nof\tADP\nin\tADP\nsaid\tVERB\nis\tAUX VERB\npeople\tNOUN\n.\tPUNCT\n"
TIMES = re.compile(rb' in [0-9.]+ s|"seconds": [-+.e0-9]+')


def run_jobs(program: Sequence[str], jobs: Sequence[str], data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "words.tsv").write_text(DICTIONARY)
    for number, job in enumerate(jobs, 1):
        arguments = [word.replace("@", str(data.resolve())) for word in shlex.split(job)]
        result = subprocess.run([*program, *arguments], cwd=folder, capture_output=True)
        if result.returncode:
            sys.exit(f"{program[0]} failed on {job}:\n{result.stderr.decode(errors='replace')}")
        (folder / f"{number}.out").write_bytes(result.stdout)
        (folder / f"{number}.err").write_bytes(result.stderr)


def content(path: Path) -> bytes:
    """Chains that run side by side report in any order, so messages and traces are sorted."""
    if path.suffix not in (".err", ".trace"):
        return path.read_bytes()
    lines = TIMES.sub(b"", path.read_bytes()).splitlines(keepends=True)
    return b"".join(sorted(lines))


def part_for(name: str) -> Callable[[argparse.Namespace, Path], None]:
    def part(arguments: argparse.Namespace, scratch: Path) -> None:
        jobs, ours = JOBS[name], scratch / "ours"
        theirs = (arguments.keep or scratch) / name
        if not (theirs / f"{len(jobs)}.err").exists():
            other = required(arguments.other, "--other").absolute()
            run_jobs([str(other)], jobs, arguments.data, theirs)
        run_jobs(UNSUPNLP, jobs, arguments.data, ours)
        files = sorted(path.name for path in theirs.iterdir())
        differing = [file for file in files if content(ours / file) != content(theirs / file)]
        row = name, len(jobs), len(files), ", ".join(differing) or "none"
        print_table(["Part", "Jobs", "Files", "That differ"], [row])

    part.__name__ = name
    return part


if __name__ == "__main__":
    main(
        __doc__,
        [part_for(name) for name in JOBS],
        other="the other install's unsupnlp",
        keep="a folder in which its results are kept from one comparison to the next",
    )
