"""Word alignment: `ladder.train` gives an `aligner.Aligner`; `options` steers both.

Each direction is a model of its own. *Forward* makes target words from the given source sentence,
and *reverse* makes source words from the target. Direction d is given side d, and makes side 1 - d.
"""
