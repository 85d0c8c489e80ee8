# From raw, noisy pairs to a word list, and to what Marian needs for guided alignment and a shortlist:
#
#   marian --train-sets out/source.txt out/target.txt --vocabs out/pieces.spm out/pieces.spm \
#          --guided-alignment out/pieces.links
#   marian-decoder --shortlist out/lex.s2t 100 100 ...
#
# PAIRS is TSV, CSV, JSON Lines or TMX, and FIELDS are its two columns, keys or languages.
# GLOSSARY has terms. LATER has pairs to update the aligner with, and TAGGED has pairs whose inline
# tags are carried to their translations. Those two have the same FIELDS, and all three may be left out.
SAMPLES = ../../corpora/translation
PAIRS ?= $(SAMPLES)/crawl.tsv
FIELDS ?= en fr
ifeq ($(PAIRS),$(SAMPLES)/crawl.tsv)
GLOSSARY ?= $(SAMPLES)/glossary.tsv
LATER ?= $(SAMPLES)/later.tsv
TAGGED ?= $(SAMPLES)/tagged.tsv
endif
DROP_PERCENT ?= 10
PIECES ?= 600
OUT ?= out
UNSUPNLP ?= unsupnlp
PYTHON ?= python3

FIELD_OPTIONS = $(addprefix --field ,$(FIELDS))
GLOSSARY_OPTION = $(addprefix --glossary ,$(GLOSSARY))
MODEL = $(OUT)/$(if $(LATER),updated,aligner).npz

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: $(OUT)/pieces.links $(OUT)/lex.s2t $(OUT)/word-list.tsv $(if $(TAGGED),$(OUT)/tagged.txt)

WATCHED = PAIRS FIELDS GLOSSARY LATER TAGGED DROP_PERCENT PIECES
include ../watch.mk

# Each record gets two scores, and keeps its other fields. A higher sum is better.
$(OUT)/scored.jsonl: $(PAIRS) $(OUT)/PAIRS.value $(OUT)/FIELDS.value
	$(UNSUPNLP) align $< $(FIELD_OPTIONS) --tokenize --to jsonl -o $@

$(OUT)/source.txt $(OUT)/target.txt $(OUT)/dropped.jsonl &: $(OUT)/scored.jsonl $(OUT)/DROP_PERCENT.value
	$(PYTHON) keep.py $(DROP_PERCENT) $< $(OUT)/source.txt $(OUT)/target.txt > $(OUT)/dropped.jsonl

$(OUT)/words.links $(OUT)/words.txt $(OUT)/aligner.npz &: $(OUT)/source.txt $(OUT)/target.txt \
  $(GLOSSARY) $(OUT)/GLOSSARY.value
	$(UNSUPNLP) align $(OUT)/source.txt $(OUT)/target.txt --tokenize $(GLOSSARY_OPTION) \
	  -o $(OUT)/words.links --words $(OUT)/words.txt --save $(OUT)/aligner.npz

$(OUT)/word-list.tsv: $(MODEL) $(OUT)/LATER.value
	$(UNSUPNLP) show $< --to tsv -o $@

# These two stand for spm_train and spm_encode. subword-nmt's output works as well.
$(OUT)/pieces.spm: $(OUT)/source.txt $(OUT)/target.txt $(OUT)/PIECES.value
	$(PYTHON) pieces.py train $(PIECES) $(OUT)/source.txt $(OUT)/target.txt > $@

$(OUT)/%.pieces: $(OUT)/pieces.spm $(OUT)/%.txt
	$(PYTHON) pieces.py encode $^ > $@

$(OUT)/pieces.links $(OUT)/lex.s2t &: $(OUT)/words.links $(OUT)/source.pieces $(OUT)/target.pieces
	$(UNSUPNLP) subwords $< --words $(OUT)/words.txt \
	  --pieces $(OUT)/source.pieces --pieces $(OUT)/target.pieces \
	  -o $(OUT)/pieces.links --lexicon $(OUT)/lex.s2t

# Pairs that come later are added to the model, with no need for the old ones.
$(OUT)/updated.npz: $(LATER) $(OUT)/aligner.npz $(OUT)/LATER.value
	$(UNSUPNLP) align $< $(FIELD_OPTIONS) --load $(OUT)/aligner.npz --update --save $@ -o /dev/null

$(OUT)/tagged.txt: $(TAGGED) $(MODEL) $(OUT)/TAGGED.value $(OUT)/LATER.value
	$(UNSUPNLP) project $< --spans $(FIELD_OPTIONS) --aligner $(MODEL) --to text -o $@
