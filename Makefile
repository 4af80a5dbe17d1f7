PYTHON ?= python3
CONFIG ?= standard
BIN := .venv/bin

.PHONY: run test test-all lint benchmark

run: .venv/has-base
	$(BIN)/gp-snake run $(CONFIG)

# A skipped test counts as a failure.
test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "not full" --no-skips

# Adds the slow tests, and those that need Chromium, Firefox, Stockfish, PyTorch or a fresh install.
test-all: .venv/has-dev test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m full --no-skips

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/has-gym
	$(BIN)/python experiments/benchmark.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
