# From a noisy, tokenised bitext to what Marian needs for guided alignment and a shortlist:
#
#   marian --train-sets out/source.txt out/target.txt --vocabs out/pieces.spm out/pieces.spm \
#          --guided-alignment out/pieces.links
#   marian-decoder --shortlist out/lex.s2t 100 100 ...
BITEXT ?= ../../corpora/bitext.txt ../../corpora/mismatched.txt
DROP_PERCENT ?= 10
PIECES ?= 600
OUT ?= out
UNSUPNLP ?= unsupnlp
PYTHON ?= python3

export LC_ALL = C
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: $(OUT)/pieces.links $(OUT)/lex.s2t

WATCHED = BITEXT DROP_PERCENT PIECES
include ../watch.mk

$(OUT)/noisy.txt: $(BITEXT) $(OUT)/BITEXT.value
	awk '!index($$0, "|||") { sub(/\t/, " ||| ") } 1' $(BITEXT) > $@

# Each pair gets two scores, and higher is better.
$(OUT)/scores.tsv: $(OUT)/noisy.txt
	$(UNSUPNLP) align $< --scores $@ -o /dev/null

$(OUT)/dropped.numbers: $(OUT)/scores.tsv $(OUT)/DROP_PERCENT.value
	awk '{ printf "%.4f %d\n", $$1 + $$2, NR }' $< | sort -n \
	  | awk -v pairs="$$(wc -l < $<)" 'NR <= pairs * $(DROP_PERCENT) / 100 || $$1 <= -200 { print $$2 }' > $@

$(OUT)/clean.txt: $(OUT)/dropped.numbers $(OUT)/noisy.txt
	awk 'FILENAME == ARGV[1] { dropped[$$1]; next } !(FNR in dropped)' $^ > $@

$(OUT)/words.links: $(OUT)/clean.txt
	$(UNSUPNLP) align $< -o $@

$(OUT)/source.txt: $(OUT)/clean.txt
	sed 's/ *|||.*//' $< > $@

$(OUT)/target.txt: $(OUT)/clean.txt
	sed 's/.*||| *//' $< > $@

# These two stand for spm_train and spm_encode. subword-nmt's output works as well.
$(OUT)/pieces.spm: $(OUT)/source.txt $(OUT)/target.txt $(OUT)/PIECES.value
	$(PYTHON) pieces.py train $(PIECES) $(OUT)/source.txt $(OUT)/target.txt > $@

$(OUT)/%.pieces: $(OUT)/pieces.spm $(OUT)/%.txt
	$(PYTHON) pieces.py encode $^ > $@

$(OUT)/pieces.links $(OUT)/lex.s2t &: $(OUT)/words.links $(OUT)/source.pieces $(OUT)/target.pieces
	$(UNSUPNLP) subwords $< --words $(OUT)/clean.txt \
	  --pieces $(OUT)/source.pieces --pieces $(OUT)/target.pieces \
	  -o $(OUT)/pieces.links --lexicon $(OUT)/lex.s2t
