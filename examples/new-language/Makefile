# From verses and their translation to a treebank. Then correct a copy of $(OUT)/suggested.conllu,
# add that copy to CORRECTED, and make again: it is learned from, and other sentences are suggested.
VERSES ?= ../../corpora/verses/en-es.tsv
SOURCE_TREEBANK ?= ../../corpora/verses/english.conllu
CORRECTED ?= ../../corpora/verses/corrected.conllu
HELD_OUT ?= ../../corpora/verses/held-out.conllu
SUGGEST ?= 5
OUT ?= out
UNSUPNLP ?= unsupnlp

.DELETE_ON_ERROR:
.PHONY: all
all: $(OUT)/treebank.conllu $(OUT)/target.html $(if $(HELD_OUT),$(OUT)/scores.txt)

WATCHED = VERSES SOURCE_TREEBANK CORRECTED HELD_OUT SUGGEST
include ../watch.mk

$(OUT)/source.npz: $(SOURCE_TREEBANK) $(OUT)/SOURCE_TREEBANK.value
	$(UNSUPNLP) depparse --labelled $< --save $@

$(OUT)/projected.conllu: $(VERSES) $(OUT)/source.npz $(OUT)/VERSES.value
	$(UNSUPNLP) project $< --source $(OUT)/source.npz -o $@

# The text is the verses' second column. A sentence that has been corrected keeps its labels.
$(OUT)/treebank.conllu $(OUT)/suggested.conllu $(OUT)/target.npz &: \
		$(OUT)/projected.conllu $(CORRECTED) $(OUT)/CORRECTED.value $(OUT)/SUGGEST.value
	$(UNSUPNLP) depparse $(VERSES) --field 2 $(addprefix --labelled ,$< $(CORRECTED)) \
		--suggest $(SUGGEST) $(OUT)/suggested.conllu --save $(OUT)/target.npz -o $(OUT)/treebank.conllu

$(OUT)/target.html: $(OUT)/target.npz $(OUT)/treebank.conllu
	$(UNSUPNLP) show $^ --html $@

# Only the held-out sentences' words are parsed, so their labels cannot help.
$(OUT)/scores.txt: $(HELD_OUT) $(OUT)/target.npz $(OUT)/HELD_OUT.value
	$(UNSUPNLP) convert $< --to text -o $(OUT)/held-out.txt
	$(UNSUPNLP) depparse --load $(OUT)/target.npz $(OUT)/held-out.txt --no-tokenize -o $(OUT)/held-out.conllu
	$(UNSUPNLP) score heads $< $(OUT)/held-out.conllu -o $@
