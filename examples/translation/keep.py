"""`DROP_PERCENT SCORED SOURCE TARGET` writes the texts of the better pairs, a line for each.

SCORED is what `unsupnlp align --tokenize --to jsonl` wrote. The dropped records go to stdout.
"""

import json
import sys

percent, scored, *paths = sys.argv[1:]
with open(scored, "rb") as lines:
    scores = [sum(json.loads(line)["scores"]) for line in lines]
worst = sorted(range(len(scores)), key=scores.__getitem__)
dropped = set(worst[: int(len(scores) * float(percent) / 100)])

with open(scored, "rb") as lines, open(paths[0], "wb") as source, open(paths[1], "wb") as target:
    for number, line in enumerate(lines):
        record = json.loads(line)
        if number in dropped or not (record["source"] and record["target"]):
            sys.stdout.buffer.write(line)
            continue
        for file, text in ((source, record["source_text"]), (target, record["target_text"])):
            file.write(f"{' '.join(text.split())}\n".encode())
