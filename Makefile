PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
KERNELS = $(wildcard unsupnlp/_ext/*/*.pyx unsupnlp/_ext/*/*.pxd unsupnlp/_ext/*/*.h)
EXTRAS = import tomllib; extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; print(*(each for name in $(1).split() for each in extras[name]), sep="\n")

.PHONY: demo install test test-checked test-encoder notebook lint clean
.DELETE_ON_ERROR:

demo: install
	mkdir -p build
	$(BIN)/unsupnlp tag corpora/sample.txt --tags 10 --save build/sample.npz -o build/sample.conllu
	$(BIN)/unsupnlp show build/sample.npz

install: $(VENV)/installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/tools: pyproject.toml | $(VENV)/installed
	$(BIN)/python -c '$(call EXTRAS,"test encoder lint")' > $(VENV)/tools.txt
	$(BIN)/python -m pip install --quiet --requirement $(VENV)/tools.txt
	touch $@

test: install $(VENV)/tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# The same tests, on a wheel whose kernels check every index. It is built from the sdist and
# installed outside the checkout, so this also tests what those two contain.
test-checked: $(VENV)/tools
	rm -rf build/checked-wheel
	UNSUPNLP_BOUNDSCHECK=1 $(BIN)/python -m build --outdir build/checked-wheel . > /dev/null
	$(BIN)/python -m pip install --quiet --no-deps --target build/checked-wheel/site build/checked-wheel/*.whl
	UNSUPNLP_BOUNDSCHECK=1 PYTHONPATH=$(abspath build/checked-wheel/site) $(BIN)/pytest

# With a real encoder from the Hugging Face Hub, which the other tests do without.
test-encoder: install $(VENV)/tools
	UNSUPNLP_DOWNLOAD=1 $(BIN)/pytest tests/encoder/test_pretrained.py

# It needs the notebook extra, which the tests do not.
notebook: $(VENV)/tools
	$(BIN)/python -c '$(call EXTRAS,"notebook")' | $(BIN)/python -m pip install --quiet --requirement /dev/stdin
	$(BIN)/jupyter execute examples/tour.ipynb

lint: install $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint unsupnlp/_ext/*/*.pyx unsupnlp/_ext/*/*.pxd
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

clean:
	rm -rf build dist *.egg-info unsupnlp/_ext/*.so unsupnlp/_ext/*/*.so unsupnlp/_ext/*/avx2 $(VENV)/installed
