# Trains a grammar for each number of cycles, and scores each on every tenth tree: make -j
TREEBANK ?= ../../corpora/trees.mrg
CYCLES ?= 0 1 2
OUT ?= out
UNSUPNLP ?= unsupnlp

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: $(OUT)/scores.txt

CONTENT := $(shell find -L $(TREEBANK) -type f -exec cksum {} + | sort | cksum)
WATCHED = CONTENT CYCLES
include ../watch.mk

# A tree to a line, whether the treebank is a file or a folder.
$(OUT)/all.mrg: $(OUT)/CONTENT.value
	rm -f $(OUT)/cycles-*.npz.checkpoint
	$(UNSUPNLP) convert $(TREEBANK) --from penn --to penn -o $@

$(OUT)/train.mrg: $(OUT)/all.mrg
	awk 'NR % 10' $< > $@

$(OUT)/test.mrg: $(OUT)/all.mrg
	awk 'NR % 10 == 0' $< > $@

# If this is stopped, make goes on from the checkpoint. That goes once the grammar is safe.
$(OUT)/cycles-%.npz: $(OUT)/train.mrg
	$(UNSUPNLP) grammar $< --cycles $* --threads 1 --checkpoint $@.checkpoint --save $@
	rm $@.checkpoint

$(OUT)/cycles-%.parsed.mrg: $(OUT)/cycles-%.npz $(OUT)/test.mrg
	$(UNSUPNLP) parse --load $^ --threads 1 -o $@

$(OUT)/cycles-%.score: $(OUT)/test.mrg $(OUT)/cycles-%.parsed.mrg
	$(UNSUPNLP) score trees $^ -o $@

$(OUT)/scores.txt: $(CYCLES:%=$(OUT)/cycles-%.score) $(OUT)/CYCLES.value
	cd $(OUT) && grep -H '^f1' $(CYCLES:%=cycles-%.score) > $(@F)
	cat $@
