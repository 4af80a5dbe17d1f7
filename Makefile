PYTHON ?= python3
BIN := .venv/bin
OUT := results/first-run-$(shell date +%Y%m%d-%H%M%S)

.PHONY: run test test-all lint benchmark

# The search of 2014 against ours, over the same seeds. `make run CONFIG=NAME` runs one config.
run: .venv/has-study
ifdef CONFIG
	$(BIN)/gp-snake run $(CONFIG)
else
	$(BIN)/gp-snake study searches --out $(OUT)
	$(BIN)/gp-snake plot $(OUT) --panels validation --size 6x3.5 --out $(OUT)/both.png
endif

# A skipped test counts as a failure.
test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m "not full" --no-skips

# Adds the slow tests, and those that need Chromium, Firefox, Stockfish, LaTeX, PyTorch or a fresh install.
test-all: .venv/has-dev test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal -m full --no-skips

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/has-benchmark
	$(BIN)/python experiments/benchmark.py

# Stops with one line, and the advice $(2), unless the Python $(1) is new enough.
check_python = $(if $(shell $(1) -c 'import sys; print(sys.version_info >= (3, 11) or "")' 2>/dev/null),,\
	$(error gp-snake needs Python 3.11 or later, which $(1) is not. $(2)))

$(BIN)/pip:
	$(call check_python,$(PYTHON),Name one as in `make run PYTHON=python3.13`)
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(if $(wildcard $(BIN)/pip),$(call check_python,$(BIN)/python,Delete .venv and try again))
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
