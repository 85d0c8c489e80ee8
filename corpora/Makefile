# Gets public corpora into downloads/. README.md gives each one's source and licence.
UD_RELEASE = r2.15
UD = https://raw.githubusercontent.com/UniversalDependencies
UNSUPNLP ?= unsupnlp
PYTHON ?= python3

treebank_en = English-EWT en_ewt
treebank_de = German-GSD de_gsd
treebank_fi = Finnish-TDT fi_tdt
treebank_tr = Turkish-BOUN tr_boun
treebank_zh = Chinese-GSD zh_gsd
treebank_vi = Vietnamese-VTB vi_vtb

.PHONY: all ud brown
.DELETE_ON_ERROR:

all: ud brown
ud: $(patsubst %,downloads/ud/%.conllu,en de fi tr zh vi)
brown: downloads/brown/tagged.txt

downloads/ud/%.conllu:
	mkdir -p $(@D)
	curl --fail --silent --show-error --location --fail-early \
	  $(foreach part,$(if $(filter en,$*),train) dev test,$(UD)/UD_$(word 1,$(treebank_$*))/$(UD_RELEASE)/$(word 2,$(treebank_$*))-ud-$(part).conllu) > $@

downloads/brown/tagged.txt:
	mkdir -p $(@D)
	$(PYTHON) -m nltk.downloader --exit-on-error --dir downloads/nltk brown
	NLTK_DATA=downloads/nltk $(UNSUPNLP) convert nltk:brown --to tagged -o $@
