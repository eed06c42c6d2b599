PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# The pipeline that `make accuracy` measures.
MODEL ?= zh_bsabcn

# Few of the installed modules are ever imported, so Python compiles and caches them on first use.
INSTALL = $(BIN)/python -m pip install -q --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test bench accuracy

demo: $(VENV)/.installed
	$(BIN)/bsabcn tag --format text --text 李明远在北京大学读书。 --text 許婉婷下週從臺北飛往新加坡。

# The two test workers share the cores, so idle threads must sleep.
test: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q -n 2 --dist worksteal

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)
	$(BIN)/python -m benchmarks.jobs $(ARGS)

accuracy: $(VENV)/.installed
	$(BIN)/python -m benchmarks.robustness $(MODEL) $(ARGS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) -e . ./pretrained
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) -e ".[$*,spark]"
	touch $@
