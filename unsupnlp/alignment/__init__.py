"""Word alignment: `ladder.train` gives an `aligner.Aligner`; `options` steers both.

Each direction is a model of its own, which generates its *target* words from its *source* sentence.
*Forward* (0) takes a pair as it is written, and *reverse* (1) swaps its sides. So in code for one
direction d, the source is side d of the pair and the target is side 1 - d.

The models' priors and the numbers of iterations were tuned on the corpora of docs/align.md.
"""
