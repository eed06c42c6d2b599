PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The pipeline that `make bench` and `make accuracy` measure.
MODEL ?= training/msra/bsabcn/model-best

.PHONY: demo test bench accuracy

demo: $(VENV)/.installed
	$(BIN)/python -m spacy project run demo

test: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.speed $(MODEL) $(ARGS)

accuracy: $(VENV)/.installed
	$(BIN)/python -m benchmarks.robustness $(MODEL) $(ARGS)

# torch comes first and pinned: it is the tested version, and one already there is kept.
$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q torch==2.13.0
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
