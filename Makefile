PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
KERNELS = $(wildcard unsupnlp/_ext/*/*.pyx unsupnlp/_ext/*/*.pxd unsupnlp/_ext/*/*.h)
EXTRAS = import tomllib; extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; print(*(each for name in $(1).split() for each in extras[name]), sep="\n")
UV_INSTALL = $(BIN)/uv pip install --quiet

.PHONY: demo install test test-checked test-newest test-encoder wheel notebook lint clean
.DELETE_ON_ERROR:

# Runs the demo with the command $(1).
define DEMO
	mkdir -p build
	$(1) tag corpora/sample.txt --tags 10 --save build/sample.npz -o build/sample.conllu
	$(1) show build/sample.npz
endef

demo: install
	$(call DEMO,$(BIN)/unsupnlp)

install: $(VENV)/installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/tools: pyproject.toml | $(VENV)/installed
	$(BIN)/python -c '$(call EXTRAS,"test encoder lint package")' > $(VENV)/tools.txt
	$(BIN)/python -m pip install --quiet --requirement $(VENV)/tools.txt
	touch $@

test: install $(VENV)/tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# The same tests, on a wheel whose kernels check every index, and with the lowest version of each
# library that pyproject.toml allows. The wheel is built from the sdist and installed outside the
# checkout, so this also tests what those two contain.
test-checked: $(VENV)/tools
	rm -rf build/checked-wheel build/lowest
	UNSUPNLP_BOUNDSCHECK=1 $(BIN)/python -m build --outdir build/checked-wheel . > /dev/null
	$(BIN)/uv venv --quiet --python $(BIN)/python build/lowest
	$(UV_INSTALL) --python build/lowest --resolution lowest-direct --requirement pyproject.toml --extra cluster --extra encoder
	$(UV_INSTALL) --python build/lowest "$$(echo build/checked-wheel/*.whl)[test]"
	UNSUPNLP_BOUNDSCHECK=1 build/lowest/bin/pytest

# The same tests and the same kernels on a later Python, with the newest libraries that it has:
# make test-newest NEWEST=python3.15
test-newest: install $(VENV)/tools
	rm -rf build/newest
	$(BIN)/uv venv --quiet --python "$(NEWEST)" build/newest
	$(UV_INSTALL) --python build/newest --requirement pyproject.toml --extra test
	PYTHONPATH=$(CURDIR) build/newest/bin/pytest

# With a real encoder from the Hugging Face Hub, which the other tests do without.
test-encoder: install $(VENV)/tools
	UNSUPNLP_DOWNLOAD=1 $(BIN)/pytest tests/encoder/test_pretrained.py

# A manylinux wheel in dist/. It is then installed, and the demo run, with no compiler on the PATH.
wheel: | $(BIN)/python
	$(BIN)/python -c '$(call EXTRAS,"package")' | $(BIN)/python -m pip install --quiet --requirement /dev/stdin
	rm -rf dist build/wheel
	$(BIN)/python -m build --outdir build/wheel . > /dev/null
	$(BIN)/auditwheel repair --strip --wheel-dir dist build/wheel/*.whl
	$(BIN)/python -m venv build/wheel/venv
	PATH= build/wheel/venv/bin/python -m pip install --quiet --only-binary :all: dist/*.whl
	$(call DEMO,PATH= build/wheel/venv/bin/unsupnlp)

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
