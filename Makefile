PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test benchmark gpu-check lint install install-dev

run: install
	$(BIN)/harness run --suite llm-fewshot $(ARGS)

test: install-dev
	$(BIN)/python -m compileall -q harness benchmarks  # once, not in each process that a test starts
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

benchmark: install
	$(BIN)/python -m benchmarks $(ARGS)

gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed
install-dev: .venv/installed-dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[dev]"
	touch $@ .venv/installed
