# From raw text to tags, dependencies and constituents, with a report on each.
TEXT ?= ../../corpora/prose.txt
TAGS ?= 17
OUT ?= out
UNSUPNLP ?= unsupnlp

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all
all: $(OUT)/tags.html $(OUT)/dependencies.html $(OUT)/constituents.html

WATCHED = TEXT TAGS
include ../watch.mk

kept = --save $(OUT)/$(1).npz --trace $(OUT)/$(1).jsonl

$(OUT)/tags.conllu $(OUT)/tags.npz &: $(TEXT) $(OUT)/TEXT.value $(OUT)/TAGS.value
	$(UNSUPNLP) tag $< --tags $(TAGS) $(call kept,tags) -o $(OUT)/tags.conllu

$(OUT)/dependencies.conllu $(OUT)/dependencies.npz &: $(OUT)/tags.conllu
	$(UNSUPNLP) depparse $< --use xpos $(call kept,dependencies) -o $(OUT)/dependencies.conllu

# This takes the same sentences and words, and induces classes of its own.
$(OUT)/constituents.mrg $(OUT)/constituents.npz &: $(OUT)/dependencies.conllu
	$(UNSUPNLP) parse $< $(call kept,constituents) -o $(OUT)/constituents.mrg

$(OUT)/%.html: $(OUT)/%.npz $(OUT)/tags.conllu
	$(UNSUPNLP) show $^ --trace $(OUT)/$*.jsonl --html $@
