# From raw text to tags, dependencies and constituents, with a report on each.
TEXT ?= ../../corpora/prose.txt
TAGS ?= 17
OUT ?= out
UNSUPNLP ?= unsupnlp

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: $(OUT)/tags.html $(OUT)/dependencies.html $(OUT)/constituents.html

kept = --save $(OUT)/$(1).npz --trace $(OUT)/$(1).jsonl

$(OUT)/tags.conllu $(OUT)/tags.npz &: $(TEXT)
	mkdir -p $(OUT)
	$(UNSUPNLP) tag $< --tags $(TAGS) $(call kept,tags) -o $(OUT)/tags.conllu

$(OUT)/dependencies.conllu $(OUT)/dependencies.npz &: $(OUT)/tags.conllu
	$(UNSUPNLP) depparse $< --use xpos $(call kept,dependencies) -o $(OUT)/dependencies.conllu

$(OUT)/constituents.mrg $(OUT)/constituents.npz &: $(OUT)/dependencies.conllu
	$(UNSUPNLP) parse $< --tags $(TAGS) $(call kept,constituents) -o $(OUT)/constituents.mrg

$(OUT)/%.html: $(OUT)/%.npz $(OUT)/tags.conllu
	$(UNSUPNLP) show $^ --trace $(OUT)/$*.jsonl --html $@
